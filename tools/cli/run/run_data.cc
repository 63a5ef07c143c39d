#include "tools/cli/run/run_data.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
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
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/image/preprocess_config.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/progress_bar.h"

DEFINE_string(data, "", "Any file of a MindRecord data set, or a folder of images");
DEFINE_string(bind, "", "The column for an input; by default, by name or by what fits");
DEFINE_string(preprocess, "",
              "How images become tensors: imagenet, or the model's preprocessor_config.json "
              "(Hugging Face) or config.json (timm)");
DEFINE_string(label, "", "The column of true classes: report accuracy in place of the rows");
DEFINE_int64(batch_size, 0, "The most rows in one run; by default, chosen by their size");
DEFINE_int64(top_k, 0, "Write only the K greatest scores of an output, and their indices");
DEFINE_string(on_error, "stop", "What a damaged or unfit row does");

namespace sluice::cli {
namespace {

// Far past any gain in speed. Each lane holds a batch, and a few more wait to be written.
constexpr int64_t kMaxBatchSize = 65536;

absl::StatusOr<std::map<std::string, std::string>> ReadBindings(const Invocation& invocation) {
  std::map<std::string, std::string> bindings;
  for (const std::string& list : invocation.All("bind")) {
    for (const std::string_view item : absl::StrSplit(list, ',')) {
      const std::pair<std::string, std::string> pair =
          absl::StrSplit(item, absl::MaxSplits('=', 1));
      if (pair.first.empty() || pair.second.empty()) {
        return UsageError("--bind: expected INPUT=COLUMN, found \"", item, "\"");
      }
      if (!bindings.insert(pair).second) {
        return UsageError("--bind: expected one column for \"", pair.first, "\", found two");
      }
    }
  }
  return bindings;
}

absl::StatusOr<ScoringOptions> ReadScoringFlags(const Invocation& invocation, int threads) {
  if (invocation.Has("batch_size") && (FLAGS_batch_size < 1 || FLAGS_batch_size > kMaxBatchSize)) {
    return UsageError("--batch_size: expected 1 to ", kMaxBatchSize, ", found ", FLAGS_batch_size);
  }
  if (invocation.Has("top_k") && FLAGS_top_k < 1) {
    return UsageError("--top_k: expected at least 1, found ", FLAGS_top_k);
  }
  if (FLAGS_on_error != "stop" && FLAGS_on_error != "skip") {
    return UsageError("--on_error: expected stop or skip, found \"", FLAGS_on_error, "\"");
  }
  ScoringOptions options = {.label = FLAGS_label,
                            .batch_size = FLAGS_batch_size,
                            .top_k = FLAGS_top_k,
                            .skip_bad_rows = FLAGS_on_error == "skip",
                            .threads = threads};
  SLUICE_ASSIGN_OR_RETURN(options.bindings, ReadBindings(invocation));
  if (!FLAGS_preprocess.empty()) {
    SLUICE_ASSIGN_OR_RETURN(options.preprocessing, LoadPreprocessing(FLAGS_preprocess));
  }
  return options;
}

bool IsBinaryFile(const std::string& path) {
  const absl::StatusOr<InputFile> file = InputFile::Open(path);
  if (!file.ok()) return false;
  std::vector<std::byte> start(std::min<uint64_t>(file->size(), 64 << 10));
  return file->ReadAt(0, start).ok() && std::ranges::count(start, std::byte{0}) > 0;
}

absl::StatusOr<AtomicFile> CreateOutput(const std::string& path, const std::string& model_path,
                                        const Dataset& data) {
  const auto refuse = [&](std::string_view what) {
    return InvalidArgument(path, ": --output would overwrite ", what);
  };
  std::error_code missing;
  if (std::filesystem::equivalent(path, model_path, missing)) return refuse("the model");
  if (data.HasFile(path)) return refuse("a file of the data set");
  if (FLAGS_preprocess != "imagenet" &&
      std::filesystem::equivalent(path, FLAGS_preprocess, missing)) {
    return refuse("the preprocessing file");
  }
  // Earlier scores are text. This may be the model's external weights.
  if (IsBinaryFile(path)) return refuse("a binary file; remove it first if that is meant");
  RemovePartialFileOnSignal(path);
  return AtomicFile::Create(path);
}

std::string FormatSummary(const ScoringSummary& summary, double seconds) {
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
  if (FLAGS_on_error == "skip") table.push_back({"skipped", absl::StrCat(summary.skipped_rows)});
  table.push_back({"rows per second", absl::StrFormat("%.1f", rows / seconds)});
  for (const auto& [k, count] : summary.correct) {
    if (summary.scored_rows == 0) break;
    table.push_back({absl::StrCat("top-", k),
                     absl::StrFormat("%.2f%% (%d of %d)", 100 * static_cast<double>(count) / rows,
                                     count, summary.scored_rows)});
  }
  return FormatTable(table);
}

absl::StatusOr<ScoringSummary> ScoreWithProgress(const Model& model, const Dataset& data,
                                                 const ScoringOptions& options,
                                                 std::optional<AtomicFile>& file, bool print_rows) {
  ProgressBar bar(data.num_rows());
  ScoringListener listener;
  if (file) listener.write = [&](std::string_view lines) { return file->Append(lines); };
  if (print_rows) listener.write = Print;
  listener.skipped = [&](const absl::Status& reason) {
    bar.Erase();
    PrintNote(absl::StrCat("skipped ", reason.message()));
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
  return {{"data", "DATASET"},
          {"bind", "INPUT=COLUMN,...", /*repeatable=*/true},
          {"preprocess", "imagenet|FILE"},
          {"label", "COLUMN"},
          {"batch_size", "N"},
          {"top_k", "K"},
          {"output", "FILE"},
          {"on_error", "stop|skip"},
          kJsonFlag};
}

absl::Status RunData(const Invocation& invocation) {
  const std::string& model_path = invocation.operands.front();
  SLUICE_ASSIGN_OR_RETURN(const ModelSettings settings, ReadModelFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(const ScoringOptions options,
                          ReadScoringFlags(invocation, settings.threads));
  SLUICE_ASSIGN_OR_RETURN(const std::unique_ptr<Dataset> data, OpenDataset(FLAGS_data));

  const bool print_rows = FLAGS_output.empty() ? FLAGS_label.empty() : FLAGS_output == "-";
  std::optional<AtomicFile> file;
  if (!print_rows && !FLAGS_output.empty()) {
    SLUICE_ASSIGN_OR_RETURN(AtomicFile created, CreateOutput(FLAGS_output, model_path, *data));
    file.emplace(std::move(created));
  }
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(model_path, settings.options));

  const auto start = std::chrono::steady_clock::now();
  SLUICE_ASSIGN_OR_RETURN(const ScoringSummary summary,
                          ScoreWithProgress(model, *data, options, file, print_rows));
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  if (file) SLUICE_RETURN_IF_ERROR(file->Commit());

  if (options.batch_size > 0 && options.batch_size != summary.batch_size) {
    PrintNote(
        absl::StrCat("--batch_size had no effect: this model's is always ", summary.batch_size));
  }
  const std::string report = FormatSummary(summary, elapsed.count());
  if (!print_rows) return Print(report);
  std::fputs(report.c_str(), stderr);
  return absl::OkStatus();
}

}  // namespace sluice::cli
