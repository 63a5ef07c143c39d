// A scored row as the cells of a flat table. docs/scoring.md lists the columns.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_ROW_CELLS_H_
#define SLUICE_GRAPH_ENGINE_SCORING_ROW_CELLS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/ir/tensor_type.h"
#include "mindrecord/schema.h"

namespace sluice {

// For each output, the keys of its map of scores, if it is one. Each key has a column.
using ClassNames = std::vector<std::vector<std::string>>;

struct RowCells {
  mindrecord::Row values;
  ClassNames classes;
};

// Thread-safe.
class CellLayout {
 public:
  // `columns` of the data set are copied. Each of `outputs` has the type of one row's part.
  CellLayout(std::vector<mindrecord::Field> columns, std::span<const Port> outputs, int64_t top_k);

  // `values` begin with those of the columns.
  absl::StatusOr<RowCells> Format(int64_t row, std::span<const mindrecord::Value> values,
                                  std::span<const Tensor> outputs) const;

  // Of the rows that have these classes. If there is no row, `classes` is empty.
  std::vector<mindrecord::Field> Fields(const ClassNames& classes) const;

 private:
  enum class Form : uint8_t { kNumbers, kTopScores, kClassScores, kString, kJson };

  struct Output {
    std::string name;
    Form form = Form::kNumbers;
    DType dtype = DType::kFloat32;  // Of the numbers, in a cell.
    // Of a cell's array, and empty for one number. Absent if a field cannot state it.
    std::optional<Shape> shape;
  };

  Output Plan(const Port& output) const;
  absl::Status Append(const Output& output, const Tensor& tensor, RowCells& cells) const;

  std::vector<mindrecord::Field> columns_;
  int64_t top_k_;
  std::vector<Output> outputs_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_ROW_CELLS_H_
