#include "runtime/batching/layout.h"

#include <algorithm>
#include <span>

#include "runtime/base/status.h"

namespace sluice::batching {

absl::StatusOr<Tensor> Reorder(const Tensor& tensor, ChannelOrder from, ChannelOrder to) {
  if (from == to || tensor.rank() < 3 || IsIndirect(tensor.dtype())) return tensor;
  // Each item is a matrix to transpose, whose rows are counted by the axes before `split`.
  const int64_t split = from == ChannelOrder::kFirst ? 2 : tensor.rank() - 1;
  const int64_t rows = NumElements(std::span(tensor.shape()).subspan(1, split - 1));
  const int64_t columns = NumElements(std::span(tensor.shape()).subspan(split));
  Shape shape = tensor.shape();
  std::rotate(shape.begin() + 1, shape.begin() + split, shape.end());
  SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(tensor.dtype(), shape));
  VisitOpaque(tensor.dtype(), [&]<typename T>() {
    T* out = result.data<T>();
    for (int64_t item = 0; item < tensor.size(); item += rows * columns) {
      const T* in = tensor.data<T>() + item;
      for (int64_t column = 0; column < columns; ++column) {
        for (int64_t row = 0; row < rows; ++row) *out++ = in[row * columns + column];
      }
    }
  });
  return result;
}

}  // namespace sluice::batching
