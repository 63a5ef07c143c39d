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

// x times the normal distribution's share below x, which takes no division. The share beyond |x| is
// 2^P(|x|), to within 2e-8, and P falls for ever. The second fit, of 2^r, is within 1e-7.
HWY_INLINE Vector Gelu(Vector x) {
  Vector log = Polynomial(hn::Abs(x),
                          {-1, -1.151106042F, -4.591982814e-1F, -5.253361355e-2F, 7.126865742e-3F,
                           -1.917039931e-4F, -1.612936528e-4F, 3.373777892e-5F, -2.33494597e-6F});
  log = hn::IfThenElse(hn::Lt(log, Splat(-127)), Splat(-127), log);
  const Vector shifted = hn::Add(log, Splat(kExponentShift));
  const Vector rest = hn::Sub(log, hn::Sub(shifted, Splat(kExponentShift)));
  const Vector tail = hn::Mul(PowerOfTwo(shifted),
                              Polynomial(rest, {1, 6.931469776e-1F, 2.4022242e-1F, 5.550733757e-2F,
                                                9.671517976e-3F, 1.326474226e-3F}));
  return hn::Mul(x, hn::IfThenElse(hn::Lt(x, Splat(0)), tail, hn::Sub(Splat(1), tail)));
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
      return apply([](Vector x) { return Gelu(x); });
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
