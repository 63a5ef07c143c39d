// The libFuzzer target for inference requests. docs/building.md says how to run it.
#include <cstddef>
#include <cstdint>

#include "tests/fuzz/requests/decode_request.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

// It starts from a sample whenever it has next to nothing.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  static const std::vector<std::string>& samples = *new auto(sluice::SampleRequests());
  if (size < 4) size = samples[seed % samples.size()].copy(reinterpret_cast<char*>(data), most);
  return LLVMFuzzerMutate(data, size, most);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sluice::DecodeAnyRequest({reinterpret_cast<const char*>(data), size}).IgnoreError();
  return 0;
}
