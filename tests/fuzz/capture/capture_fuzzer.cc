// The libFuzzer target for profiling captures. docs/external_profiling.md says how to run it.
#include <cstddef>
#include <cstdint>

#include "tests/fuzz/capture/use_capture.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sluice::UseCapture({reinterpret_cast<const char*>(data), size}).IgnoreError();
  return 0;
}
