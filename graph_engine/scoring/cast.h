// Giving a user's numbers the element type that a model takes.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_CAST_H_
#define SLUICE_GRAPH_ENGINE_SCORING_CAST_H_

#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

// A float is rounded to a float of 16 bits or more, within its range. Any other change of a value
// is an error. A plain type is made only from int32, int64, float32 or float64.
absl::StatusOr<Tensor> CastWithoutLoss(const Tensor& tensor, DType dtype);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_CAST_H_
