#include "tools/cli/run/run_data.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "gflags/gflags.h"
#include "graph_engine/model.h"
#include "graph_engine/scoring/score.h"
#include "nlohmann/json.hpp"
#include "runtime/base/status.h"
#include "runtime/base/stopwatch.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/progress_bar.h"
#include "tools/cli/run/data_flags.h"
#include "tools/cli/run/score_output.h"
#include "tools/cli/run/watch_flags.h"

DEFINE_string(label, "", "The column of true classes: report accuracy in place of the rows");
DEFINE_int64(top_k, 0, "Write only the K greatest scores of an output, and their indices");
DEFINE_int32(num_shards, 0, "Cut the rows into this many even runs, and score one of them");
DEFINE_int32(shard_id, 0, "Which of those runs, from 0");

namespace sluice::cli {
namespace {

std::string FormatSummary(const ScoringSummary& summary, const ScoringOptions& options,
                          double seconds) {
  const auto rows = static_cast<double>(summary.scored_rows);
  const double rate = static_cast<double>(summary.scored_rows - options.done.scored_rows) / seconds;
  if (FLAGS_json) {
    nlohmann::ordered_json report = {{"rows", summary.scored_rows},
                                     {"skipped", summary.skipped_rows},
                                     {"seconds", seconds},
                                     {"rows_per_second", rate}};
    for (const auto& [k, count] : summary.correct) {
      report[absl::StrCat("top_", k)] = static_cast<double>(count) / rows;
    }
    return report.dump(2) + "\n";
  }
  Table table = {{"rows", absl::StrCat(summary.scored_rows)}};
  if (options.skip_bad_rows || summary.skipped_rows > 0)
    table.push_back({"skipped", absl::StrCat(summary.skipped_rows)});
  table.push_back({"rows per second", absl::StrFormat("%.1f", rate)});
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
  const int64_t before = options.done.rows();
  ProgressBar bar(options.rows->size() - before);
  listener.note = [&](std::string_view note) {
    bar.Erase();
    PrintNote(note);
  };
  listener.skipped = [&](const absl::Status& reason) {
    listener.note(absl::StrCat("skipped ", reason.message()));
  };
  // Rows on the terminal show progress by themselves, and would tear the bar.
  if (!print_rows || isatty(STDOUT_FILENO) == 0) {
    listener.progress = [&](int64_t rows_done) { bar.Update(rows_done - before); };
    bar.Update(0);
  }
  return Score(model, data, options, listener);
}

absl::Status CheckShardFlags(const Invocation& invocation) {
  if (invocation.Has("num_shards") != invocation.Has("shard_id"))
    return UsageError("--num_shards and --shard_id go together");
  if (!invocation.Has("num_shards")) return absl::OkStatus();
  if (FLAGS_num_shards < 1)
    return UsageError("--num_shards: expected at least 1, found ", FLAGS_num_shards);
  if (FLAGS_shard_id < 0 || FLAGS_shard_id >= FLAGS_num_shards)
    return UsageError("--shard_id: expected 0 to ", FLAGS_num_shards - 1, ", found ",
                      FLAGS_shard_id);
  return absl::OkStatus();
}

Range ShardOf(int64_t rows) {
  return EvenPart(rows, std::max(FLAGS_num_shards, 1), FLAGS_shard_id);
}

absl::Status ScoreAndReport(const Invocation& invocation, const Model& model,
                            const DataSettings& settings, const ScoreOutput& output) {
  ScoringOptions options = settings.scoring;
  SLUICE_ASSIGN_OR_RETURN(const std::unique_ptr<Dataset> data, settings.Open());
  options.rows = ShardOf(data->info().num_rows);
  SLUICE_ASSIGN_OR_RETURN(const std::unique_ptr<RowFile> file, output.Open(invocation, *data));
  ScoringListener listener;
  if (output.is_standard_output()) listener.write = Print;
  if (file) {
    file->Attach(listener);
    options.done = file->done();
  }

  const bool print_rows = output.is_standard_output();
  const Stopwatch watch;
  const absl::StatusOr<ScoringSummary> scored =
      ScoreWithProgress(model, *data, options, listener, print_rows);
  const absl::Status status = scored.ok() && file ? file->Commit() : scored.status();
  if (!status.ok() && file) file->Abandon();
  SLUICE_RETURN_IF_ERROR(status);
  const ScoringSummary& summary = *scored;
  const double elapsed = watch.seconds();

  if (options.batch_size > 0 && options.batch_size != summary.batch_size) {
    PrintNote(
        absl::StrCat("--batch_size had no effect: this model's is always ", summary.batch_size));
  }
  const std::string report = FormatSummary(summary, options, elapsed);
  if (!print_rows) return Print(report);
  std::fputs(report.c_str(), stderr);
  return absl::OkStatus();
}

}  // namespace

std::vector<Flag> RunDataFlags() {
  return WithDataFlags({{"label", "COLUMN"},
                        {"top_k", "K"},
                        {"output", "FILE"},
                        {"output_format", "FORMAT"},
                        {"num_shards", "N"},
                        {"shard_id", "I"},
                        {"resume"},
                        kJsonFlag});
}

absl::Status RunData(const Invocation& invocation) {
  SLUICE_ASSIGN_OR_RETURN(const ModelSettings settings, ReadModelFlags(invocation));
  SLUICE_RETURN_IF_ERROR(CheckShardFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(const ScoreOutput output, ScoreOutput::FromFlags(invocation));
  if (invocation.Has("top_k") && FLAGS_top_k < 1) {
    return UsageError("--top_k: expected at least 1, found ", FLAGS_top_k);
  }
  SLUICE_ASSIGN_OR_RETURN(DataSettings data, DataSettings::FromFlags(invocation));
  data.scoring.label = FLAGS_label;
  data.scoring.top_k = FLAGS_top_k;
  data.scoring.threads = settings.threads;
  // The model comes first, since opening a table reads all of it.
  return WithWatchedModel(invocation, settings, [&](const Model& model) {
    return ScoreAndReport(invocation, model, data, output);
  });
}

}  // namespace sluice::cli
