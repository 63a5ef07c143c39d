// What the operators that rescale by a mean and a deviation share.
#ifndef SLUICE_GRAPH_ENGINE_OPS_NN_STANDARDIZE_H_
#define SLUICE_GRAPH_ENGINE_OPS_NN_STANDARDIZE_H_

#include <cmath>
#include <cstdint>
#include <span>
#include <type_traits>

#include "graph_engine/ops/attribute_reader.h"
#include "runtime/kernels/normalize.h"

namespace sluice {

// Statistics are computed in float32 or in the input's own float64, whatever this type is.
inline DType ReadStashType(AttributeReader& attributes) {
  const DType dtype = attributes.ElementType("stash_type").value_or(DType::kFloat32);
  if (dtype > DType::kFloat64 && !IsHalf(dtype)) {
    attributes.Fail(
        InvalidArgument("stash_type: expected a float of 16 bits or more, found ", dtype));
  }
  return dtype;
}

struct Statistics {
  double mean;
  double inverse_deviation;
};

// kernels::LayerNorm, for either type.
template <typename T>
Statistics Standardize(const T* in, const T* scale, const T* bias, float epsilon, T* out,
                       int64_t count) {
  if constexpr (std::is_same_v<T, float>) {
    const auto [mean, factor] = kernels::LayerNorm(in, scale, bias, epsilon, out, count);
    return {mean, factor};
  } else {
    double sum = 0;
    for (const double x : std::span(in, count)) sum += x;
    const double mean = sum / count;
    double squares = 0;
    for (const double x : std::span(in, count)) squares += (x - mean) * (x - mean);
    const double factor = 1 / std::sqrt(squares / count + epsilon);
    for (int64_t i = 0; i < count; ++i) {
      out[i] = (in[i] - mean) * factor * (scale ? scale[i] : 1) + (bias ? bias[i] : 0);
    }
    return {mean, factor};
  }
}

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_NN_STANDARDIZE_H_
