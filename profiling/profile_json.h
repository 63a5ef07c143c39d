// A profile as JSON, which docs/profiling.md describes.
#ifndef SLUICE_PROFILING_PROFILE_JSON_H_
#define SLUICE_PROFILING_PROFILE_JSON_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "profiling/profile.h"

namespace sluice::profiling {

inline constexpr std::string_view kProfileFormat = "sluice.profile";
inline constexpr int kProfileVersion = 1;

// Indented ASCII that ends with a newline. A byte of a name that is not UTF-8 becomes U+FFFD.
std::string ProfileToJson(const Profile& profile);
std::string ComparisonToJson(const Profile& before, const Profile& after);

absl::StatusOr<Profile> ProfileFromJson(std::string_view text);

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_PROFILE_JSON_H_
