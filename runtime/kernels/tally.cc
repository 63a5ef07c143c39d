#include "runtime/kernels/tally.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/tally.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "runtime/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

// Zero times anything is zero, but for an infinity or a NaN.
bool AllFiniteFloats(const float* values, int64_t count) {
  Vector bits = Splat(0);
  ForEachVector(count, [&](int64_t i, auto access) {
    bits = hn::Or(bits, hn::Mul(access.Load(values + i), Splat(0)));
  });
  return hn::AllFalse(kFloats, hn::IsNaN(bits));
}

// A block that is all finite, as nearly all are, takes vectors, and any other a plain loop.
void TallyFloats(const float* values, int64_t count, Tally& tally) {
  constexpr int64_t kBlock = 2048;
  const hn::ScalableTag<double> doubles;
  for (const float* end = values + count; values < end; values += count) {
    count = std::min(kBlock, end - values);
    if (!AllFiniteFloats(values, count)) {
      for (int64_t i = 0; i < count; ++i) {
        const double wide = values[i];
        AddToTally(&wide, 1, tally);
      }
      continue;
    }
    Vector low = Splat(values[0]), high = low;
    auto sum = hn::Zero(doubles), absolute_sum = sum;
    int64_t negatives = 0, positives = 0;
    ForEachVector(count, [&](int64_t i, auto access) {
      const Vector x = access.Load(values + i);  // Lanes beyond the array are zero.
      low = hn::Min(low, access.Fill(x, low));
      high = hn::Max(high, access.Fill(x, high));
      negatives += hn::CountTrue(kFloats, hn::Lt(x, Splat(0)));
      positives += hn::CountTrue(kFloats, hn::Gt(x, Splat(0)));
      const auto a = hn::PromoteLowerTo(doubles, x), b = hn::PromoteUpperTo(doubles, x);
      sum = hn::Add(sum, hn::Add(a, b));
      absolute_sum = hn::Add(absolute_sum, hn::Add(hn::Abs(a), hn::Abs(b)));
    });
    tally.count += count;
    tally.negatives += negatives;
    tally.positives += positives;
    tally.min = std::min<double>(tally.min, hn::ReduceMin(kFloats, low));
    tally.max = std::max<double>(tally.max, hn::ReduceMax(kFloats, high));
    tally.sum += hn::ReduceSum(doubles, sum);
    tally.absolute_sum += hn::ReduceSum(doubles, absolute_sum);
  }
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::kernels {

HWY_EXPORT(AllFiniteFloats);
HWY_EXPORT(TallyFloats);

bool AllFinite(const float* values, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(AllFiniteFloats)(values, count);
}

void AddToTally(const float* values, int64_t count, Tally& tally) {
  HWY_DYNAMIC_DISPATCH(TallyFloats)(values, count, tally);
}

void AddToTally(const double* values, int64_t count, Tally& tally) {
  tally.count += count;
  for (int64_t i = 0; i < count; ++i) {
    const double x = values[i];
    if (!std::isfinite(x)) {
      ++(std::isnan(x) ? tally.nans
         : x < 0       ? tally.negative_infinities
                       : tally.positive_infinities);
      continue;
    }
    tally.negatives += x < 0;
    tally.positives += x > 0;
    tally.min = std::min(tally.min, x);
    tally.max = std::max(tally.max, x);
    tally.sum += x;
    tally.absolute_sum += std::abs(x);
  }
}

}  // namespace sluice::kernels
#endif  // HWY_ONCE
