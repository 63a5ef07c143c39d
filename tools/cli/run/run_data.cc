#include "tools/cli/run/run_data.h"

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "graph_engine/model.h"
#include "graph_engine/scoring/open_dataset.h"
#include "graph_engine/scoring/score.h"
#include "graph_engine/scoring/table_dataset.h"
#include "nlohmann/json.hpp"
#include "runtime/base/status.h"
#include "runtime/base/stopwatch.h"
#include "runtime/image/preprocess_config.h"
#include "tools/cli/create/table_flags.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/progress_bar.h"
#include "tools/cli/run/score_output.h"
#include "tools/cli/shared_flags.h"

DEFINE_string(bind, "",
              "The column for an input, or several as A,B,C or FIRST..LAST; by default, by name "
              "or by what fits");
DEFINE_string(preprocess, "",
              "How images become tensors: imagenet, or the model's preprocessor_config.json "
              "(Hugging Face) or config.json (timm)");
DEFINE_string(label, "", "The column of true classes: report accuracy in place of the rows");
DEFINE_int64(batch_size, 0, "The most rows in one run; by default, chosen by their size");
DEFINE_int64(top_k, 0, "Write only the K greatest scores of an output, and their indices");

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

absl::StatusOr<ScoringOptions> ReadScoringFlags(const Invocation& invocation, int threads,
                                                bool skip_bad_rows) {
  if (invocation.Has("batch_size") && (FLAGS_batch_size < 1 || FLAGS_batch_size > kMaxBatchSize)) {
    return UsageError("--batch_size: expected 1 to ", kMaxBatchSize, ", found ", FLAGS_batch_size);
  }
  if (invocation.Has("top_k") && FLAGS_top_k < 1) {
    return UsageError("--top_k: expected at least 1, found ", FLAGS_top_k);
  }
  ScoringOptions options = {.label = FLAGS_label,
                            .batch_size = FLAGS_batch_size,
                            .top_k = FLAGS_top_k,
                            .skip_bad_rows = skip_bad_rows,
                            .threads = threads};
  SLUICE_ASSIGN_OR_RETURN(options.bindings, ReadBindings(invocation));
  if (!FLAGS_preprocess.empty()) {
    SLUICE_ASSIGN_OR_RETURN(options.preprocessing, LoadPreprocessing(FLAGS_preprocess));
  }
  return options;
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

std::string FormatSummary(const ScoringSummary& summary, bool skips, double seconds) {
  const auto rows = static_cast<double>(summary.scored_rows);
  if (FLAGS_json) {
    nlohmann::ordered_json report = {{"rows", summary.scored_rows},
                                     {"skipped", summary.skipped_rows},
                                     {"seconds", seconds},
                                     {"rows_per_second", rows / seconds}};
    for (const auto& [k, count] : summary.correct) {
      report[absl::StrCat("top_", k)] = static_cast<double>(count) / rows;
    }
    return report.dump(2) + "\n";
  }
  Table table = {{"rows", absl::StrCat(summary.scored_rows)}};
  if (skips) table.push_back({"skipped", absl::StrCat(summary.skipped_rows)});
  table.push_back({"rows per second", absl::StrFormat("%.1f", rows / seconds)});
  for (const auto& [k, count] : summary.correct) {
    if (summary.scored_rows == 0) break;
    table.push_back({absl::StrCat("top-", k),
                     absl::StrFormat("%.2f%% (%d of %d)", 100 * static_cast<double>(count) / rows,
                                     count, summary.scored_rows)});
  }
  return FormatTable(table);
}

absl::StatusOr<ScoringSummary> ScoreWithProgress(const Model& model, Dataset& data,
                                                 const ScoringOptions& options,
                                                 ScoringListener listener, bool print_rows) {
  ProgressBar bar(data.info().num_rows);
  listener.note = [&](std::string_view note) {
    bar.Erase();
    PrintNote(note);
  };
  listener.skipped = [&](const absl::Status& reason) {
    listener.note(absl::StrCat("skipped ", reason.message()));
  };
  // Rows on the terminal show progress by themselves, and would tear the bar.
  if (!print_rows || isatty(STDOUT_FILENO) == 0) {
    listener.progress = [&](int64_t rows_done) { bar.Update(rows_done); };
    bar.Update(0);
  }
  return Score(model, data, options, listener);
}

}  // namespace

std::vector<Flag> RunDataFlags() {
  return WithTableFlags({kDataFlag,
                         {"bind", "INPUT=COLUMN,...", /*repeatable=*/true},
                         {"preprocess", "imagenet|FILE"},
                         {"label", "COLUMN"},
                         {"batch_size", "N"},
                         {"top_k", "K"},
                         {"output", "FILE"},
                         {"output_format", "FORMAT"},
                         kJsonFlag});
}

absl::Status RunData(const Invocation& invocation) {
  SLUICE_ASSIGN_OR_RETURN(const ModelSettings settings, ReadModelFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(const mindrecord::TableOptions table_options, ReadTableFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(ScoreOutput output, ScoreOutput::FromFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(
      const ScoringOptions options,
      ReadScoringFlags(invocation, settings.threads, table_options.skip_bad_rows));
  SLUICE_ASSIGN_OR_RETURN(const std::optional<TableFormat> table_format,
                          FindTable(invocation, table_options));
  // The model comes first, since opening a table reads all of it.
  SLUICE_ASSIGN_OR_RETURN(const Model model,
                          Model::Load(invocation.operands.front(), settings.options));
  SLUICE_ASSIGN_OR_RETURN(const std::unique_ptr<Dataset> data,
                          OpenData(table_format, table_options));
  for (const std::string& note : data->info().notes) PrintNote(note);
  ScoringListener listener;
  SLUICE_RETURN_IF_ERROR(output.Open(invocation, *data, listener));

  const bool print_rows = output.is_standard_output();
  const Stopwatch watch;
  SLUICE_ASSIGN_OR_RETURN(const ScoringSummary summary,
                          ScoreWithProgress(model, *data, options, listener, print_rows));
  SLUICE_RETURN_IF_ERROR(output.Commit());
  const double elapsed = watch.seconds();

  if (options.batch_size > 0 && options.batch_size != summary.batch_size) {
    PrintNote(
        absl::StrCat("--batch_size had no effect: this model's is always ", summary.batch_size));
  }
  const std::string report = FormatSummary(summary, options.skip_bad_rows, elapsed);
  if (!print_rows) return Print(report);
  std::fputs(report.c_str(), stderr);
  return absl::OkStatus();
}

}  // namespace sluice::cli
