#include "profiling/replaceable.h"

#include <filesystem>
#include <span>
#include <system_error>

#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice::profiling {

absl::Status CheckReplaceable(const std::string& path, std::string_view kind, uint64_t offset,
                              std::string_view mark) {
  if (std::error_code missing; !std::filesystem::is_regular_file(path, missing)) {
    return absl::OkStatus();
  }
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  if (file.size() == 0) return absl::OkStatus();
  std::string found(mark.size(), '\0');
  if (file.ReadAt(offset, std::as_writable_bytes(std::span(found))).ok() && found == mark) {
    return absl::OkStatus();
  }
  return absl::AlreadyExistsError(absl::StrCat(path, ": expected a new file or an older ", kind,
                                               ", found another file, which is left as it is"));
}

}  // namespace sluice::profiling
