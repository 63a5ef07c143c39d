// Element-wise operators on two or more broadcast tensors.
#include <algorithm>
#include <cmath>
#include <functional>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"
#include "runtime/kernels/arithmetic.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

using kernels::Arithmetic;

// A stretch of the output. Each step is 0 or 1.
struct Stretch {
  DType a_type, b_type;
  const void* a;
  int64_t a_step;
  const void* b;
  int64_t b_step;
  void* out;
  int64_t count;
};
using Loop = void (*)(const Stretch&);

template <typename A, typename B, typename Function>
void Apply(const Stretch& s, Function function) {
  const auto* a = static_cast<const A*>(s.a);
  const auto* b = static_cast<const B*>(s.b);
  auto* out = static_cast<decltype(function(*a, *b))*>(s.out);
  for (int64_t i = 0; i < s.count; ++i) out[i] = function(a[i * s.a_step], b[i * s.b_step]);
}

template <auto kFunction>
void AnyType(const Stretch& s) {
  VisitDType(s.a_type, [&]<typename T>() { Apply<T, T>(s, kFunction); });
}

template <Arithmetic kOperation, auto kFunction>
void Vectorised(const Stretch& s) {
  if (s.a_type != DType::kFloat32) return AnyType<kFunction>(s);
  kernels::Calculate(kOperation, static_cast<const float*>(s.a), s.a_step,
                     static_cast<const float*>(s.b), s.b_step, static_cast<float*>(s.out), s.count);
}

constexpr auto kDivide = []<typename T>(T a, T b) -> T {
  if constexpr (kIsInteger<T> && std::is_signed_v<T>) {
    if (b == -1) return kMinus(T{0}, a);  // The least integer would trap.
  }
  return a / b;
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
      if constexpr (!std::is_same_v<T, bool>) Apply<T, E>(s, &Power<T, E>);
    });
  });
}

// What the operator does to the elements of shapes, if it is one that models use on them.
using ElementRule = Dim (*)(const Dim&, const Dim&);

Dim SumElement(const Dim& a, const Dim& b) { return a + b; }
Dim DifferenceElement(const Dim& a, const Dim& b) { return a - b; }
Dim ProductElement(const Dim& a, const Dim& b) { return a * b; }
Dim QuotientElement(const Dim& a, const Dim& b) {
  return a.IsProvablyNonNegative() ? FloorDiv(a, b) : Dim::Unknown();
}
Dim EqualElement(const Dim& a, const Dim& b) {
  if (a == b) return 1;
  const bool apart = (a - b - 1).IsProvablyNonNegative() || (b - a - 1).IsProvablyNonNegative();
  return apart ? 0 : Dim::Unknown();
}

absl::Status InferBroadcast(InputTypes in, TensorType& out) {
  out.dims = in[0].dims;
  for (size_t i = 1; i < in.size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(out.dims, BroadcastDims(*out.dims, *in[i].dims));
  }
  return absl::OkStatus();
}

// Sets each element of `out` to `element(get)`, where get(n) is the matching element of input n.
template <typename Element>
void TrackElements(InputTypes in, TensorType& out, Element element) {
  for (size_t n = 0; n < in.size(); ++n) {
    if (!in[n].elements || in[n].rank() > 1) return;
  }
  out.elements.emplace(Product(*out.dims).value());
  for (size_t i = 0; i < out.elements->size(); ++i) {
    (*out.elements)[i] =
        element([&](size_t n) { return (*in[n].elements)[i % in[n].elements->size()]; });
  }
}

class Binary : public Operator {
 public:
  Binary(AttributeReader& /*attributes*/, Loop loop, ElementRule rule = nullptr)
      : loop_(loop), rule_(rule) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(InferBroadcast(in, out[0]));
    if (rule_ && in[0].dtype == DType::kInt64) {
      TrackElements(in, out[0], [&](auto get) { return rule_(get(0), get(1)); });
    }
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    if (c.in.size() == 1) std::copy_n(c.in[0].bytes(), c.in[0].byte_size(), c.out[0].bytes());
    for (size_t i = 1; i < c.in.size(); ++i) {
      Combine(i == 1 ? c.in[0] : c.out[0], c.in[i], c.out[0], c.pool);
    }
    return absl::OkStatus();
  }

 private:
  void Combine(const Tensor& a, const Tensor& b, const Tensor& out, ThreadPool& pool) const {
    const kernels::LoopNest<3> nest(out.shape(), {kernels::BroadcastStrides(a.shape(), out.rank()),
                                                  kernels::BroadcastStrides(b.shape(), out.rank()),
                                                  kernels::DenseStrides(out.shape())});
    const auto at = [](const Tensor& t, int64_t i) { return t.bytes() + i * SizeOf(t.dtype()); };
    nest.ForEachRun(pool, [&](auto offsets, int64_t count) {
      loop_({a.dtype(), b.dtype(), at(a, offsets[0]), nest.inner_steps()[0], at(b, offsets[1]),
             nest.inner_steps()[1], at(out, offsets[2]), count});
    });
  }

  Loop loop_;
  ElementRule rule_;
};

