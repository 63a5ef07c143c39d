// What the operators that take positions as an input share. A negative one counts from the end.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ARRAY_INDICES_H_
#define SLUICE_GRAPH_ENGINE_OPS_ARRAY_INDICES_H_

#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "graph_engine/ir/tensor_type.h"
#include "graph_engine/ops/shapes.h"
#include "runtime/kernels/loop_nest.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

inline bool IsValidIndex(int64_t index, int64_t size) { return index >= -size && index < size; }

// Element `i` of an int32 or int64 tensor. Unlike Tensor::At, it is fast enough for a loop.
inline int64_t IndexAt(const Tensor& indices, int64_t i) {
  return indices.dtype() == DType::kInt32 ? indices.data<int32_t>()[i] : indices.data<int64_t>()[i];
}

// The elements of `indices` are positions along axes of these sizes, each in turn.
absl::Status CheckIndices(const Tensor& indices, std::span<const int64_t> sizes);

// Run is not called for an empty output, so Infer makes that check if it has what it takes.
absl::Status CheckIndicesIfEmpty(const TensorType& out, const TensorType& indices,
                                 std::span<const Dim> sizes);

// Sets `out` to the slices of `data` at `indices`, which are valid.
void GatherSlices(const Tensor& data, const AxisSplit& split, const Tensor& indices,
                  const Tensor& out, ThreadPool& pool);

// For GatherElements and ScatterElements, where each index stands for one element of the data: the
// one at the index's own place, but for `axis`. This checks the shapes and resolves the axis.
absl::StatusOr<int64_t> CheckElementIndices(const TensorType& data, const TensorType& indices,
                                            int64_t axis);

// Calls `visit(position in indices, position in data)`. The indices are valid.
template <typename Visit>
void ForEachIndexedElement(const Tensor& data, const Tensor& indices, int64_t axis,
                           ThreadPool& pool, const Visit& visit) {
  Shape strides = kernels::DenseStrides(data.shape());
  const int64_t stride = std::exchange(strides[axis], 0);
  const int64_t size = data.dim(axis);
  const kernels::LoopNest<2> nest(indices.shape(),
                                  {kernels::DenseStrides(indices.shape()), strides});
  const int64_t step = nest.inner_steps()[1];
  nest.ForEachRun(pool, [&](auto offsets, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      const int64_t index = FromFront(IndexAt(indices, offsets[0] + i), size);
      visit(offsets[0] + i, offsets[1] + i * step + index * stride);
    }
  });
}

// For GatherND and ScatterND, where the last axis of the indices holds a place in as many axes of
// the data. These are the dimensions of all the slices so chosen, if their number is known.
absl::StatusOr<std::optional<Dims>> IndexedSliceDims(const TensorType& data,
                                                     const TensorType& indices, int64_t batch_rank);

// The number, in row-major order, of the slice at place `place` in axes of these sizes.
int64_t SliceNumber(const Tensor& indices, int64_t place, std::span<const int64_t> sizes);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_ARRAY_INDICES_H_
