// A tensor, or its difference from another, reduced to what fits on a screen. It reads a piece at a
// time, so the tensors may be larger than memory.
#ifndef SLUICE_DEBUGGER_CORE_TENSOR_VIEW_H_
#define SLUICE_DEBUGGER_CORE_TENSOR_VIEW_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "debugger/core/slice.h"
#include "debugger/core/tensor_data.h"

namespace sluice::debugger {

class TensorView {
 public:
  struct Summary {
    Statistics statistics;
    std::vector<int64_t> histogram;  // Equal bins, from the least finite element to the greatest.
    std::optional<int64_t> first_not_finite;
  };

  // Each cell stands for a block of elements by the one of greatest magnitude, or else a NaN, so
  // that no outlier is lost.
  struct HeatMap {
    int64_t rows = 0;
    int64_t columns = 0;
    std::vector<double> cells;
  };

  explicit TensorView(TensorData tensor) : tensor_(std::move(tensor)) {}
  // `tensor` minus `reference`. Equal infinities, and two NaNs, differ by zero.
  static absl::StatusOr<TensorView> Difference(TensorData tensor, TensorData reference);

  const Shape& shape() const { return tensor_.shape(); }

  // A flat tensor: of the tensor's own type, or of float64 for a difference.
  absl::StatusOr<Tensor> Gather(std::span<const int64_t> places) const;
  absl::StatusOr<Summary> Summarize(int bins) const;
  absl::StatusOr<HeatMap> Map(const Plane& plane, int64_t most_rows, int64_t most_columns) const;

 private:
  // The pieces are of float64.
  absl::Status ForEachPiece(absl::FunctionRef<void(Range, const Tensor&)> visit) const;

  TensorData tensor_;
  std::optional<TensorData> reference_;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_TENSOR_VIEW_H_
