#include "runtime/kernels/activation.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/activation.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "runtime/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

// x / (1 + e^-y), or for a negative y, x e^y / (1 + e^y)
HWY_INLINE Vector TimesSigmoid(Vector x, Vector y) {
  const Vector power = ExpOfNegative(hn::Neg(hn::Abs(y)));
  return hn::Div(hn::IfThenElse(hn::Lt(y, Splat(0)), hn::Mul(x, power), x),
                 hn::Add(Splat(1), power));
}

// x * (1 + y) / 2
HWY_INLINE Vector Gate(Vector x, Vector y) {
  return hn::Mul(x, hn::MulAdd(y, Splat(0.5F), Splat(0.5F)));
}

HWY_INLINE Vector HardSigmoid(Vector x, Vector slope, Vector offset) {
  return Clamp(hn::MulAdd(x, slope, offset), Splat(0), Splat(1));
}

void ActivateRows(const Activation& activation, const float* in, float* out, int64_t count,
                  int64_t rows, int64_t stride) {
  const auto apply = [=](auto function) {
    for (int64_t start = 0, row = 0; row < rows; ++row, start += stride) {
      ForEachVector(count, [=](int64_t i, auto access) {
        access.Store(function(access.Load(in + start + i)), out + start + i);
      });
    }
  };
  const Vector alpha = Splat(activation.alpha);
  const Vector beta = Splat(activation.beta);
  using enum Activation::Kind;
  switch (activation.kind) {
    case kClamp:
      return apply([=](Vector x) { return Clamp(x, alpha, beta); });
    case kErf:
      return apply([](Vector x) { return Erf(x); });
    case kExp:
      return apply([](Vector x) { return Exp(x); });
    case kGelu:
      return apply([](Vector x) { return Gate(x, Erf(hn::Mul(x, Splat(0.7071067812F)))); });
    case kGeluTanh:  // The factors are sqrt(2/pi), and that times 0.044715.
      return apply([](Vector x) {
        return Gate(x, Tanh(hn::Mul(x, Polynomial(hn::Mul(x, x), {0.7978845608F, 0.0356774081F}))));
      });
    case kHardSigmoid:
      return apply([=](Vector x) { return HardSigmoid(x, alpha, beta); });
    case kHardSwish:
      return apply(
          [](Vector x) { return hn::Mul(x, HardSigmoid(x, Splat(1.F / 6), Splat(0.5F))); });
    case kLeakyRelu:
      return apply(
          [=](Vector x) { return hn::IfThenElse(hn::Lt(x, Splat(0)), hn::Mul(x, alpha), x); });
    case kSigmoid:
      return apply([](Vector x) { return TimesSigmoid(Splat(1), x); });
    case kSilu:
      return apply([](Vector x) { return TimesSigmoid(x, x); });
    case kTanh:
      return apply([](Vector x) { return Tanh(x); });
  }
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::kernels {

HWY_EXPORT(ActivateRows);

void Activate(const Activation& activation, const float* in, float* out, int64_t count,
              int64_t rows, int64_t stride) {
  HWY_DYNAMIC_DISPATCH(ActivateRows)(activation, in, out, count, rows, stride);
}

}  // namespace sluice::kernels
#endif  // HWY_ONCE