class Div : public Binary {
 public:
  explicit Div(AttributeReader& attributes)
      : Binary(attributes, Vectorised<Arithmetic::kDivide, kDivide>, QuotientElement) {}

  absl::Status Run(const RunContext& c) const override {
    const bool traps = VisitDType(c.in[1].dtype(), [&]<typename T>() {
      return kIsInteger<T> && std::ranges::count(c.in[1].values<T>(), T{0}) > 0;
    });
    return traps ? InvalidArgument("an integer is divided by zero") : Binary::Run(c);
  }
};

class Where : public Operator {
 public:
  explicit Where(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(InferBroadcast(in, out[0]));
    TrackElements(in, out[0], [](auto get) {
      return get(0) == 1 ? get(1) : get(0) == 0 ? get(2) : Dim::Unknown();
    });
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& out = c.out[0];
    const auto strides = [&](const Tensor& t) {
      return kernels::BroadcastStrides(t.shape(), out.rank());
    };
    const kernels::LoopNest<4> nest(
        out.shape(), {strides(c.in[0]), strides(c.in[1]), strides(c.in[2]), strides(out)});
    const auto steps = nest.inner_steps();
    nest.ForEachRun(c.pool, [&](auto offsets, int64_t count) {
      VisitOpaque(out.dtype(), [&]<typename T>() {
        const bool* condition = c.in[0].data<bool>() + offsets[0];
        const T* yes = c.in[1].data<T>() + offsets[1];
        const T* no = c.in[2].data<T>() + offsets[2];
        T* to = out.data<T>() + offsets[3];
        for (int64_t i = 0; i < count; ++i) {
          to[i] = condition[i * steps[0]] ? yes[i * steps[1]] : no[i * steps[2]];
        }
      });
    });
    return absl::OkStatus();
  }
};

constexpr std::string_view kArithmetic = "number, number -> number";
constexpr std::string_view kComparison = "number, number -> bool";
constexpr std::string_view kLogic = "bool, bool -> bool";

const Registration kOperators[] = {
    Register<Binary>("Add", kArithmetic, Vectorised<Arithmetic::kAdd, kPlus>, SumElement),
    Register<Binary>("Sub", kArithmetic, Vectorised<Arithmetic::kSubtract, kMinus>,
                     DifferenceElement),
    Register<Binary>("Mul", kArithmetic, Vectorised<Arithmetic::kMultiply, kTimes>, ProductElement),
    Register<Div>("Div", kArithmetic),
    Register<Binary>("Pow", "number, number' -> number", PowerLoop),
    Register<Binary>("PRelu", kArithmetic, AnyType<kLeaky>),
    Register<Binary>("Sum", "real... -> real", Vectorised<Arithmetic::kAdd, kPlus>),
    Register<Binary>("Max", "number... -> number", AnyType<kMax>),
    Register<Binary>("Min", "number... -> number", AnyType<kMin>),
    Register<Binary>("Equal", "plain, plain -> bool", AnyType<std::equal_to{}>, EqualElement),
    Register<Binary>("Less", kComparison, AnyType<std::less{}>),
    Register<Binary>("LessOrEqual", kComparison, AnyType<std::less_equal{}>),
    Register<Binary>("Greater", kComparison, AnyType<std::greater{}>),
    Register<Binary>("GreaterOrEqual", kComparison, AnyType<std::greater_equal{}>),
    Register<Binary>("And", kLogic, AnyType<std::logical_and{}>),
    Register<Binary>("Or", kLogic, AnyType<std::logical_or{}>),
    Register<Binary>("Xor", kLogic, AnyType<std::not_equal_to{}>),
    Register<Where>("Where", "bool, any, any -> any"),
};

}  // namespace
}  // namespace sluice
