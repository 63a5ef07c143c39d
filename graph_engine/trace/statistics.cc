#include "graph_engine/trace/statistics.h"

#include <algorithm>
#include <array>

#include "runtime/tensor/convert.h"

namespace sluice {

Statistics Statistics::Of(const Tensor& tensor) {
  Statistics statistics;
  statistics.Add(tensor);
  return statistics;
}

void Statistics::Add(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  const int64_t size = tensor.size();
  if (dtype == DType::kFloat32) return AddToTally(tensor.data<float>(), size, *this);
  if (IsIndirect(dtype)) {
    count += size;
    return;
  }
  std::array<double, 1024> wide;
  for (int64_t first = 0; first < size; first += std::ssize(wide)) {
    const int64_t part = std::min(std::ssize(wide), size - first);
    ConvertElements({dtype, {part}, tensor.bytes() + first * SizeOf(dtype)},
                    {DType::kFloat64, {part}, wide.data()}, {0, part});
    AddToTally(wide.data(), part, *this);
  }
}

}  // namespace sluice
