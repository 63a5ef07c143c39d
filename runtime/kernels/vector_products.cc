#include "runtime/kernels/vector_products.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/vector_products.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "runtime/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

void DotWithEachRow(const float* x, StridedMatrix matrix, float* out) {
  for (int64_t row = 0; row < matrix.rows; ++row) {
    const float* from = matrix.data + row * matrix.row_stride;
    Vector sum = Splat(0);
    ForEachVector(matrix.columns, [&](int64_t i, auto access) {
      sum = hn::MulAdd(access.Load(x + i), access.Load(from + i), sum);
    });
    out[row] = hn::ReduceSum(kFloats, sum);
  }
}

template <int kVectors, typename Access>
HWY_INLINE void CombineColumns(const float* x, const StridedMatrix& matrix, int64_t column,
                               float* out, Access access) {
  Vector sums[kVectors];
  for (Vector& sum : sums) sum = Splat(0);
  for (int64_t row = 0; row < matrix.rows; ++row) {
    const float* from = matrix.data + row * matrix.row_stride + column;
    HWY_UNROLL(kVectors)
    for (int v = 0; v < kVectors; ++v) {
      sums[v] = hn::MulAdd(Splat(x[row]), access.Load(from + v * kLanes), sums[v]);
    }
  }
  for (int v = 0; v < kVectors; ++v) access.Store(sums[v], out + column + v * kLanes);
}

void CombineAllRows(const float* x, StridedMatrix matrix, float* out) {
  constexpr int kVectors = 4;
  int64_t column = 0;
  for (; column + kVectors * kLanes <= matrix.columns; column += kVectors * kLanes) {
    CombineColumns<kVectors>(x, matrix, column, out, Whole());
  }
  ForEachVector(matrix.columns - column, [&](int64_t i, auto access) {
    CombineColumns<1>(x, matrix, column + i, out, access);
  });
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::kernels {

HWY_EXPORT(DotWithEachRow);
HWY_EXPORT(CombineAllRows);

void DotWithRows(const float* x, const StridedMatrix& matrix, float* out) {
  HWY_DYNAMIC_DISPATCH(DotWithEachRow)(x, matrix, out);
}

void CombineRows(const float* x, const StridedMatrix& matrix, float* out) {
  HWY_DYNAMIC_DISPATCH(CombineAllRows)(x, matrix, out);
}

}  // namespace sluice::kernels
#endif  // HWY_ONCE
