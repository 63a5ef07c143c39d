#include "tools/cli/run/progress.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "mindrecord/reader.h"
#include "nlohmann/json.hpp"
#include "runtime/base/crc32c.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice::cli {
namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 1;

// These leave the rows as they are, so they may change from one try to the next.
constexpr std::string_view kFreeFlags[] = {"batch_size", "json",   "on_error", "output",
                                           "profile",    "resume", "threads"};
constexpr std::string_view kFileFlags[] = {"data", "preprocess", "schema"};

// A file may be in another folder on the next machine. A folder's own time changes with any file in
// it, such as the output.
std::string StampOf(const std::string& path) {
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0) return absl::CHexEscape(path);
  if (!S_ISDIR(info.st_mode)) {
    return absl::StrFormat("%s, %d bytes, modified at %d.%09d",
                           absl::CHexEscape(std::filesystem::path(path).filename().string()),
                           info.st_size, info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
  }
  uint32_t parts = 0;
  for (const std::string& part : mindrecord::PartsIn(path)) parts = Crc32c(StampOf(part), parts);
  std::error_code ignored;
  return absl::StrCat(absl::CHexEscape(std::filesystem::canonical(path, ignored).string()),
                      ", parts ", parts);
}

std::optional<std::string> FirstDifference(const Job& a, const Job& b) {
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  if (in_a == a.end() && in_b == b.end()) return std::nullopt;
  return in_b == b.end() || (in_a != a.end() && in_a->first < in_b->first) ? in_a->first
                                                                           : in_b->first;
}

absl::StatusOr<Progress> FromJson(const Json& json, const Job& job) {
  if (json.at("version") != kFormatVersion) {
    return Unimplemented("expected version ", kFormatVersion, ", found ", json.at("version").dump(),
                         "; it needs a later Sluice");
  }
  if (const std::optional<std::string> what = FirstDifference(json.at("job"), job))
    return InvalidArgument("it is the progress of another job: ", *what, " has changed");
  Progress progress = {{.scored_rows = json.at("scored"),
                        .skipped_rows = json.at("skipped"),
                        .correct = json.at("correct")},
                       json.at("bytes")};
  const ScoringSummary& summary = progress.summary;
  if (std::min({summary.scored_rows, summary.skipped_rows, progress.spooled_bytes}) < 0)
    return DataLoss("it has a negative count");
  for (const Json& field : json.at("fields")) {
    const auto type = mindrecord::FieldTypeFromName(field.at("type").get<std::string>());
    if (!type) return DataLoss("it has the unknown type ", field.at("type").dump());
    progress.fields.push_back({field.at("name"), *type});
    if (field.contains("shape")) {
      const std::vector<int64_t> shape = field["shape"];
      progress.fields.back().shape.emplace(shape.begin(), shape.end());
    }
  }
  return progress;
}

}  // namespace

Job JobOf(const Invocation& invocation, const Dataset& data) {
  Job job = {{"the model", StampOf(invocation.operands.front())},
             {"the number of rows", absl::StrCat(data.info().num_rows)}};
  for (const auto& [flag, values] : invocation.flags) {
    if (std::ranges::count(kFreeFlags, flag) > 0) continue;
    job["--" + flag] = std::ranges::count(kFileFlags, flag) > 0
                           ? StampOf(values.front())
                           : absl::CHexEscape(absl::StrJoin(values, "\n"));
  }
  return job;
}

absl::StatusOr<Progress> Progress::Read(const std::string& path, const Job& job) {
  SLUICE_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  try {
    return Annotate(FromJson(Json::parse(text), job), path);
  } catch (const Json::exception& error) {
    return DataLoss(path, ": it is not a job's progress: ", error.what());
  }
}

absl::Status Progress::Write(const std::string& path, const Job& job) const {
  Json json = {{"version", kFormatVersion},     {"job", job},
               {"scored", summary.scored_rows}, {"skipped", summary.skipped_rows},
               {"correct", summary.correct},    {"bytes", spooled_bytes},
               {"fields", Json::array()}};
  for (const mindrecord::Field& field : fields) {
    json["fields"].push_back({{"name", field.name}, {"type", FieldTypeName(field.type)}});
    if (field.shape) json["fields"].back()["shape"] = *field.shape;
  }
  return WriteFileAtomically(path, json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace sluice::cli
