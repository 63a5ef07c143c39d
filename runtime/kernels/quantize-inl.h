// Vectors of quantised numbers, one in each 32-bit lane. `access` is Whole or Partial.
#if defined(SLUICE_RUNTIME_KERNELS_QUANTIZE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_KERNELS_QUANTIZE_INL_H_
#undef SLUICE_RUNTIME_KERNELS_QUANTIZE_INL_H_
#else
#define SLUICE_RUNTIME_KERNELS_QUANTIZE_INL_H_
#endif

#include <cstdint>

#include "hwy/highway.h"
#include "runtime/kernels/quantize.h"
#include "runtime/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

inline constexpr hn::ScalableTag<int32_t> kIntegers;
inline constexpr hn::ScalableTag<uint32_t> kWords;
inline constexpr hn::Rebind<uint8_t, hn::ScalableTag<int32_t>> kBytes;
using Integers = hn::Vec<hn::ScalableTag<int32_t>>;

HWY_INLINE int64_t LanesOf(Whole /*access*/) { return kLanes; }
HWY_INLINE int64_t LanesOf(Partial access) { return access.lanes; }

template <typename Access>
HWY_INLINE Integers LoadBytes(const uint8_t* from, bool is_signed, Access access) {
  const Integers bytes = hn::PromoteTo(kIntegers, hn::LoadN(kBytes, from, LanesOf(access)));
  return is_signed ? hn::ShiftRight<24>(hn::ShiftLeft<24>(bytes)) : bytes;
}

template <typename Access>
HWY_INLINE Vector LoadScales(const Quantization& q, int64_t i, Access access) {
  return q.scales && q.scale_step ? access.Load(q.scales + i) : Splat(q.Scale(0));
}

template <typename Access>
HWY_INLINE Integers LoadZeroPoints(const Quantization& q, int64_t i, Access access) {
  return q.zero_points && q.zero_step ? LoadBytes(q.zero_points + i, q.is_signed(), access)
                                      : hn::Set(kIntegers, q.ZeroPoint(0));
}

// Keeps the low byte of each.
template <typename Access>
HWY_INLINE void StoreBytes(Integers x, uint8_t* to, Access access) {
  hn::StoreN(hn::TruncateTo(kBytes, hn::BitCast(kWords, x)), kBytes, to, LanesOf(access));
}

// Stores round(x) + zero_point, within `limits`.
template <typename Access>
HWY_INLINE void StoreRounded(Vector x, Integers zero_point, IntegerLimits limits, uint8_t* to,
                             Access access) {
  const Vector low = hn::ConvertTo(kFloats, hn::Sub(hn::Set(kIntegers, limits.lowest), zero_point));
  const Vector high = hn::Add(low, Splat(limits.highest - limits.lowest));
  const Vector clamped = hn::Min(hn::IfThenElse(hn::Gt(x, low), x, low), high);
  StoreBytes(hn::Add(hn::NearestInt(clamped), zero_point), to, access);
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_KERNELS_QUANTIZE_INL_H_
