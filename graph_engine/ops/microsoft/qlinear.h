// Operators on 8-bit integers that give what DequantizeLinear, a float operator and QuantizeLinear
// would. Among the inputs, each tensor is followed by its scale, and each scale by a zero point.
#ifndef SLUICE_GRAPH_ENGINE_OPS_MICROSOFT_QLINEAR_H_
#define SLUICE_GRAPH_ENGINE_OPS_MICROSOFT_QLINEAR_H_

#include <cstddef>
#include <initializer_list>
#include <string_view>

#include "graph_engine/ops/operator.h"
#include "graph_engine/ops/quantized/parameters.h"

namespace sluice {

inline constexpr std::string_view kUnaryQLinear =
    "int8|uint8, float32, int8|uint8?, float32?, int8|uint8? -> int8|uint8";

// Each of these inputs must be one number, as must any zero point after it.
absl::Status CheckScalesAt(InputTypes in, std::initializer_list<size_t> scales);

inline kernels::Quantization ParametersAt(const RunContext& c, size_t scale) {
  return Parameters{scale, scale + 1}.Read(c.in, c.out[0].dtype());
}

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_MICROSOFT_QLINEAR_H_
