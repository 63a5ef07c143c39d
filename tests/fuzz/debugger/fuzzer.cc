// The libFuzzer targets for .npy files, dump names and slices. docs/building.md says how to run
// them.
#include <cstddef>
#include <cstdint>

#include "tests/fuzz/debugger/read_any.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

// It starts from the sample whenever it has next to nothing.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most,
                                          unsigned /*seed*/) {
  if (size < 4) size = sluice::SLUICE_FUZZED.sample().copy(reinterpret_cast<char*>(data), most);
  return LLVMFuzzerMutate(data, size, most);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sluice::SLUICE_FUZZED.read({reinterpret_cast<const char*>(data), size});
  return 0;
}
