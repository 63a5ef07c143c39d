// JSON from users' files.
#ifndef SLUICE_RUNTIME_BASE_JSON_H_
#define SLUICE_RUNTIME_BASE_JSON_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "nlohmann/json_fwd.hpp"

namespace sluice {

// It may have comments. A key that one object has twice is an error, since a value would be lost.
absl::StatusOr<nlohmann::json> ParseUserJson(std::string_view text);

// For an error's message: "an array", "an object", or the start of any other value.
std::string DescribeJson(const nlohmann::json& value);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_BASE_JSON_H_
