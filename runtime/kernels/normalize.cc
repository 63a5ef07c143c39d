#include "runtime/kernels/normalize.h"

#include <algorithm>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/normalize.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "runtime/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// `element(offset, access)` gives the row's vectors. A NaN may be passed over; it reaches the sum.
template <typename Element>
HWY_INLINE Vector RowMaximum(int64_t count, const Element& element) {
  Vector maximum = Splat(-kInfinity);
  ForEachVector(count, [&](int64_t i, auto access) {
    maximum = hn::Max(maximum, access.Fill(element(i, access), maximum));
  });
  return hn::MaxOfLanes(kFloats, maximum);
}

template <typename Element>
HWY_INLINE float RowSum(int64_t count, const Element& element) {
  Vector sum = Splat(0);
  ForEachVector(count, [&](int64_t i, auto access) {
    sum = hn::Add(sum, access.Fill(element(i, access), Splat(0)));
  });
  return hn::ReduceSum(kFloats, sum);
}

// Returns the sum of the exponentials.
HWY_INLINE float FinishSoftmax(const float* in, Vector maximum, float* out, int64_t count) {
  const float sum = RowSum(count, [=](int64_t i, auto access) {
    const Vector power = ExpOfNegative(hn::Sub(access.Load(in + i), maximum));
    access.Store(power, out + i);
    return power;
  });
  const Vector factor = Splat(1 / sum);
  ForEachVector(count, [=](int64_t i, auto access) {
    access.Store(hn::Mul(access.Load(out + i), factor), out + i);
  });
  return sum;
}

void SoftmaxRow(const float* in, float* out, int64_t count) {
  const auto load = [=](int64_t i, auto access) { return access.Load(in + i); };
  FinishSoftmax(in, RowMaximum(count, load), out, count);
}

void LogSoftmaxRow(const float* in, float* out, int64_t count) {
  const Vector maximum =
      RowMaximum(count, [=](int64_t i, auto access) { return access.Load(in + i); });
  const auto shifted = [=](int64_t i, auto access) {
    return hn::Sub(access.Load(in + i), maximum);
  };
  const float sum =
      RowSum(count, [=](int64_t i, auto access) { return ExpOfNegative(shifted(i, access)); });
  const Vector logarithm = Splat(std::log(sum));
  ForEachVector(count, [=](int64_t i, auto access) {
    access.Store(hn::Sub(shifted(i, access), logarithm), out + i);
  });
}

void MaskedSoftmaxRow(float* row, int64_t count, float scale, const float* mask, int64_t mask_step,
                      bool zero_nan) {
  const Vector maximum = RowMaximum(count, [=](int64_t i, auto access) {
    const Vector offset = mask_step == 0 ? Splat(*mask) : access.Load(mask + i);
    const Vector score = hn::MulAdd(access.Load(row + i), Splat(scale), offset);
    access.Store(score, row + i);
    return score;
  });
  if (std::isnan(FinishSoftmax(row, maximum, row, count)) && zero_nan) std::fill_n(row, count, 0);
}

// The variance takes a second pass, since E[x^2] - E[x]^2 cancels when the mean is large.
RowStatistics LayerNormRow(const float* in, const float* scale, const float* bias, float epsilon,
                           float* out, int64_t count) {
  const float mean =
      RowSum(count, [=](int64_t i, auto access) { return access.Load(in + i); }) / count;
  const auto centred = [=](int64_t i, auto access) {
    return hn::Sub(access.Load(in + i), Splat(mean));
  };
  const float squares = RowSum(count, [=](int64_t i, auto access) {
    const Vector x = centred(i, access);
    return hn::Mul(x, x);
  });
  const float inverse_deviation = 1 / std::sqrt(squares / count + epsilon);
  ForEachVector(count, [=](int64_t i, auto access) {
    access.Store(hn::MulAdd(hn::Mul(centred(i, access), Splat(inverse_deviation)),
                            scale ? access.Load(scale + i) : Splat(1),
                            bias ? access.Load(bias + i) : Splat(0)),
                 out + i);
  });
  return {mean, inverse_deviation};
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::kernels {

HWY_EXPORT(SoftmaxRow);
HWY_EXPORT(LogSoftmaxRow);
HWY_EXPORT(MaskedSoftmaxRow);
HWY_EXPORT(LayerNormRow);

void Softmax(const float* in, float* out, int64_t count) {
  HWY_DYNAMIC_DISPATCH(SoftmaxRow)(in, out, count);
}

void LogSoftmax(const float* in, float* out, int64_t count) {
  HWY_DYNAMIC_DISPATCH(LogSoftmaxRow)(in, out, count);
}

void MaskedSoftmax(float* row, int64_t count, float scale, const float* mask, int64_t mask_step,
                   bool zero_nan) {
  HWY_DYNAMIC_DISPATCH(MaskedSoftmaxRow)(row, count, scale, mask, mask_step, zero_nan);
}

RowStatistics LayerNorm(const float* in, const float* scale, const float* bias, float epsilon,
                        float* out, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(LayerNormRow)(in, scale, bias, epsilon, out, count);
}

}  // namespace sluice::kernels
#endif  // HWY_ONCE
