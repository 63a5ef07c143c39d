// Running a model on every row of a data set. docs/scoring.md describes the rules.
//
//   SLUICE_ASSIGN_OR_RETURN(const auto data, OpenDataset("imagenet.mindrecord0"));
//   const ScoringOptions options = {.preprocessing = ImageNetPreprocessing(), .threads = 8};
//   const auto write = [&](std::string_view lines) { return file.Append(lines); };
//   SLUICE_ASSIGN_OR_RETURN(const auto summary, Score(model, *data, options, {.write = write}));
#ifndef SLUICE_GRAPH_ENGINE_SCORING_SCORE_H_
#define SLUICE_GRAPH_ENGINE_SCORING_SCORE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/model.h"
#include "graph_engine/scoring/binding.h"
#include "graph_engine/scoring/dataset.h"
#include "runtime/image/preprocess.h"

namespace sluice {

struct ScoringSummary {
  int64_t rows() const { return scored_rows + skipped_rows; }

  int64_t scored_rows = 0;
  int64_t skipped_rows = 0;
  int64_t batch_size = 0;
  // With a label: for k of 1, 5 and top_k, the scored rows whose class is among the first k. A
  // model that gives a class, and no scores, has only 1.
  std::map<int64_t, int64_t> correct;
};

struct ScoringOptions {
  // Inputs that are left out choose by name, or by what fits.
  Bindings bindings;
  // Needed for a column of image files, and refused without one.
  std::optional<Preprocessing> preprocessing;
  // The column of true classes, with which the first output is compared.
  std::string label;
  // The most rows in a run, unless the model leaves no choice. 0 chooses by the size of a row.
  int64_t batch_size = 0;
  // If positive, only this many of the greatest scores of an output are written.
  int64_t top_k = 0;
  // Otherwise the first row that cannot be read, converted or run is an error.
  bool skip_bad_rows = false;
  // For reading, decoding and inference together.
  int threads = 1;
  // The rows to score, unless it is all.
  std::optional<Range> rows;
  // What an earlier job did of those. This one goes on from there, and counts that too.
  ScoringSummary done;
};

// Each may be empty. They are called one at a time and in the order of the rows, on any thread.
struct ScoringListener {
  // Takes whole lines of {"row": 0, "columns": {...}, "outputs": {...}}. An error ends the job.
  std::function<absl::Status(std::string_view lines)> write;
  // In place of `write`, takes rows of a table. `fields` are the same in each call, and there is at
  // least one call.
  std::function<absl::Status(const std::vector<mindrecord::Field>& fields,
                             std::span<const mindrecord::Row> rows)>
      write_table;
  std::function<void(std::string_view note)> note;
  std::function<void(const absl::Status& reason)> skipped;
  std::function<void(int64_t rows_done)> progress;
  // All that the summary counts has been written, and nothing more. An error ends the job.
  std::function<absl::Status(const ScoringSummary& so_far)> settled;
};

// Results do not depend on `threads` or `batch_size`. Skipping every row of the data set is an
// error.
absl::StatusOr<ScoringSummary> Score(const Model& model, Dataset& data,
                                     const ScoringOptions& options,
                                     const ScoringListener& listener);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_SCORE_H_
