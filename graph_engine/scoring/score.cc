// The rows are cut into batches, which lanes take in turn. A lane reads, decodes, runs and formats
// its batch by itself, so one lane's decoding overlaps another's inference, no core waits for a
// stage that is slower, and threads meet once a batch and not at every operator.
#include "graph_engine/scoring/score.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "graph_engine/scoring/batch_layout.h"
#include "graph_engine/scoring/column_list.h"
#include "graph_engine/scoring/in_order.h"
#include "graph_engine/scoring/label.h"
#include "graph_engine/scoring/row_scorer.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"
#include "runtime/spans/span.h"

namespace sluice {
namespace {

// Counts batches and passes them on. One thread uses it at a time.
class Deliverer {
 public:
  Deliverer(const Dataset& data, const CellLayout& cell_layout, bool skip_bad_rows,
            const ScoringListener& listener, ScoringSummary& summary)
      : data_(data),
        cell_layout_(cell_layout),
        skip_bad_rows_(skip_bad_rows),
        listener_(listener),
        summary_(summary) {}

  // If a row ends the job, those before it are still written.
  absl::Status Deliver(std::vector<ScoredRow>& batch) {
    SLUICE_SPAN("scoring", "write", std::ssize(batch));
    absl::Status failure;
    std::string lines;
    std::vector<mindrecord::Row> cells;
    for (ScoredRow& row : batch) {
      if (row.status.ok() && listener_.write_table) row.status = CheckClasses(row);
      if (row.status.ok()) {
        ++summary_.scored_rows;
        for (auto& [k, count] : summary_.correct) count += row.label_rank < k;
        lines += row.line;
        if (listener_.write_table) cells.push_back(std::move(row.cells.values));
      } else if (skip_bad_rows_) {
        ++summary_.skipped_rows;
        if (listener_.skipped) listener_.skipped(row.status);
      } else {
        failure = row.status;
        break;
      }
    }
    absl::Status written;
    if (!lines.empty()) written = listener_.write(lines);
    if (!cells.empty()) written = listener_.write_table(fields_, cells);
    if (written.ok() && listener_.settled) written = listener_.settled(summary_);
    if (listener_.progress) listener_.progress(summary_.rows());
    failure.Update(written);
    return failure;
  }

 private:
  // The first row settles the table's columns.
  absl::Status CheckClasses(const ScoredRow& row) {
    if (fields_.empty()) {
      classes_ = row.cells.classes;
      fields_ = cell_layout_.Fields(classes_);
    }
    if (row.cells.classes == classes_) return absl::OkStatus();
    return InvalidArgument(data_.DescribeRow(row.place),
                           ": expected scores of the same classes as in the first row, found ",
                           "others, which only JSON Lines can hold");
  }

