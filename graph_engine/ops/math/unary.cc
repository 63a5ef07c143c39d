// Element-wise operators on one tensor, apart from the activations that can be fused.
#include <cmath>
#include <concepts>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

template <typename T, typename Function>
void Map(const RunContext& c, Function function) {
  const T* in = c.in[0].data<T>();
  auto* out = c.out[0].data<decltype(function(*in))>();
  c.pool.ForRanges(c.in[0].size(), 1, [=](Range range, int /*thread*/) {
    for (int64_t i = range.begin; i < range.end; ++i) out[i] = function(in[i]);
  });
}

class SameShape : public Operator {
 public:
  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {in[0].size()});
  }
};

// `function` need only be defined for the types that the signature allows.
template <typename Function>
class Unary : public SameShape {
 public:
  Unary(AttributeReader& /*attributes*/, Function function) : function_(function) {}

  absl::Status Run(const RunContext& c) const override {
    VisitDType(c.in[0].dtype(), [&]<typename T>() {
      if constexpr (std::is_invocable_v<Function, T>) Map<T>(c, function_);
    });
    return absl::OkStatus();
  }

 private:
  Function function_;
};

template <typename Function>
Registration RegisterUnary(std::string_view name, std::string_view signature,
                           Function function) noexcept {
  return Register<Unary<Function>>(name, signature, function);
}

// `make(attributes)` gives the function.
template <typename Make>
Registration RegisterConfigured(std::string_view name, std::string_view signature,
                                Make make) noexcept {
  return {name, signature, [=](AttributeReader& attributes) {
            return std::make_unique<Unary<decltype(make(attributes))>>(attributes,
                                                                       make(attributes));
          }};
}

constexpr auto kNegate = []<typename T>(T x) -> T { return kTimes(x, static_cast<T>(-1)); };

class Neg : public Unary<decltype(kNegate)> {
 public:
  explicit Neg(AttributeReader& attributes) : Unary(attributes, kNegate) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (in[0].dtype == DType::kInt64 && in[0].elements) {
      for (Dim& element : *(out[0].elements = in[0].elements)) element = element * -1;
    }
    return SameShape::Infer(in, out);
  }
};

// Whether each float, of any width, is NaN or one of the chosen infinities.
class Classify : public SameShape {
 public:
  Classify(AttributeReader& attributes, bool nan)
      : nan_(nan),
        negative_(!nan && attributes.Flag("detect_negative", true)),
        positive_(!nan && attributes.Flag("detect_positive", true)) {}

  absl::Status Run(const RunContext& c) const override {
    const auto matches = [nan = nan_, negative = negative_, positive = positive_](auto x) -> bool {
      return (nan & std::isnan(x)) | (negative & (x == -INFINITY)) | (positive & (x == INFINITY));
    };
    if (c.in[0].dtype() == DType::kFloat32) {
      Map<float>(c, matches);
    } else {
      for (int64_t i = 0; i < c.in[0].size(); ++i) {
        c.out[0].data<bool>()[i] = matches(c.in[0].At<double>(i));
      }
    }
    return absl::OkStatus();
  }

 private:
  bool nan_;
  bool negative_;
  bool positive_;
};

class Clip : public SameShape {
 public:
  explicit Clip(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (in.has(1)) SLUICE_RETURN_IF_ERROR(CheckOneElement("min", in[1]));
    if (in.has(2)) SLUICE_RETURN_IF_ERROR(CheckOneElement("max", in[2]));
    return SameShape::Infer(in, out);
  }

  absl::Status Run(const RunContext& c) const override {
    VisitDType(c.in[0].dtype(), [&]<typename T>() {
      const T low = c.in.has(1) ? *c.in[1].data<T>() : Convert<T>(-INFINITY);
      const T high = c.in.has(2) ? *c.in[2].data<T>() : Convert<T>(INFINITY);
      Map<T>(c, [=](T x) { return std::min(std::max(x, low), high); });
    });
    return absl::OkStatus();
  }
};

using std::floating_point;

// log(1 + e^x), without the overflow.
constexpr auto kSoftplus = []<floating_point T>(T x) {
  return std::max(x, T{0}) + std::log1p(std::exp(-std::abs(x)));
};

auto Elu(float alpha, float gamma) {
  return [=](floating_point auto x) { return gamma * (x > 0 ? x : alpha * std::expm1(x)); };
}

auto Celu(AttributeReader& attributes) {
  const float alpha = attributes.Float("alpha", 1);
  return [=](floating_point auto x) { return x > 0 ? x : alpha * std::expm1(x / alpha); };
}

