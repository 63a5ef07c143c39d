#include "graph_engine/ops/control/outputs.h"

#include <algorithm>
#include <utility>

#include "graph_engine/ops/shapes.h"
#include "runtime/base/status.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {

absl::Status SetOutput(const RunContext& c, size_t index, const Tensor& tensor) {
  SLUICE_RETURN_IF_ERROR(c.services->AllocateOutput(index, tensor.shape()));
  std::copy_n(tensor.bytes(), tensor.byte_size(), c.out[index].bytes());
  if (IsIndirect(tensor.dtype())) c.store.Keep(tensor);
  return absl::OkStatus();
}

Stack::Stack(const TensorType& item) {
  Shape shape;
  for (const Dim& dim : item.dims.value_or(Dims())) {
    shape.push_back(dim.is_constant() ? dim.value() : 0);
  }
  type_ = Tensor(item.dtype, std::move(shape), nullptr);
}

// Makes room for `count` items, and gives zeros to those that were skipped.
absl::Status Stack::Grow(int64_t count) {
  SLUICE_ASSIGN_OR_RETURN(const int64_t bytes, ByteSize(type_.dtype(), Shape{count, type_.size()}));
  if (bytes > buffer_.size() || !buffer_.data()) {
    SLUICE_ASSIGN_OR_RETURN(Buffer larger, Buffer::Allocate(std::max(bytes, 2 * buffer_.size())));
    std::copy_n(buffer_.data(), filled_, larger.data());
    buffer_ = std::move(larger);
  }
  std::fill(buffer_.data() + filled_, buffer_.data() + count_ * type_.byte_size(), std::byte{0});
  filled_ = bytes;
  return absl::OkStatus();
}

absl::Status Stack::Push(const RunContext& c, const Tensor& item) {
  if (!std::exchange(has_item_, true)) type_ = Tensor(item.dtype(), item.shape(), nullptr);
  if (!SameType(item, type_)) {
    return InvalidArgument("a scan output: expected ", type_.TypeString(), " as before, found ",
                           item.TypeString());
  }
  SLUICE_RETURN_IF_ERROR(Grow(count_ + 1));
  std::copy_n(item.bytes(), item.byte_size(), buffer_.data() + count_++ * item.byte_size());
  if (IsIndirect(item.dtype())) c.store.Keep(item);
  return absl::OkStatus();
}

absl::Status Stack::Finish(const RunContext& c, size_t output, const Shape& lead, int64_t axis,
                           bool reverse) {
  SLUICE_RETURN_IF_ERROR(Grow(count_));
  Shape shape = type_.shape();
  shape.insert(shape.begin(), lead.begin(), lead.end());
  SLUICE_RETURN_IF_ERROR(ByteSize(type_.dtype(), shape).status());
  SLUICE_ASSIGN_OR_RETURN(axis, ResolveAxis(axis, shape.size()));
  Shape strides = kernels::DenseStrides(shape);
  const std::byte* first = buffer_.data();
  if (reverse && count_ > 0) {
    first += (count_ - 1) * type_.byte_size();
    strides[0] = -strides[0];
  }
  std::rotate(shape.begin(), shape.begin() + 1, shape.begin() + axis + 1);
  std::rotate(strides.begin(), strides.begin() + 1, strides.begin() + axis + 1);
  SLUICE_RETURN_IF_ERROR(c.services->AllocateOutput(output, shape));
  kernels::CopyStrided(type_.dtype(), shape, first, strides, c.out[output].bytes(),
                       kernels::DenseStrides(shape), c.pool);
  return absl::OkStatus();
}

}  // namespace sluice
