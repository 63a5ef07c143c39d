#include "graph_engine/ops/work/work.h"

#include <algorithm>

namespace sluice {

Work Computing(std::string_view kernel, DType dtype, std::initializer_list<int64_t> factors) {
  constexpr int64_t kLimit = int64_t{1} << 60;
  int64_t count = 1;
  for (const int64_t factor : factors) {
    count = factor > 0 && count > kLimit / factor ? kLimit : count * factor;
  }
  return {kernel, count,
          dtype == DType::kFloat64 ? Work::Arithmetic::kFloat64 : Work::Arithmetic::kFloat32};
}

int64_t BytesOf(Tensors tensors) {
  int64_t bytes = 0;
  for (size_t i = 0; i < tensors.size(); ++i) bytes += tensors.has(i) ? tensors[i].byte_size() : 0;
  return bytes;
}

int64_t UnreadBytes(const Tensor& tensor, int64_t count) {
  return std::max<int64_t>(tensor.size() - count, 0) * SizeOf(tensor.dtype());
}

Work Reading(int64_t count, Tensors in, Tensors out) {
  return {.kernel = "copy", .bytes = BytesOf(in) + BytesOf(out) - UnreadBytes(in[0], count)};
}

}  // namespace sluice
