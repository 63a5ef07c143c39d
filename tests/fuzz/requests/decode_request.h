// What the fuzzer does with each input.
#ifndef SLUICE_TESTS_FUZZ_REQUESTS_DECODE_REQUEST_H_
#define SLUICE_TESTS_FUZZ_REQUESTS_DECODE_REQUEST_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace sluice {

// Decodes `bytes` as an HTTP body, whose JSON ends at the first zero byte, and as a gRPC message.
// What decodes must come back the same through an answer. It fails if neither does.
absl::Status DecodeAnyRequest(std::string_view bytes);

std::vector<std::string> SampleRequests();

}  // namespace sluice

#endif  // SLUICE_TESTS_FUZZ_REQUESTS_DECODE_REQUEST_H_
