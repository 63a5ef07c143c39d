// Element-wise operators on one tensor, apart from the activations.
#include <cmath>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"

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
constexpr std::string_view kReal = "real -> real";

const Registration kOperators[] = {
    RegisterUnary("Abs", "number -> number", kAbs),
    RegisterUnary("Neg", "number -> number",
                  []<typename T>(T x) -> T { return kTimes(x, static_cast<T>(-1)); }),
    RegisterUnary("Ceil", kReal, [](floating_point auto x) { return std::ceil(x); }),
    RegisterUnary("Floor", kReal, [](floating_point auto x) { return std::floor(x); }),
    RegisterUnary("Round", kReal, [](floating_point auto x) { return std::nearbyint(x); }),
    RegisterUnary("Sqrt", kReal, [](floating_point auto x) { return std::sqrt(x); }),
    RegisterUnary("Reciprocal", kReal, [](floating_point auto x) { return 1 / x; }),
    RegisterUnary("Log", kReal, [](floating_point auto x) { return std::log(x); }),
    RegisterUnary("Sin", kReal, [](floating_point auto x) { return std::sin(x); }),
    RegisterUnary("Cos", kReal, [](floating_point auto x) { return std::cos(x); }),
    RegisterUnary("IsNaN", "real -> bool", [](floating_point auto x) { return std::isnan(x); }),
    RegisterUnary("Not", "bool -> bool", [](std::same_as<bool> auto x) { return !x; }),
    Register<Clip>("Clip", "number, number?, number? -> number"),
};

}  // namespace
}  // namespace sluice
