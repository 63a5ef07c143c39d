// How IntegerGemm turns its sums into its output.
#if defined(SLUICE_RUNTIME_KERNELS_INTEGER_OUTPUT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_KERNELS_INTEGER_OUTPUT_INL_H_
#undef SLUICE_RUNTIME_KERNELS_INTEGER_OUTPUT_INL_H_
#else
#define SLUICE_RUNTIME_KERNELS_INTEGER_OUTPUT_INL_H_
#endif

#include <cstdint>

#include "hwy/highway.h"
#include "runtime/kernels/integer_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

// Floats of this size are whole numbers.
inline constexpr float kRounder = 0x1.8p23F;

// The quotients by a scale that quantise without saturating and pass a clamp.
struct Quotients {
  Quotients(const Quantization& q, int64_t row, const Activation& clamp) {
    const IntegerLimits limits = LimitsOf(q.dtype);
    const auto within = [&](float bound) HWY_ATTR {
      return Clamp(Splat(bound / q.Scale(row)), Splat(limits.lowest - q.ZeroPoint(row)),
                   Splat(limits.highest - q.ZeroPoint(row)));
    };
    // A negative scale turns the bounds round.
    low = hn::Min(within(clamp.alpha), within(clamp.beta));
    high = hn::Max(within(clamp.alpha), within(clamp.beta));
  }

  // kRounder plus the nearest of them, which is then in the low bits. NaN gives the lowest.
  HWY_INLINE Vector Round(Vector x) const {
    return hn::Add(hn::Min(hn::IfThenElse(hn::Gt(x, low), x, low), high), Splat(kRounder));
  }

  Vector low, high;
};

// Some rows of one panel, all with the parameters of the first.
class IntegerOutput {
 public:
  IntegerOutput(const IntegerGemmProblem& problem, Range rows, Range columns, const int32_t* sums)
      : p_(problem), rows_(rows), columns_(columns), sums_(sums) {}

  void Write() {
    if (p_.out_rows.dtype == DType::kInt32) return WriteIntegers();
    if (p_.out_rows.dtype == DType::kFloat32) return WriteFloats();
    if (p_.byte_residual.data) return WriteByteSums();
    WriteBytes();
  }

 private:
  // Calls `body(sums, offset in the panel, offset in the output, access)` for each vector.
  template <typename Body>
  HWY_INLINE void ForEach(const Body& body) const {
    const int32_t* sums = sums_;
    const int64_t count = columns_.size();
    const int64_t stride = p_.out_stride;
    for (int64_t at = First(), left = rows_.size(); left > 0;
         --left, at += stride, sums += kPanel) {
      const auto visit = [&](int64_t i, auto access) __attribute__((always_inline)) {
        [[clang::always_inline]] body(hn::Load(kIntegers, sums + i), i, at + i, access);
      };
      if (count == kPanel) {
        ForEachVector(kPanel, visit);
      } else {
        ForEachVector(count, visit);
      }
    }
  }

  int64_t First() const { return rows_.begin * p_.out_stride + columns_.begin; }

  // Makes Scaled give the result in multiples of `unit`.
  void SetUnit(float unit) {
    const Quantization b = p_.b_columns.From(columns_.begin);
    ForEachVector(columns_.size(), [&](int64_t i, auto access) {
      const Vector scale = hn::Mul(Splat(p_.a_rows.Scale(rows_.begin)), LoadScales(b, i, access));
      // Adding -0 changes no number.
      const Vector bias = p_.bias ? access.Load(p_.bias + columns_.begin + i) : Splat(-0.F);
      Whole().Store(hn::Div(scale, Splat(unit)), factors_ + i);
      Whole().Store(hn::Div(bias, Splat(unit)), offsets_ + i);
    });
  }

  HWY_INLINE Vector Scaled(Integers sum, int64_t i) const {
    return hn::Add(hn::Mul(hn::ConvertTo(kFloats, sum), Whole().Load(factors_ + i)),
                   Whole().Load(offsets_ + i));
  }

  void WriteIntegers() const {
    ForEach([out = reinterpret_cast<int32_t*>(p_.out)](Integers sum, int64_t /*i*/, int64_t at,
                                                       auto access) {
      hn::StoreN(sum, kIntegers, out + at, LanesOf(access));
    });
  }

  void WriteFloats() {
    SetUnit(1);
    auto* const out = reinterpret_cast<float*>(p_.out);
    const float* const residual = p_.residual;
    const Vector low = Splat(p_.activation.ClampPart().alpha);
    const Vector high = Splat(p_.activation.ClampPart().beta);
    ForEach([=, this](Integers sum, int64_t i, int64_t at, auto access) {
      const Vector y = Scaled(sum, i);
      access.Store(Clamp(residual ? hn::Add(y, access.Load(residual + at)) : y, low, high),
                   out + at);
    });
    if (p_.activation.kind == Activation::Kind::kClamp) return;
    Activate(p_.activation, out + First(), out + First(), columns_.size(), rows_.size(),
             p_.out_stride);
  }

  // `quotient(sum, offset in the panel, offset in the output, access)` is a result over its scale.
  template <typename Quotient>
  HWY_INLINE void WriteQuotients(const Quotient& quotient) const {
    auto* const out = reinterpret_cast<uint8_t*>(p_.out);
    const Quotients allowed(p_.out_rows, rows_.begin, p_.activation);
    const Integers zero_point = hn::Set(kIntegers, p_.out_rows.ZeroPoint(rows_.begin));
    ForEach([=](Integers sum, int64_t i, int64_t at, auto access) {
      const Vector rounded = allowed.Round(quotient(sum, i, at, access));
      StoreBytes(hn::Add(hn::BitCast(kIntegers, rounded), zero_point), out + at, access);
    });
  }

  void WriteBytes() {
    SetUnit(p_.out_rows.Scale(rows_.begin));
    WriteQuotients([this](Integers sum, int64_t i, int64_t /*at*/, auto /*access*/)
                       __attribute__((always_inline)) { return Scaled(sum, i); });
  }

  void WriteByteSums() {
    const auto [other, of_other, of_product] = p_.byte_residual;
    SetUnit(of_product.Scale(0));
    const Quotients allowed(of_product, 0, Activation());
    const float unit = p_.out_rows.Scale(rows_.begin);
    const Vector product_factor = Splat(of_product.Scale(0) / unit);
    const Vector other_factor = Splat(of_other.Scale(0) / unit);
    const int32_t flip = of_other.is_signed() ? kTopBit : 0;
    const Integers flips = hn::Set(kIntegers, flip);
    const Integers zero_point = hn::Set(kIntegers, of_other.ZeroPoint(0) + flip);
    WriteQuotients([=, this](Integers sum, int64_t i, int64_t at,
                             auto access) __attribute__((always_inline)) {
      const Vector product = hn::Sub(allowed.Round(Scaled(sum, i)), Splat(kRounder));
      const Integers x = hn::Sub(hn::Xor(LoadBytes(other + at, false, access), flips), zero_point);
      return hn::MulAdd(product, product_factor, hn::Mul(hn::ConvertTo(kFloats, x), other_factor));
    });
  }

  const IntegerGemmProblem& p_;
  const Range rows_;
  const Range columns_;
  const int32_t* const sums_;  // Rows are kPanel apart.
  HWY_ALIGN float factors_[kPanel];
  HWY_ALIGN float offsets_[kPanel];
};

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_KERNELS_INTEGER_OUTPUT_INL_H_
