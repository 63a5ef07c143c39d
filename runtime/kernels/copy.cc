#include "runtime/kernels/copy.h"

#include <algorithm>

#include "hwy/highway.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice::kernels {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Four lanes are in every CPU's baseline, and memory bounds a transpose, so there is no dispatch.
HWY_ATTR void Transpose4x4(const float* in, int64_t in_stride, float* out, int64_t out_stride) {
  const hn::Full128<float> d;
  const auto row = [&](int i) { return hn::LoadU(d, in + i * in_stride); };
  const auto low01 = hn::InterleaveLower(d, row(0), row(1));
  const auto low23 = hn::InterleaveLower(d, row(2), row(3));
  const auto high01 = hn::InterleaveUpper(d, row(0), row(1));
  const auto high23 = hn::InterleaveUpper(d, row(2), row(3));
  hn::StoreU(hn::ConcatLowerLower(d, low23, low01), d, out);
  hn::StoreU(hn::ConcatUpperUpper(d, low23, low01), d, out + out_stride);
  hn::StoreU(hn::ConcatLowerLower(d, high23, high01), d, out + 2 * out_stride);
  hn::StoreU(hn::ConcatUpperUpper(d, high23, high01), d, out + 3 * out_stride);
}

// Three planes of colour into pixels, which is how most image models begin.
HWY_ATTR void Interleave3(const float* in, int64_t in_stride, float* out) {
  const hn::Full128<float> d;
  const auto row = [&](int i) { return hn::LoadU(d, in + i * in_stride); };
  hn::StoreInterleaved3(row(0), row(1), row(2), d, out);
}

// The last two axes of `nest` are contiguous in the output and the input respectively.
void TransposeMatrices(const LoopNest<2>& nest, const float* in, float* out, ThreadPool& pool) {
  const size_t rank = nest.dims().size();
  const int64_t columns = nest.dims()[rank - 2];
  const int64_t rows = nest.dims()[rank - 1];
  // A cache line of the input, or several if there are few rows to share the cost of finding it.
  const int64_t strip = 16 * CeilDiv(64, rows);
  const int64_t strips = CeilDiv(columns, strip);
  const int64_t matrices = NumElements(nest.dims()) / (rows * columns);
  pool.ForRanges(matrices * strips, strip * rows, [&](Range range, int /*thread*/) {
    for (int64_t i = range.begin; i < range.end; ++i) {
      const int64_t column = i % strips * strip;
      const auto [from, to] = nest.Locate((i / strips * columns + column) * rows);
      Transpose(in + from, nest.inner_steps()[0], out + to, nest.steps(rank - 2)[1], rows,
                std::min(strip, columns - column));
    }
  });
}

template <typename T>
void CopyRuns(const LoopNest<2>& nest, const T* in, T* out, ThreadPool& pool) {
  const auto [in_step, out_step] = nest.inner_steps();
  nest.ForEachRun(pool, [=](LoopNest<2>::Offsets offsets, int64_t count) {
    const T* from = in + offsets[0];
    T* to = out + offsets[1];
    if (in_step == 1 && out_step == 1) {
      std::copy_n(from, count, to);
    } else {
      for (int64_t i = 0; i < count; ++i) to[i * out_step] = from[i * in_step];
    }
  });
}

}  // namespace

void Transpose(const float* in, int64_t in_stride, float* out, int64_t out_stride, int64_t rows,
               int64_t columns) {
  int64_t whole_rows = rows / 4 * 4;
  const int64_t whole_columns = columns / 4 * 4;
  for (int64_t row = 0; row < whole_rows; row += 4) {
    for (int64_t column = 0; column < whole_columns; column += 4) {
      Transpose4x4(in + row * in_stride + column, in_stride, out + column * out_stride + row,
                   out_stride);
    }
  }
  if (rows == 3 && out_stride == 3) {
    for (int64_t i = 0; i < whole_columns; i += 4) Interleave3(in + i, in_stride, out + 3 * i);
    whole_rows = 3;
  }
  for (int64_t row = whole_columns < columns ? 0 : whole_rows; row < rows; ++row) {
    for (int64_t column = row < whole_rows ? whole_columns : 0; column < columns; ++column) {
      out[column * out_stride + row] = in[row * in_stride + column];
    }
  }
}

void CopyStrided(DType dtype, std::span<const int64_t> dims, const std::byte* in,
                 const Shape& in_strides, std::byte* out, const Shape& out_strides,
                 ThreadPool& pool) {
  if (NumElements(dims) == 0) return;
  const LoopNest<2> nest(dims, {in_strides, out_strides});
  const size_t rank = nest.dims().size();
  if (dtype == DType::kFloat32 && rank >= 2 && nest.steps(rank - 2)[0] == 1 &&
      nest.inner_steps()[1] == 1 && nest.inner_steps()[0] > 1) {
    return TransposeMatrices(nest, reinterpret_cast<const float*>(in),
                             reinterpret_cast<float*>(out), pool);
  }
  VisitOpaque(dtype, [&]<typename T>() {
    CopyRuns(nest, reinterpret_cast<const T*>(in), reinterpret_cast<T*>(out), pool);
  });
}

}  // namespace sluice::kernels
