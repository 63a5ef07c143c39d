// The scales and zero points among a node's inputs.
#ifndef SLUICE_GRAPH_ENGINE_OPS_QUANTIZED_PARAMETERS_H_
#define SLUICE_GRAPH_ENGINE_OPS_QUANTIZED_PARAMETERS_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "graph_engine/ops/operator.h"
#include "graph_engine/ops/shapes.h"
#include "runtime/kernels/quantize.h"

namespace sluice {

// The position of an input that an operator does not have.
inline constexpr size_t kNoInput = SIZE_MAX;

// Where those of one tensor are. Either may be left out.
struct Parameters {
  size_t scale = kNoInput;
  size_t zero_point = kNoInput;

  // Each must have one element, or be a list of `count`. `what` names the tensor.
  absl::Status Check(std::string_view what, InputTypes in, const Dim& count = 1) const;

  // For integers of `dtype`. Only a parameter of several elements steps.
  kernels::Quantization Read(Tensors in, DType dtype) const;
};

// Elements from `first` on, whose parameters start at `parameter` and move by `step`.
struct ParameterRun {
  int64_t first, count, parameter, step;
};

// The longest one in a tensor with parameters for each position on an axis (a block size of 0), or
// with a tensor of them that has its shape but for one to each block along that axis.
ParameterRun FindParameterRun(const AxisSplit& x, int64_t block_size, int64_t first);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_QUANTIZED_PARAMETERS_H_
