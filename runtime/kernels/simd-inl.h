// What the vector kernels share: loops over arrays, and exp, erf and tanh. Highway includes this
// once for each instruction set.
#if defined(SLUICE_RUNTIME_KERNELS_SIMD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_KERNELS_SIMD_INL_H_
#undef SLUICE_RUNTIME_KERNELS_SIMD_INL_H_
#else
#define SLUICE_RUNTIME_KERNELS_SIMD_INL_H_
#endif

#include <cstddef>
#include <cstdint>

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kFloats;
using Vector = hn::Vec<hn::ScalableTag<float>>;
inline constexpr int64_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Vector Splat(float value) { return hn::Set(kFloats, value); }

// The two ways to reach a vector in an array. A kernel is written once over both, so that its tail
// has the arithmetic of its body.
struct Whole {
  HWY_INLINE Vector Load(const float* from) const { return hn::LoadU(kFloats, from); }
  HWY_INLINE void Store(Vector v, float* to) const { hn::StoreU(v, kFloats, to); }
  // `v`, with the lanes beyond the array taken from `filler`.
  HWY_INLINE Vector Fill(Vector v, Vector /*filler*/) const { return v; }
};

struct Partial {
  int64_t lanes;

  HWY_INLINE Vector Load(const float* from) const { return hn::LoadN(kFloats, from, lanes); }
  HWY_INLINE void Store(Vector v, float* to) const { hn::StoreN(v, kFloats, to, lanes); }
  HWY_INLINE Vector Fill(Vector v, Vector filler) const {
    return hn::IfThenElse(hn::FirstN(kFloats, lanes), v, filler);
  }
};

// Calls `body(offset, access)` for each vector of an array, where `access` is Whole or Partial.
template <typename Body>
HWY_INLINE void ForEachVector(int64_t count, const Body& body) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) [[clang::always_inline]]
    body(i, Whole{});
  if (i < count) [[clang::always_inline]]
    body(i, Partial{count - i});
}

// Keeps NaN, which hn::Clamp need not.
HWY_INLINE Vector Clamp(Vector x, Vector low, Vector high) {
  x = hn::IfThenElse(hn::Lt(x, low), low, x);
  return hn::IfThenElse(hn::Gt(x, high), high, x);
}

// The coefficients run from the constant term up.
template <size_t kCount>
HWY_INLINE Vector Polynomial(Vector x, const float (&coefficients)[kCount]) {
  Vector sum = Splat(coefficients[kCount - 1]);
  HWY_UNROLL(8)
  for (size_t i = kCount - 1; i > 0; --i) sum = hn::MulAdd(sum, x, Splat(coefficients[i - 1]));
  return sum;
}

inline constexpr float kLog2E = 1.442695041F;

// e^x = 2^n * e^r with |r| <= ln(2)/2. This is e^r, whose Taylor series to r^7 is within 6e-9.
HWY_INLINE Vector ExpOfRest(Vector x, Vector n) {
  // ln(2) is split so that the first product is exact.
  Vector r = hn::NegMulAdd(n, Splat(0.693359375F), x);
  r = hn::NegMulAdd(n, Splat(-2.121944401e-4F), r);
  return Polynomial(r, {1, 1, 1.F / 2, 1.F / 6, 1.F / 24, 1.F / 120, 1.F / 720, 1.F / 5040});
}

HWY_INLINE Vector Exp(Vector x) {
  const hn::RebindToSigned<hn::ScalableTag<float>> integers;
  x = Clamp(x, Splat(-104), Splat(89));  // Past these, the result is zero or infinite.
  const auto exponent = hn::NearestInt(hn::Mul(x, Splat(kLog2E)));
  const Vector series = ExpOfRest(x, hn::ConvertTo(kFloats, exponent));
  // 2^n may not be a normal number, but each half of it is.
  const auto power = [&](auto e) HWY_ATTR {
    return hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::Add(e, hn::Set(integers, 127))));
  };
  const auto half = hn::ShiftRight<1>(exponent);
  return hn::Mul(hn::Mul(series, power(half)), power(hn::Sub(exponent, half)));
}

// Adding this rounds to a whole number n, and leaves the exponent of 2^n in the low bits.
inline constexpr float kExponentShift = 0x1.8p23F + 127;

// 2^n from such a sum, or zero for n = -127.
HWY_INLINE Vector PowerOfTwo(Vector shifted) {
  return hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(hn::ScalableTag<uint32_t>(), shifted)));
}

// Exp for x <= 0 in half the instructions. Below 2^-126 it gives zero.
HWY_INLINE Vector ExpOfNegative(Vector x) {
  x = hn::IfThenElse(hn::Lt(x, Splat(-88)), Splat(-88), x);
  const Vector shifted = hn::MulAdd(x, Splat(kLog2E), Splat(kExponentShift));
  return hn::Mul(ExpOfRest(x, hn::Sub(shifted, Splat(kExponentShift))), PowerOfTwo(shifted));
}

// x * P(x^2) / Q(x^2) up to `limit`, beyond which the function rounds to 1 or -1.
template <size_t kCount>
HWY_INLINE Vector SaturatingRational(Vector x, float limit, const float (&p)[kCount],
                                     const float (&q)[kCount]) {
  const Vector square = hn::Mul(x, x);
  const Vector ratio = hn::Div(hn::Mul(x, Polynomial(square, p)), Polynomial(square, q));
  const auto saturated =
      hn::Or(hn::Ge(square, Splat(limit * limit)), hn::Gt(hn::Abs(ratio), Splat(1)));
  return hn::IfThenElse(saturated, hn::CopySignToAbs(Splat(1), x), ratio);
}

// Both are minimax fits (Lawson's iteration) with a relative error of 2e-8 before rounding.
HWY_INLINE Vector Erf(Vector x) {
  return SaturatingRational(
      x, 3.92F,
      {1.128379146F, 1.904069618e-1F, 5.274879325e-2F, 3.765639430e-3F, 2.848834405e-4F,
       2.050086210e-6F},
      {1, 5.020765171e-1F, 1.141093206e-1F, 1.496926146e-2F, 1.162541350e-3F, 3.809174137e-5F});
}

HWY_INLINE Vector Tanh(Vector x) {
  return SaturatingRational(
      x, 9.02F, {1, 1.337971957e-1F, 3.494036439e-3F, 2.058351008e-5F, 1.331910778e-8F},
      {1, 4.671303481e-1F, 2.587108049e-2F, 3.283095823e-4F, 7.762034984e-7F});
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_KERNELS_SIMD_INL_H_
