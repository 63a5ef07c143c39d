#include "runtime/kernels/rms_norm.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/rms_norm.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "runtime/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

float RmsNormRow(const float* in, const float* scale, float epsilon, float* out, int64_t count) {
  Vector squares = Splat(0);
  ForEachVector(count, [&](int64_t i, auto access) {
    const Vector x = access.Load(in + i);  // Lanes beyond the array are zero.
    squares = hn::MulAdd(x, x, squares);
  });
  const float factor = 1 / std::sqrt(hn::ReduceSum(kFloats, squares) / count + epsilon);
  ForEachVector(count, [=](int64_t i, auto access) {
    access.Store(hn::Mul(hn::Mul(access.Load(in + i), Splat(factor)), access.Load(scale + i)),
                 out + i);
  });
  return factor;
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::kernels {

HWY_EXPORT(RmsNormRow);

float RmsNorm(const float* in, const float* scale, float epsilon, float* out, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(RmsNormRow)(in, scale, epsilon, out, count);
}

}  // namespace sluice::kernels
#endif  // HWY_ONCE
