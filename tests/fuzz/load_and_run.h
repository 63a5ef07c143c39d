// What the fuzzer does with each input.
#ifndef SLUICE_TESTS_FUZZ_LOAD_AND_RUN_H_
#define SLUICE_TESTS_FUZZ_LOAD_AND_RUN_H_

#include <string_view>

#include "absl/status/status.h"

namespace sluice {

// Loads a model from `bytes`, and runs it on made-up inputs under a cap on memory. Any error is a
// right answer, but for an internal one.
absl::Status LoadAndRun(std::string_view bytes);

}  // namespace sluice

#endif  // SLUICE_TESTS_FUZZ_LOAD_AND_RUN_H_
