// Evaluating an equation of Einsum. The operands are multiplied from left to right, two at a time,
// and each such step is a batch of matrix products.
#ifndef SLUICE_GRAPH_ENGINE_OPS_MATH_CONTRACTION_H_
#define SLUICE_GRAPH_ENGINE_OPS_MATH_CONTRACTION_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "graph_engine/ops/math/equation.h"
#include "graph_engine/ops/operator.h"

namespace sluice {

// The shapes must fit the equation.
absl::StatusOr<int64_t> ContractionScratchBytes(const Equation& equation, Tensors in, int threads);
Work ContractionWork(const Equation& equation, Tensors in);
absl::Status Contract(const Equation& equation, const RunContext& c);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_MATH_CONTRACTION_H_
