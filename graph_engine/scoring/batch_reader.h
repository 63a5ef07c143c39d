// A data set as the inputs of one run after another, for tools that run the model themselves.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_BATCH_READER_H_
#define SLUICE_GRAPH_ENGINE_SCORING_BATCH_READER_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/ir/tensor_type.h"
#include "graph_engine/scoring/batch_layout.h"
#include "graph_engine/scoring/dataset.h"
#include "graph_engine/scoring/score.h"

namespace sluice {

// The tensors own their memory.
struct InputBatch {
  struct Row {
    int64_t number = 0;
    std::string place;  // "data/train.mindrecord2: row 1207"
    std::vector<Tensor> parts;
  };

  // One of its rows as a batch by itself.
  absl::StatusOr<InputBatch> Only(size_t row) const { return Stack({rows[row]}, layout); }
  static absl::StatusOr<InputBatch> Stack(std::vector<Row> rows, const BatchLayout& layout);

  std::vector<Tensor> inputs;
  std::vector<Row> rows;  // None if the inputs are not from a data set.
  BatchLayout layout;
};

// A batch is of neighbouring rows of the same shapes.
class BatchReader {
 public:
  // Of `options` it uses the bindings, the preprocessing, the batch size and skip_bad_rows. `data`
  // must outlive it.
  static absl::StatusOr<BatchReader> Open(Dataset& data, std::span<const Port> inputs,
                                          std::span<const Port> outputs,
                                          const ScoringOptions& options);

  const std::vector<std::string>& notes() const { return notes_; }

  // Absent at the end.
  absl::StatusOr<std::optional<InputBatch>> Next();

 private:
  explicit BatchReader(Dataset& data) : data_(&data) {}

  absl::Status ReadMore();

  Dataset* data_;
  std::vector<Feed> feeds_;
  std::vector<std::string> notes_;
  std::vector<int> columns_;
  std::vector<std::vector<size_t>> places_;  // By feed, among the columns.
  BatchLayout layout_;
  int64_t batch_size_ = 1;
  bool skips_ = false;
  int64_t next_row_ = 0;
  std::deque<InputBatch::Row> ready_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_BATCH_READER_H_
