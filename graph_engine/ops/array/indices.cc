#include "graph_engine/ops/array/indices.h"

#include <algorithm>

#include "runtime/base/status.h"

namespace sluice {

absl::Status CheckIndices(const Tensor& indices, std::span<const int64_t> sizes) {
  const int64_t count = indices.size();
  for (int64_t i = 0; i < count;) {
    for (const int64_t size : sizes) {
      const auto index = IndexAt(indices, i++);
      if (IsValidIndex(index, size)) continue;
      return InvalidArgument("expected an index from ", -size, " to ", size - 1, ", found ", index);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckIndicesIfEmpty(const TensorType& out, const TensorType& indices,
                                 std::span<const Dim> sizes) {
  if (std::ranges::count(*out.dims, Dim(0)) == 0 || !indices.value.has_data())
    return absl::OkStatus();
  const std::optional<Shape> known =
      TensorType{.dims = Dims(sizes.begin(), sizes.end())}.StaticShape();
  return known ? CheckIndices(indices.value, *known) : absl::OkStatus();
}

void GatherSlices(const Tensor& data, const AxisSplit& split, const Tensor& indices,
                  const Tensor& out, ThreadPool& pool) {
  if (out.size() == 0) return;
  const int64_t count = indices.size();
  const int64_t bytes = split.inner * SizeOf(data.dtype());
  pool.ForRanges(split.outer * count, split.inner, [&](Range range, int /*thread*/) {
    for (int64_t i = range.begin; i < range.end; ++i) {
      const int64_t from =
          i / count * split.size + FromFront(IndexAt(indices, i % count), split.size);
      std::copy_n(data.bytes() + from * bytes, bytes, out.bytes() + i * bytes);
    }
  });
}

absl::StatusOr<int64_t> CheckElementIndices(const TensorType& data, const TensorType& indices,
                                            int64_t axis) {
  SLUICE_ASSIGN_OR_RETURN(const int64_t resolved, ResolveAxis(axis, data.rank()));
  SLUICE_RETURN_IF_ERROR(CheckRank("indices", indices, data.rank(), data.rank()));
  for (int64_t i = 0; i < data.rank(); ++i) {
    if (i != resolved && (indices.dim(i) - data.dim(i) - 1).IsProvablyNonNegative()) {
      return InvalidArgument("indices: expected at most ", data.dim(i), " along axis ", i,
                             ", found ", indices.ToString());
    }
  }
  return resolved;
}

absl::StatusOr<std::optional<Dims>> IndexedSliceDims(const TensorType& data,
                                                     const TensorType& indices,
                                                     int64_t batch_rank) {
  SLUICE_RETURN_IF_ERROR(CheckRank("data", data, batch_rank, INT64_MAX));
  SLUICE_RETURN_IF_ERROR(CheckRank("indices", indices, batch_rank + 1, INT64_MAX));
  Dims dims = *indices.dims;
  std::copy_n(data.dims->begin(), batch_rank, dims.begin());
  SLUICE_RETURN_IF_ERROR(CheckDims("indices", indices, dims));
  if (!dims.back().is_constant()) return std::nullopt;
  const int64_t depth = dims.back().value();
  if (depth > data.rank() - batch_rank) {
    return InvalidArgument("indices: expected a last dimension of at most ",
                           data.rank() - batch_rank, ", found ", indices.ToString());
  }
  dims.pop_back();
  dims.insert(dims.end(), data.dims->begin() + batch_rank + depth, data.dims->end());
  return dims;
}

int64_t SliceNumber(const Tensor& indices, int64_t place, std::span<const int64_t> sizes) {
  int64_t number = 0;
  int64_t next = place * std::ssize(sizes);
  for (const int64_t size : sizes) {
    number = number * size + FromFront(IndexAt(indices, next++), size);
  }
  return number;
}

}  // namespace sluice