  const Dataset& data_;
  const CellLayout& cell_layout_;
  bool skip_bad_rows_;
  const ScoringListener& listener_;
  ScoringSummary& summary_;
  ClassNames classes_;
  std::vector<mindrecord::Field> fields_;
};

// The accuracies that the model's first output can give, each with a count of 0.
absl::StatusOr<std::map<int64_t, int64_t>> Accuracies(const Model& model, const BatchLayout& layout,
                                                      int64_t top_k) {
  std::map<int64_t, int64_t> correct = {{1, 0}};
  const Port& output = model.outputs().front();
  if (IsPrediction(output, layout.output_has_axis.front())) return correct;
  SLUICE_RETURN_IF_ERROR(
      Annotate(CheckClassScores(output, layout.output_has_axis.front()), model.name()));
  correct[5] = 0;
  if (top_k > 0) correct[top_k] = 0;
  return correct;
}

RowFormat FormatFor(const ScoringListener& listener) {
  if (listener.write_table) return RowFormat::kCells;
  return listener.write ? RowFormat::kJson : RowFormat::kNone;
}

}  // namespace

absl::StatusOr<ScoringSummary> Score(const Model& model, Dataset& data,
                                     const ScoringOptions& options,
                                     const ScoringListener& listener) {
  if (options.threads < 1 || options.batch_size < 0 || options.top_k < 0) {
    return InvalidArgument("expected at least 1 thread, and no negative batch size or top_k");
  }
  if (model.inputs().empty() || model.outputs().empty()) {
    return InvalidArgument(model.name(), ": expected a model with inputs and outputs, found ",
                           model.inputs().size(), " and ", model.outputs().size());
  }
  const DatasetInfo& info = data.info();
  std::optional<int> label;
  if (!options.label.empty()) {
    SLUICE_ASSIGN_OR_RETURN(label, Annotate(FindColumn(info, options.label), info.name));
    SLUICE_RETURN_IF_ERROR(Annotate(CheckLabelColumn(info.schema.fields[*label]), info.name));
  }
  SLUICE_ASSIGN_OR_RETURN(
      const ColumnBinding binding,
      Annotate(BindColumns(info, model.inputs(), options.bindings, options.preprocessing,
                           label ? info.schema.fields[*label].name : ""),
               info.name));
  SLUICE_ASSIGN_OR_RETURN(const BatchLayout layout,
                          Annotate(FindBatchLayout(binding.feeds, model.outputs()), model.name()));
  ScoringSummary summary = options.done;
  if (label) {
    SLUICE_ASSIGN_OR_RETURN(auto counts, Accuracies(model, layout, options.top_k));
    summary.correct.merge(counts);
  }
  if (listener.note) std::ranges::for_each(binding.notes, listener.note);

  const RowScorer scorer(model, layout, data, binding.feeds,
                         {.format = FormatFor(listener), .top_k = options.top_k, .label = label});
  const Range wanted = options.rows.value_or(Range{0, info.num_rows});
  if (wanted.begin < 0 || wanted.end > info.num_rows || summary.rows() > wanted.size()) {
    return InvalidArgument(info.name, ": it has ", info.num_rows, " rows, so rows ",
                           wanted.begin + summary.rows(), " to ", wanted.end, " cannot be scored");
  }
  const Range rows = {wanted.begin + summary.rows(), wanted.end};
  const int64_t size = summary.batch_size = layout.fixed_size.value_or(
      options.batch_size > 0 ? options.batch_size : DefaultBatchSize(binding.feeds));
  SLUICE_RETURN_IF_ERROR(data.SkipTo(rows.begin));
  const int64_t batches = rows.size() == 0 ? 0 : CeilDiv(rows.size(), std::min(size, rows.size()));

  // With fewer batches than threads, the spare threads work inside each lane's runs. A hook sees
  // the batches in order.
  const int lanes =
      static_cast<int>(std::min<int64_t>(model.hook() ? 1 : options.threads, batches));
  std::deque<BatchRunner> runners;
  for (int lane = 0; lane < lanes; ++lane) {
    runners.emplace_back(model, layout, EvenPart(options.threads, lanes, lane).size());
  }
  Deliverer deliverer(data, scorer.cell_layout(), options.skip_bad_rows, listener, summary);
  if (batches > 0) {
    SLUICE_RETURN_IF_ERROR(ProduceInOrder<ScoredBatch>(
        batches, lanes,
        [&](int64_t batch, int lane) {
          const int64_t first = rows.begin + batch * size;
          return scorer.Score({first, first + std::min(size, rows.end - first)}, runners[lane]);
        },
        [&](ScoredBatch& batch) {
          return batch.ok() ? deliverer.Deliver(*batch) : batch.status();
        }));
  }
  if (summary.scored_rows > 0) return summary;
  if (summary.skipped_rows > 0 && summary.skipped_rows == info.num_rows) {
    return InvalidArgument(info.name, ": no row could be scored: ", info.num_rows, " skipped");
  }
  if (listener.write_table) {
    SLUICE_RETURN_IF_ERROR(listener.write_table(scorer.cell_layout().Fields({}), {}));
  }
  return summary;
}

}  // namespace sluice
