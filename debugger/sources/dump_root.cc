#include "debugger/sources/dump_root.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "runtime/base/status.h"

namespace sluice::debugger {

namespace fs = std::filesystem;

absl::StatusOr<DumpRoot> DumpRoot::Open(const std::string& path) {
  std::error_code error;
  Path root = fs::canonical(path, error);
  if (error || !fs::is_directory(root, error))
    return absl::NotFoundError(path + ": expected a folder, found none");
  return DumpRoot(std::move(root));
}

absl::StatusOr<DumpRoot::Path> DumpRoot::Resolve(const Path& path) const {
  std::error_code error;
  Path real = fs::canonical(root_ / path, error);
  // One answer for both, so that it tells nothing of what lies outside.
  if (error || std::ranges::mismatch(root_, real).in1 != root_.end()) {
    return absl::NotFoundError(path.string() + ": there is no such file inside the dump root");
  }
  return real;
}

std::vector<std::string> DumpRoot::List(const Path& folder) const {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(Resolve(folder).value_or(Path()), error), end;
       !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::vector<int64_t> DumpRoot::Numbered(const Path& folder, std::string_view prefix,
                                        std::string_view suffix) const {
  std::vector<int64_t> numbers;
  for (const std::string& name : List(folder)) {
    int32_t number = 0;
    if (absl::SimpleAtoi(absl::StripSuffix(absl::StripPrefix(name, prefix), suffix), &number) &&
        number >= 0 && name == absl::StrCat(prefix, number, suffix)) {
      numbers.push_back(number);
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

absl::StatusOr<InputFile> DumpRoot::OpenFile(const Path& path) const {
  SLUICE_ASSIGN_OR_RETURN(const Path real, Resolve(path));
  return InputFile::Open(real);
}

absl::StatusOr<std::string> DumpRoot::Read(const Path& path) const {
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, OpenFile(path));
  if (file.size() > 1 << 30)
    return absl::ResourceExhaustedError(path.string() + ": it is larger than 1 GiB");
  std::string bytes(file.size(), '\0');
  SLUICE_RETURN_IF_ERROR(file.ReadAt(0, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

}  // namespace sluice::debugger