auto Shrink(AttributeReader& attributes) {
  const float bias = attributes.Float("bias", 0);
  const float limit = attributes.Float("lambd", 0.5F);
  return [=]<typename T>(T element) {
    // A long double holds any int64 exactly.
    const auto x = Convert<std::conditional_t<floating_point<T>, T, long double>>(element);
    return Convert<T>(x < -limit ? x + bias : x > limit ? x - bias : 0);
  };
}

auto Swish(AttributeReader& attributes) {
  const float alpha = attributes.Float("alpha", 1);
  return [=](floating_point auto x) { return x / (1 + std::exp(-alpha * x)); };
}

auto ThresholdedRelu(AttributeReader& attributes) {
  const float alpha = attributes.Float("alpha", 1);
  return [=](floating_point auto x) { return x > alpha ? x : 0; };
}

constexpr std::string_view kReal = "real -> real";
constexpr std::string_view kClassify =
    "real|float8_e4m3fn|float8_e4m3fnuz|float8_e5m2|float8_e5m2fnuz -> bool";

const Registration kOperators[] = {
    RegisterUnary("Abs", "number -> number", kAbs),
    Register<Neg>("Neg", "number -> number"),
    RegisterUnary("Sign", "number -> number",
                  []<typename T>(T x) -> T {
                    return x > T{0} ? T{1} : x < T{0} ? kNegate(T{1}) : x;
                  }),
    RegisterUnary("Ceil", kReal, [](floating_point auto x) { return std::ceil(x); }),
    RegisterUnary("Floor", kReal, [](floating_point auto x) { return std::floor(x); }),
    RegisterUnary("Round", kReal, [](floating_point auto x) { return std::nearbyint(x); }),
    RegisterUnary("Sqrt", kReal, [](floating_point auto x) { return std::sqrt(x); }),
    RegisterUnary("Reciprocal", kReal, [](floating_point auto x) { return 1 / x; }),
    RegisterUnary("Log", kReal, [](floating_point auto x) { return std::log(x); }),
    RegisterUnary("Sin", kReal, [](floating_point auto x) { return std::sin(x); }),
    RegisterUnary("Cos", kReal, [](floating_point auto x) { return std::cos(x); }),
    RegisterUnary("Tan", kReal, [](floating_point auto x) { return std::tan(x); }),
    RegisterUnary("Asin", kReal, [](floating_point auto x) { return std::asin(x); }),
    RegisterUnary("Acos", kReal, [](floating_point auto x) { return std::acos(x); }),
    RegisterUnary("Atan", kReal, [](floating_point auto x) { return std::atan(x); }),
    RegisterUnary("Sinh", kReal, [](floating_point auto x) { return std::sinh(x); }),
    RegisterUnary("Cosh", kReal, [](floating_point auto x) { return std::cosh(x); }),
    RegisterUnary("Asinh", kReal, [](floating_point auto x) { return std::asinh(x); }),
    RegisterUnary("Acosh", kReal, [](floating_point auto x) { return std::acosh(x); }),
    RegisterUnary("Atanh", kReal, [](floating_point auto x) { return std::atanh(x); }),
    RegisterUnary("Softplus", kReal, kSoftplus),
    RegisterUnary("Softsign", kReal, [](floating_point auto x) { return x / (1 + std::abs(x)); }),
    RegisterUnary("Mish", kReal, [](floating_point auto x) { return x * std::tanh(kSoftplus(x)); }),
    RegisterConfigured("Elu", kReal,
                       [](AttributeReader& a) { return Elu(a.Float("alpha", 1), 1); }),
    RegisterConfigured("Selu", kReal,
                       [](AttributeReader& a) {
                         return Elu(a.Float("alpha", 1.67326319F), a.Float("gamma", 1.05070102F));
                       }),
    RegisterConfigured("Celu", kReal, Celu),
    RegisterConfigured("Shrink", "number -> number", Shrink),
    RegisterConfigured("Swish", kReal, Swish),
    RegisterConfigured("ThresholdedRelu", kReal, ThresholdedRelu),
    Register<Classify>("IsNaN", kClassify, true),
    Register<Classify>("IsInf", kClassify, false),
    RegisterUnary("BitwiseNot", "integer -> integer",
                  []<std::integral T>(T x) -> T { return ~Convert<uint64_t>(x); }),
    RegisterUnary("Not", "bool -> bool", [](std::same_as<bool> auto x) { return !x; }),
    Register<Clip>("Clip", "number, number?, number? -> number"),
};

}  // namespace
}  // namespace sluice
