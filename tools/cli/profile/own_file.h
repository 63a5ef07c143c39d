// Keeping a command's outputs off its inputs and off each other.
#ifndef SLUICE_TOOLS_CLI_PROFILE_OWN_FILE_H_
#define SLUICE_TOOLS_CLI_PROFILE_OWN_FILE_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace sluice::cli {

// A usage error if `path`, the value of `flag`, leads where one of `taken` does. None need exist,
// and an empty one is no file.
absl::Status CheckOwnFile(std::string_view flag, const std::string& path,
                          const std::vector<std::string>& taken);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_PROFILE_OWN_FILE_H_
