// All that is done for a range of rows, from reading them to formatting their results.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_ROW_SCORER_H_
#define SLUICE_GRAPH_ENGINE_SCORING_ROW_SCORER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/scoring/batch_runner.h"
#include "graph_engine/scoring/dataset.h"
#include "graph_engine/scoring/feed.h"
#include "graph_engine/scoring/row_cells.h"

namespace sluice {

enum class RowFormat : uint8_t { kNone, kJson, kCells };

struct ScoredRow {
  int64_t place = 0;  // For Dataset::DescribeRow.
  absl::Status status;
  int64_t label_rank = 0;  // How many classes the model put before the true one.
  // Whichever the format calls for.
  std::string line;
  RowCells cells;
};

// An error is that of the data set as a whole.
using ScoredBatch = absl::StatusOr<std::vector<ScoredRow>>;

// Thread-safe.
class RowScorer {
 public:
  struct Options {
    RowFormat format = RowFormat::kNone;
    int64_t top_k = 0;
    std::optional<int> label;  // A column.
  };

  RowScorer(const Model& model, const BatchLayout& layout, Dataset& data, std::vector<Feed> feeds,
            const Options& options);

  const CellLayout& cell_layout() const { return cell_layout_; }

  ScoredBatch Score(Range rows, BatchRunner& runner) const;

 private:
  absl::StatusOr<std::vector<DataRow>> Read(Range rows) const;
  absl::StatusOr<BatchRunner::Inputs> Convert(const DataRow& row) const;
  absl::Status Report(int64_t row, const mindrecord::Row& values, std::span<const Tensor> outputs,
                      ScoredRow& result) const;
  absl::StatusOr<int64_t> Rank(const mindrecord::Value& label, const Tensor& output) const;

  const Model& model_;
  Dataset& data_;
  std::vector<Feed> feeds_;
  Options options_;
  bool predicts_class_;
  std::vector<mindrecord::Field> copied_;  // The columns that are written with the results.
  CellLayout cell_layout_;
  std::vector<int> columns_;  // What is read: copied_, and then the rest.
  // Among columns_.
  std::vector<std::vector<size_t>> feed_places_;
  size_t label_place_ = 0;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_ROW_SCORER_H_
