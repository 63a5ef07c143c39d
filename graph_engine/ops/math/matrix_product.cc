#include "graph_engine/ops/math/matrix_product.h"

#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/base/status.h"
#include "runtime/kernels/gemm.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

using kernels::PackedSize;

// Either way, `b` is read in the order in which it lies.
template <typename T>
void MultiplyRow(const T* a, const T* b, bool transposed, int64_t depth, std::span<T> out) {
  if (transposed) {
    for (T& result : out) {
      T sum = 0;
      for (int64_t k = 0; k < depth; ++k) sum = kPlus(sum, kTimes(a[k], *b++));
      result = sum;
    }
    return;
  }
  std::ranges::fill(out, T{0});
  for (int64_t k = 0; k < depth; ++k) {
    const T factor = a[k];
    for (T& result : out) result = kPlus(result, kTimes(factor, *b++));
  }
}

}  // namespace

absl::StatusOr<Dims> MatMulDims(const Dims& a, const Dims& b) {
  const auto refusal = [&](const auto&... reason) {
    return InvalidArgument("cannot multiply ", DimsToString(a), " by ", DimsToString(b), ": ",
                           reason...);
  };
  if (a.empty() || b.empty()) return refusal("expected at least 1 dimension in each");
  if (const Dim& depth = b[BatchDims<Dim>(b).size()]; ProvablyDifferent(a.back(), depth)) {
    return refusal("the inner sizes are ", a.back(), " and ", depth);
  }
  SLUICE_ASSIGN_OR_RETURN(Dims dims, BroadcastDims(BatchDims<Dim>(a), BatchDims<Dim>(b)));
  if (a.size() > 1) dims.push_back(a[a.size() - 2]);
  if (b.size() > 1) dims.push_back(b.back());
  return dims;
}

absl::StatusOr<Tensor> PackWeights(const kernels::StridedMatrix& matrix) {
  SLUICE_ASSIGN_OR_RETURN(
      Tensor packed, Tensor::Allocate(DType::kFloat32, {PackedSize(matrix.rows, matrix.columns)}));
  kernels::PackMatrix(matrix, packed.data<float>());
  return packed;
}

MatrixProduct::MatrixProduct(const Tensor& a, const Tensor& b, bool transposed)
    : a_(a),
      b_(b),
      transposed_(transposed),
      depth_(a.dim(-1)),
      columns_(b.rank() > 1 ? b.dim(transposed ? -2 : -1) : 1) {}

// A single right operand is packed once; otherwise each thread packs its own.
absl::StatusOr<int64_t> MatrixProduct::ScratchBytes(int threads) const {
  if (!uses_gemm() || a_.size() == 0 || b_.size() == 0) return 0;
  const bool single = NumElements(BatchDims<int64_t>(b_.shape())) == 1;
  return ByteSize(DType::kFloat32, Shape{single ? 1 : threads, PackedSize(depth_, columns_)});
}

Work MatrixProduct::WorkOf(const Tensor& out) const {
  return Computing(uses_gemm() ? GemmKernel(false) : "plain", a_.dtype(), {2, out.size(), depth_});
}

void MatrixProduct::Run(const Tensor& out, std::byte* scratch, ThreadPool& pool) const {
  auto* packed = reinterpret_cast<float*>(scratch);
  const auto a_batch = BatchDims<int64_t>(a_.shape());
  const auto b_batch = BatchDims<int64_t>(b_.shape());
  if (depth_ == 0) {
    std::fill_n(out.bytes(), out.byte_size(), std::byte{0});
    return;
  }
  if (NumElements(b_batch) == 1) {
    return MultiplyRows(0, out.size() / columns_, 0, out.bytes(), packed, pool);
  }

  const int64_t rows = a_.rank() > 1 ? a_.dim(-2) : 1;
  const size_t rank = std::max(a_batch.size(), b_batch.size());
  const auto batch = std::span(out.shape()).first(rank);
  const kernels::LoopNest<2> nest(
      batch, {kernels::BroadcastStrides(a_batch, rank), kernels::BroadcastStrides(b_batch, rank)});
  ForEachProduct(NumElements(batch), pool, [&](int64_t i, int thread, ThreadPool& inner_pool) {
    const auto [a_matrix, b_matrix] = nest.Locate(i);
    const int64_t own = uses_gemm() ? thread * PackedSize(depth_, columns_) : 0;
    MultiplyRows(a_matrix * rows, rows, b_matrix,
                 out.bytes() + i * rows * columns_ * SizeOf(out.dtype()), packed + own, inner_pool);
  });
}

void MatrixProduct::MultiplyRows(int64_t first_row, int64_t rows, int64_t matrix, std::byte* out,
                                 float* scratch, ThreadPool& pool) const {
  const int64_t a_offset = first_row * depth_;
  const int64_t b_offset = matrix * depth_ * columns_;
  if (uses_gemm()) {
    const kernels::StridedMatrix b = {b_.data<float>() + b_offset, depth_, columns_,
                                      transposed_ ? 1 : columns_, transposed_ ? depth_ : 1};
    return kernels::Gemm(
        {kernels::RowSource::Matrix(a_.data<float>() + a_offset, rows, depth_, depth_),
         kernels::PackMatrix(b, scratch), reinterpret_cast<float*>(out), columns_},
        pool);
  }
  pool.ForRanges(rows, depth_ * columns_, [&](Range range, int /*thread*/) {
    VisitDType(a_.dtype(), [&]<typename T>() {
      for (int64_t row = range.begin; row < range.end; ++row) {
        MultiplyRow(a_.data<T>() + a_offset + row * depth_, b_.data<T>() + b_offset, transposed_,
                    depth_, std::span(reinterpret_cast<T*>(out) + row * columns_, columns_));
      }
    });
  });
}

}  // namespace sluice
