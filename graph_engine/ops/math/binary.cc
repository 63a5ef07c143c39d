// Arithmetic on two or more broadcast tensors.
#include <algorithm>
#include <cmath>
#include <utility>

#include "graph_engine/ops/math/broadcast.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/arithmetic.h"

namespace sluice {
namespace {

using kernels::Arithmetic;

constexpr auto kDivide = []<typename T>(T a, T b) -> T {
  if constexpr (kIsInteger<T> && std::is_signed_v<T>) {
    if (b == -1) return kMinus(T{0}, a);  // The least integer would trap.
  }
  return a / b;
};

// With the sign of `a`.
constexpr auto kRemainder = []<typename T>(T a, T b) -> T {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(a, b);
  } else {
    return kMinus(a, kTimes(kDivide(a, b), b));
  }
};

// With the sign of `b`.
constexpr auto kModulo = []<typename T>(T a, T b) -> T {
  const T rest = kRemainder(a, b);
  if constexpr (std::is_floating_point_v<T>) {
    if (rest == 0) return std::copysign(rest, b);
  }
  return rest != T{0} && (rest < T{0}) != (b < T{0}) ? kPlus(rest, b) : rest;
};

constexpr auto kLeaky = []<typename T>(T x, T slope) -> T {
  return x < T{0} ? kTimes(x, slope) : x;
};

template <typename T, typename Exponent>
T Power(T base, Exponent exponent) {
  if constexpr (kIsInteger<T> && kIsInteger<Exponent>) {
    if (std::cmp_greater_equal(exponent, 0)) {  // A double would drop the low bits.
      T result = 1;
      for (; exponent > 0; exponent /= 2, base = kTimes(base, base)) {
        if (exponent % 2 == 1) result = kTimes(result, base);
      }
      return result;
    }
  }
  if (exponent == Exponent{1} + Exponent{1}) return kTimes(base, base);
  return Convert<T>(std::pow(static_cast<double>(base), static_cast<double>(exponent)));
}

void PowerLoop(const Stretch& s) {
  VisitDType(s.a_type, [&]<typename T>() {
    VisitDType(s.b_type, [&]<typename E>() {
      if constexpr (!std::is_same_v<T, bool>) s.Apply<T, E>(&Power<T, E>);
    });
  });
}

Dim SumElement(const Dim& a, const Dim& b) { return a + b; }
Dim DifferenceElement(const Dim& a, const Dim& b) { return a - b; }
Dim ProductElement(const Dim& a, const Dim& b) { return a * b; }
Dim QuotientElement(const Dim& a, const Dim& b) {
  return a.IsProvablyNonNegative() ? FloorDiv(a, b) : Dim::Unknown();
}
Dim RemainderElement(const Dim& a, const Dim& b) { return a - QuotientElement(a, b) * b; }
// Min may give a symbol, and that would claim not to be negative.
Dim MinElement(const Dim& a, const Dim& b) {
  const bool ordered = (a - b).IsProvablyNonNegative() || (b - a).IsProvablyNonNegative();
  const bool sizes = a.IsProvablyNonNegative() && b.IsProvablyNonNegative();
  return ordered || sizes ? Min(a, b) : Dim::Unknown();
}
Dim MaxElement(const Dim& a, const Dim& b) { return a + b - MinElement(a, b); }

class Division : public Binary {
 public:
  using Binary::Binary;

  absl::Status Run(const RunContext& c) const override {
    const bool traps = VisitDType(c.in[1].dtype(), [&]<typename T>() {
      return kIsInteger<T> && std::ranges::count(c.in[1].values<T>(), T{0}) > 0;
    });
    return traps ? InvalidArgument("an integer is divided by zero") : Binary::Run(c);
  }
};

class Mod : public Division {
 public:
  explicit Mod(AttributeReader& attributes)
      : Division(attributes, attributes.Flag("fmod") ? AnyType<kRemainder> : AnyType<kModulo>,
                 RemainderElement) {}
};

class Mean : public Binary {
 public:
  explicit Mean(AttributeReader& attributes)
      : Binary(attributes, AnyType<kPlus>, nullptr, Arithmetic::kAdd) {}

  absl::Status Run(const RunContext& c) const override {
    SLUICE_RETURN_IF_ERROR(Binary::Run(c));
    VisitDType(c.out[0].dtype(), [&]<typename T>() {
      if constexpr (std::is_floating_point_v<T>) {
        for (T& sum : c.out[0].values<T>()) sum /= static_cast<T>(c.in.size());
      }
    });
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs packed) const override {
    Work work = Binary::WorkOf(in, out, packed);
    work.operations += out[0].size();
    return work;
  }
};

constexpr std::string_view kArithmetic = "number, number -> number";

const Registration kOperators[] = {
    Register<Binary>("Add", kArithmetic, AnyType<kPlus>, SumElement, Arithmetic::kAdd),
    Register<Binary>("Sub", kArithmetic, AnyType<kMinus>, DifferenceElement, Arithmetic::kSubtract),
    Register<Binary>("Mul", kArithmetic, AnyType<kTimes>, ProductElement, Arithmetic::kMultiply),
    Register<Division>("Div", kArithmetic, AnyType<kDivide>, QuotientElement, Arithmetic::kDivide),
    Register<Mod>("Mod", kArithmetic),
    Register<Binary>("Pow", "number, number' -> number", PowerLoop),
    Register<Binary>("PRelu", kArithmetic, AnyType<kLeaky>),
    Register<Binary>("Sum", "real... -> real", AnyType<kPlus>, nullptr, Arithmetic::kAdd),
    Register<Mean>("Mean", "real... -> real"),
    Register<Binary>("Max", "number... -> number", AnyType<kMax>, MaxElement),
    Register<Binary>("Min", "number... -> number", AnyType<kMin>, MinElement),
};

}  // namespace
}  // namespace sluice
