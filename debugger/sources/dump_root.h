// A folder that no path or link may lead out of.
#ifndef SLUICE_DEBUGGER_SOURCES_DUMP_ROOT_H_
#define SLUICE_DEBUGGER_SOURCES_DUMP_ROOT_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/base/file.h"

namespace sluice::debugger {

// Paths are relative to it.
class DumpRoot {
 public:
  using Path = std::filesystem::path;

  static absl::StatusOr<DumpRoot> Open(const std::string& path);

  // With all links followed.
  absl::StatusOr<Path> Resolve(const Path& path) const;
  bool Has(const Path& path) const { return Resolve(path).ok(); }
  // In order. There are none if it cannot be listed.
  std::vector<std::string> List(const Path& folder) const;
  // The N of those that are named PREFIX, N and SUFFIX, in order.
  std::vector<int64_t> Numbered(const Path& folder, std::string_view prefix = "",
                                std::string_view suffix = "") const;

  absl::StatusOr<InputFile> OpenFile(const Path& path) const;
  // Of at most 1 GiB.
  absl::StatusOr<std::string> Read(const Path& path) const;

 private:
  explicit DumpRoot(Path root) : root_(std::move(root)) {}

  Path root_;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_SOURCES_DUMP_ROOT_H_
