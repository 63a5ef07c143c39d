#include "tools/cli/run/data_flags.h"

#include <filesystem>
#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "graph_engine/scoring/open_dataset.h"
#include "graph_engine/scoring/table_dataset.h"
#include "runtime/base/status.h"
#include "runtime/image/preprocess_config.h"
#include "tools/cli/create/table_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/shared_flags.h"

DEFINE_string(bind, "",
              "The column for an input, or several as A,B,C or FIRST..LAST; by default, by name "
              "or by what fits");
DEFINE_string(preprocess, "",
              "How images become tensors: imagenet, or the model's preprocessor_config.json "
              "(Hugging Face) or config.json (timm)");
DEFINE_int64(batch_size, 0, "The most rows in one run; by default, chosen by their size");

namespace sluice::cli {
namespace {

using mindrecord::TableFormat;

// Far past any gain in speed. Each lane holds a batch, and a few more wait to be written.
constexpr int64_t kMaxBatchSize = 65536;

// In "x=a,b,y=c", an item without "=" is one more column for the input before it.
absl::StatusOr<Bindings> ReadBindings(const Invocation& invocation) {
  Bindings bindings;
  for (const std::string& list : invocation.All("bind")) {
    std::string input;
    for (const std::string_view item : absl::StrSplit(list, ',')) {
      const size_t equals = item.find('=');
      const bool names_input = equals != std::string_view::npos;
      if (names_input) input = item.substr(0, equals);
      const std::string_view column = names_input ? item.substr(equals + 1) : item;
      if (input.empty() || column.empty()) {
        return UsageError("--bind: expected INPUT=COLUMN, found \"", item, "\"");
      }
      if (names_input && bindings.contains(input)) {
        return UsageError("--bind: expected one binding of \"", input, "\", found two");
      }
      bindings[input].emplace_back(column);
    }
  }
  return bindings;
}

// The format of --data, if it is a table. Otherwise the flags for tables are refused.
absl::StatusOr<std::optional<TableFormat>> FindTable(const Invocation& invocation,
                                                     const mindrecord::TableOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const std::optional<TableFormat> format,
                          mindrecord::FindTableFormat(FLAGS_data, options));
  if (format && format != TableFormat::kMindRecord && format != TableFormat::kImageFolder) {
    return format;
  }
  for (const Flag& flag : WithTableFlags({})) {
    if (flag.name == "on_error" || flag.name == "data_format" || !invocation.Has(flag.name))
      continue;
    return UsageError("--", flag.name, " goes with a table, not with ",
                      format == TableFormat::kImageFolder ? "images" : "a MindRecord data set",
                      format ? "" : "; --data_format says what the file is");
  }
  return std::nullopt;
}

absl::StatusOr<std::unique_ptr<Dataset>> OpenRecordsOrImages() {
  absl::StatusOr<std::unique_ptr<Dataset>> data = OpenDataset(FLAGS_data);
  std::error_code missing;
  if (!absl::IsDataLoss(data.status()) || std::filesystem::exists(FLAGS_data + ".db", missing)) {
    return data;
  }
  // With no index beside it, it may be a table under a name such as "rows.txt".
  return DataLoss(data.status().message(), "; for a table, give --data_format, such as csv");
}

absl::StatusOr<std::unique_ptr<Dataset>> OpenData(std::optional<TableFormat> table_format,
                                                  const mindrecord::TableOptions& options) {
  if (!table_format) return OpenRecordsOrImages();
  SLUICE_ASSIGN_OR_RETURN(auto table, OpenTableAndReport(FLAGS_data, options));
  // The features of a TFRecord are a map.
  const bool has_column_order = table_format != TableFormat::kTfRecord || !options.columns.empty();
  return TableDataset(FLAGS_data, std::move(table), has_column_order);
}

}  // namespace

std::vector<Flag> WithDataFlags(const std::vector<Flag>& flags) {
  std::vector<Flag> all = {kDataFlag,
                           {"bind", "INPUT=COLUMN,...", /*repeatable=*/true},
                           {"preprocess", "imagenet|FILE"},
                           {"batch_size", "N"}};
  all.insert(all.end(), flags.begin(), flags.end());
  return WithTableFlags(all);
}

absl::StatusOr<DataSettings> DataSettings::FromFlags(const Invocation& invocation) {
  if (invocation.Has("batch_size") && (FLAGS_batch_size < 1 || FLAGS_batch_size > kMaxBatchSize)) {
    return UsageError("--batch_size: expected 1 to ", kMaxBatchSize, ", found ", FLAGS_batch_size);
  }
  DataSettings settings;
  SLUICE_ASSIGN_OR_RETURN(settings.table, ReadTableFlags(invocation));
  settings.scoring = {.batch_size = FLAGS_batch_size,
                      .skip_bad_rows = settings.table.skip_bad_rows};
  SLUICE_ASSIGN_OR_RETURN(settings.scoring.bindings, ReadBindings(invocation));
  if (!FLAGS_preprocess.empty()) {
    SLUICE_ASSIGN_OR_RETURN(settings.scoring.preprocessing, LoadPreprocessing(FLAGS_preprocess));
  }
  SLUICE_ASSIGN_OR_RETURN(settings.table_format, FindTable(invocation, settings.table));
  return settings;
}

absl::StatusOr<std::unique_ptr<Dataset>> DataSettings::Open() const {
  SLUICE_ASSIGN_OR_RETURN(std::unique_ptr<Dataset> data, OpenData(table_format, table));
  for (const std::string& note : data->info().notes) PrintNote(note);
  return data;
}

}  // namespace sluice::cli
