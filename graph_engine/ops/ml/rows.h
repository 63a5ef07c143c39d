// The input of a classical model: [rows, features], or [features] for one row.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ML_ROWS_H_
#define SLUICE_GRAPH_ENGINE_OPS_ML_ROWS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "graph_engine/ir/tensor_type.h"
#include "graph_engine/ops/shapes.h"
#include "runtime/base/status.h"
#include "runtime/tensor/tensor.h"

namespace sluice::ml {

inline int64_t RowCount(const Tensor& x) { return x.rank() == 1 ? 1 : x.dim(0); }

// Fails unless `x` can be rows of that many features.
inline absl::StatusOr<Dim> CountRows(const TensorType& x, const Dim& features = Dim::Unknown()) {
  SLUICE_RETURN_IF_ERROR(CheckRank("X", x, 1, 2));
  if (ProvablyDifferent(x.dim(-1), features)) {
    return InvalidArgument("X: expected ", features, " features, found ", x.ToString());
  }
  return x.rank() == 1 ? 1 : x.dim(0);
}

}  // namespace sluice::ml

#endif  // SLUICE_GRAPH_ENGINE_OPS_ML_ROWS_H_
