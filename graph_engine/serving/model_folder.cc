#include "graph_engine/serving/model_folder.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "graph_engine/serving/infer.h"
#include "graph_engine/serving/untrusted_model.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::serving {
namespace {

namespace fs = std::filesystem;

// Links to folders are followed, so there must be an end.
constexpr int kMaxFolderDepth = 4;

// 0 if it is not one.
int64_t VersionNamed(std::string_view name) {
  int64_t version = 0;
  const bool is_plain = !name.starts_with('0') && std::ranges::all_of(name, absl::ascii_isdigit);
  return is_plain && absl::SimpleAtoi(name, &version) ? version : 0;
}

absl::Status CheckInside(const std::string& file) {
  const fs::path path(file);
  if (path.is_relative() && std::ranges::count(path, "..") == 0 && IsPrintable(file)) {
    return absl::OkStatus();
  }
  return InvalidArgument(Quote(file), ": expected a path inside the model's folder");
}

}  // namespace

absl::Status CheckModelName(std::string_view name) {
  if (!name.empty() && name != "." && name != ".." && name.find_first_of("/\\") == name.npos &&
      IsPrintable(name)) {
    return absl::OkStatus();
  }
  return InvalidArgument("expected a model's name, which has no path parts, found ", Quote(name));
}

std::string FileFingerprint(const std::string& path) {
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0 || S_ISDIR(info.st_mode)) return "";
  return absl::StrCat(info.st_ino, " ", info.st_size, " ", info.st_ctim.tv_sec, ".",
                      info.st_ctim.tv_nsec);
}

std::vector<std::string> ModelFolder::List(const std::string& folder) const {
  std::set<std::string> names;
  for (const auto& [file, bytes] : files_) {
    std::string_view rest = file;
    if (absl::ConsumePrefix(&rest, folder)) names.emplace(rest.substr(0, rest.find('/')));
  }
  std::error_code error;
  for (fs::directory_iterator entry(fs::path(path_) / folder, error), end;
       is_on_disk() && !error && entry != end; entry.increment(error)) {
    names.insert(entry->path().filename());
  }
  return {names.begin(), names.end()};
}

bool ModelFolder::Has(const std::string& file) const {
  std::error_code missing;
  return is_on_disk() ? fs::exists(fs::path(path_) / file, missing) : files_.contains(file);
}

absl::StatusOr<std::string> ModelFolder::Read(const std::string& file) const {
  SLUICE_RETURN_IF_ERROR(CheckInside(file));
  if (!Has(file)) return InvalidArgument("the model's folder has no ", Quote(file));
  if (!is_on_disk()) return files_.at(file);
  return ReadFile(fs::path(path_) / file);
}

absl::StatusOr<std::string> ModelFolder::ReadText(const std::string& file) const {
  SLUICE_ASSIGN_OR_RETURN(const std::string text, Read(file));
  if (!IsUtf8(text)) return InvalidArgument(file, ": it is not UTF-8; save it as that");
  return std::string(absl::StripPrefix(text, "\xEF\xBB\xBF"));
}

std::vector<int64_t> ModelFolder::Versions() const {
  std::vector<int64_t> versions;
  for (const std::string& name : List("")) {
    if (VersionNamed(name) > 0 && !List(name + "/").empty()) versions.push_back(VersionNamed(name));
  }
  std::ranges::sort(versions);
  return versions;
}

absl::StatusOr<Model> ModelFolder::Load(int64_t version, const std::string& file,
                                        const ModelOptions& options) const {
  SLUICE_RETURN_IF_ERROR(CheckInside(file));
  const std::string folder = absl::StrCat(version, "/");
  // A model with external data may be a folder of that name.
  const std::string inner = absl::StrCat(folder, file, "/model.onnx");
  const std::string name = Has(inner) ? inner : folder + file;
  if (!Has(name)) {
    return InvalidArgument("version ", version, " has no ", file, ", only ",
                           absl::StrJoin(List(folder), ", "), "; Sluice serves ONNX models");
  }
  if (is_on_disk()) return Model::Load(fs::path(path_) / name, options);
  SLUICE_RETURN_IF_ERROR(RefuseCompiled(files_.at(name), name));
  return Model::Parse(files_.at(name), name, options);
}

std::string ModelFolder::Fingerprint(int64_t version) const {
  std::string print;
  const auto add = [&](const auto& self, const std::string& folder, int depth) -> void {
    for (const std::string& name : List(folder)) {
      if (depth == 0 && version > 0 && VersionNamed(name) > 0 && VersionNamed(name) != version)
        continue;
      absl::StrAppend(&print, folder, name, " ", FileFingerprint(fs::path(path_) / folder / name),
                      "\n");
      if (depth < kMaxFolderDepth) self(self, absl::StrCat(folder, name, "/"), depth + 1);
    }
  };
  if (is_on_disk()) add(add, "", 0);
  return print;
}

}  // namespace sluice::serving
