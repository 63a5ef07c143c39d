// The libFuzzer target for loading and running. docs/building.md says how to run it.
#include <algorithm>
#include <cstdint>
#include <string>

#include "glog/logging.h"
#include "tests/fuzz/load_and_run.h"
#include "tests/fuzz/mutate.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned int seed) {
  if (onnx::ModelProto model; seed % 4 != 0 && model.ParseFromArray(data, size)) {
    sluice::Random random(seed);
    sluice::Mutate(model, random);
    if (model.SerializeToArray(data, max_size)) return model.ByteSizeLong();
  }
  return LLVMFuzzerMutate(data, size, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::Status status = sluice::LoadAndRun({reinterpret_cast<const char*>(data), size});
  CHECK(!absl::IsInternal(status)) << status;
  return 0;
}
// NOLINTEND(readability-identifier-naming)
