#include "tools/cli/run/score_output.h"

#include <algorithm>
#include <filesystem>
#include <span>
#include <vector>

#include "absl/strings/match.h"
#include "gflags/gflags.h"
#include "mindrecord/reader.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "tools/cli/output.h"

DEFINE_string(output_format, "",
              "jsonl, csv, tsv, parquet or mindrecord; by default, by the extension of --output, "
              "or else jsonl");
DEFINE_bool(resume, false, "Go on from the progress that an interrupted job left beside --output");

namespace sluice::cli {
namespace {

using mindrecord::TableFormat;

constexpr std::string_view kFormats = "jsonl, csv, tsv, parquet or mindrecord";

bool IsWritable(TableFormat format) {
  return format != TableFormat::kNpy && format != TableFormat::kTfRecord &&
         format != TableFormat::kImageFolder;
}

// Empty if there is no such file.
std::string StartOf(const std::string& path) {
  const absl::StatusOr<InputFile> file = InputFile::Open(path);
  if (!file.ok()) return "";
  std::string start(std::min<uint64_t>(file->size(), 64 << 10), '\0');
  return file->ReadAt(0, std::as_writable_bytes(std::span(start))).ok() ? start : "";
}

bool HoldsScoreRecords(const std::string& path) {
  const absl::StatusOr<mindrecord::Reader> reader = mindrecord::Reader::Open(path);
  return reader.ok() && reader->shards().size() == 1 && reader->schema().Find("row").ok();
}

}  // namespace

absl::StatusOr<ScoreOutput> ScoreOutput::FromFlags(const Invocation& invocation) {
  const std::string path = FLAGS_output.empty() && !invocation.Has("label") ? "-" : FLAGS_output;
  if (FLAGS_resume && (path.empty() || path == "-"))
    return UsageError("--resume needs --output=FILE");
  if (!invocation.Has("output_format")) {
    const TableFormat format =
        mindrecord::TableFormatFromPath(path).value_or(TableFormat::kJsonLines);
    if (IsWritable(format) && !absl::EndsWithIgnoreCase(path, ".gz")) {
      return ScoreOutput(path, format);
    }
    return UsageError("--output: expected a file of ", kFormats, ", not compressed, found \"", path,
                      "\"; --output_format chooses one whatever the name");
  }
  const std::optional<TableFormat> format = mindrecord::TableFormatFromName(FLAGS_output_format);
  if (!format || !IsWritable(*format)) {
    return UsageError("--output_format: expected ", kFormats, ", found \"", FLAGS_output_format,
                      "\"");
  }
  if (path.empty() || (path == "-" && format != TableFormat::kJsonLines)) {
    return UsageError("--output_format=", FLAGS_output_format, " needs --output=FILE");
  }
  return ScoreOutput(path, *format);
}

absl::Status ScoreOutput::CheckReplaceable(const Invocation& invocation,
                                           const Dataset& data) const {
  const auto refuse = [&](std::string_view what) {
    return InvalidArgument(path_, ": --output would overwrite ", what);
  };
  const auto is_output = [&](const std::string& path) {
    std::error_code missing;
    return std::filesystem::equivalent(path_, path, missing);
  };
  if (is_output(invocation.operands.front())) return refuse("the model");
  if (data.HasFile(path_)) return refuse("a file of the data set");
  if (std::ranges::any_of(invocation.All("preprocess"), [&](const std::string& name) {
        return name != "imagenet" && is_output(name);
      })) {
    return refuse("the preprocessing file");
  }
  if (std::ranges::any_of(invocation.All("schema"), is_output)) return refuse("the schema");
  // A binary file that is not earlier scores may be the model's external weights, or other data.
  const std::string start = StartOf(path_);
  if (!absl::StrContains(start, '\0') ||
      (format_ == TableFormat::kParquet && start.starts_with("PAR1")) ||
      (format_ == TableFormat::kMindRecord && HoldsScoreRecords(path_))) {
    return absl::OkStatus();
  }
  return refuse("a binary file; remove it first if that is meant");
}

absl::StatusOr<std::unique_ptr<RowFile>> ScoreOutput::Open(const Invocation& invocation,
                                                           const Dataset& data) const {
  if (!is_file()) return nullptr;
  SLUICE_RETURN_IF_ERROR(CheckReplaceable(invocation, data));
  return RowFile::Open(path_, format_, JobOf(invocation, data), FLAGS_resume);
}

}  // namespace sluice::cli
