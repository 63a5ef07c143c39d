// All that Sluice does with bytes that claim to be a profiling stream.
#ifndef SLUICE_TESTS_FUZZ_CAPTURE_USE_CAPTURE_H_
#define SLUICE_TESTS_FUZZ_CAPTURE_USE_CAPTURE_H_

#include <string_view>

#include "absl/status/status.h"

namespace sluice {

// Decodes and converts them, and answers them as a peer would. Returns what is wrong with them, and
// ends the process if any JSON that it made is not JSON.
absl::Status UseCapture(std::string_view bytes);

}  // namespace sluice

#endif  // SLUICE_TESTS_FUZZ_CAPTURE_USE_CAPTURE_H_
