// The inputs of sluice.QuantizedLinear and sluice.QuantizedConv, which passes make.
#ifndef SLUICE_GRAPH_ENGINE_OPS_QUANTIZED_FUSED_H_
#define SLUICE_GRAPH_ENGINE_OPS_QUANTIZED_FUSED_H_

#include <cstddef>

#include "graph_engine/ops/quantized/parameters.h"

namespace sluice::fused {

// These four are as in sluice.Linear and sluice.Conv.
inline constexpr size_t kX = 0;
inline constexpr size_t kWeights = 1;
inline constexpr size_t kBias = 2;  // If it is int32, it is in the units of the integer product.
inline constexpr size_t kResidual = 3;

inline constexpr Parameters kOfX = {4, 5};
inline constexpr Parameters kOfWeights = {6, 7};
// Without these the result is float32.
inline constexpr Parameters kOfY = {8, 9};
// With these the residual is quantised, and so is the product before that is added.
inline constexpr Parameters kOfResidual = {10, 11};
inline constexpr Parameters kOfProduct = {12, 13};
inline constexpr size_t kInputs = 14;

}  // namespace sluice::fused

#endif  // SLUICE_GRAPH_ENGINE_OPS_QUANTIZED_FUSED_H_
