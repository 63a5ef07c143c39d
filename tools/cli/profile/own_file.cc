#include "tools/cli/profile/own_file.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "tools/cli/command.h"

namespace sluice::cli {
namespace {

// Empty for a path that cannot be followed. Opening the file reports that.
std::filesystem::path Resolve(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

}  // namespace

absl::Status CheckOwnFile(std::string_view flag, const std::string& path,
                          const std::vector<std::string>& taken) {
  const std::filesystem::path resolved = Resolve(path);
  if (path.empty() || resolved.empty() || std::ranges::count(taken, resolved, Resolve) == 0) {
    return absl::OkStatus();
  }
  return UsageError(flag, ": expected a file of its own, found \"", path,
                    "\", which this command already uses");
}

}  // namespace sluice::cli
