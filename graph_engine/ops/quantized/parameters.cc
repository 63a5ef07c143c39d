#include "graph_engine/ops/quantized/parameters.h"

#include <algorithm>

#include "runtime/base/status.h"

namespace sluice {

absl::Status Parameters::Check(std::string_view what, InputTypes in, const Dim& count) const {
  for (const size_t input : {scale, zero_point}) {
    if (!in.has(input) || !ProvablyDifferent(Product(*in[input].dims), 1)) continue;
    if (in[input].rank() == 1 && !ProvablyDifferent(in[input].dim(0), count)) continue;
    return InvalidArgument(input == scale ? "the scale of " : "the zero point of ", what,
                           ": expected one element",
                           count == 1 ? "" : absl::StrCat(" or shape [", count, "]"), ", found ",
                           in[input].ToString());
  }
  return absl::OkStatus();
}

kernels::Quantization Parameters::Read(Tensors in, DType dtype) const {
  kernels::Quantization result = {dtype};
  if (in.has(scale)) {
    result.scales = in[scale].data<float>();
    result.scale_step = in[scale].size() > 1;
  }
  if (in.has(zero_point)) {
    result.zero_points = in[zero_point].data<uint8_t>();
    result.zero_step = in[zero_point].size() > 1;
  }
  return result;
}

ParameterRun FindParameterRun(const AxisSplit& x, int64_t block_size, int64_t first) {
  const int64_t inner = first % x.inner;
  const int64_t position = first / x.inner % x.size;
  if (block_size == 0) {
    if (x.inner == 1) return {first, x.size - position, position, 1};
    return {first, x.inner - inner, position, 0};
  }
  const int64_t blocks = (x.size - 1) / block_size + 1;
  const int64_t block = first / x.inner / x.size * blocks + position / block_size;
  if (x.inner > 1) return {first, x.inner - inner, block * x.inner + inner, 1};
  return {first, std::min(block_size - position % block_size, x.size - position), block, 0};
}

}  // namespace sluice
