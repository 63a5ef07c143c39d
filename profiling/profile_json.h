// A profile as JSON, which docs/profiling.md describes.
#ifndef SLUICE_PROFILING_PROFILE_JSON_H_
#define SLUICE_PROFILING_PROFILE_JSON_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "profiling/profile.h"

namespace sluice::profiling {

// Indented ASCII that ends with a newline. A byte of a name that is not UTF-8 becomes U+FFFD.
std::string ProfileToJson(const Profile& profile);

absl::StatusOr<Profile> ProfileFromJson(std::string_view text);

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_PROFILE_JSON_H_
