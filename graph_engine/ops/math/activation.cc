#include "graph_engine/ops/math/activation.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

using kernels::Activation;
using enum Activation::Kind;

// In the order of Activation::Kind.
constexpr std::string_view kNames[] = {"Clip",     "Erf",         "Exp",       "Gelu",
                                       "GeluTanh", "HardSigmoid", "HardSwish", "LeakyRelu",
                                       "Sigmoid",  "Silu",        "Tanh"};

// What kernels::Activate does to a float.
double Apply(const Activation& activation, double x) {
  const auto clamp = [](double y, double low, double high) {
    return std::min(std::max(y, low), high);
  };
  switch (activation.kind) {
    case kClamp:
      return clamp(x, activation.alpha, activation.beta);
    case kErf:
      return std::erf(x);
    case kExp:
      return std::exp(x);
    case kGelu:
      return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    case kGeluTanh:
      return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case kHardSigmoid:
      return clamp(activation.alpha * x + activation.beta, 0, 1);
    case kHardSwish:
      return x * clamp(x / 6 + 0.5, 0, 1);
    case kLeakyRelu:
      return x < 0 ? activation.alpha * x : x;
    case kSigmoid:
      return 1 / (1 + std::exp(-x));
    case kSilu:
      return x / (1 + std::exp(-x));
    case kTanh:
      return std::tanh(x);
  }
}

class Activate : public Operator {
 public:
  Activate(AttributeReader& attributes, Activation activation) : activation_(activation) {
    if (activation.kind == kLeakyRelu || activation.kind == kHardSigmoid) {
      activation_.alpha = attributes.Float("alpha", activation.alpha);
    }
    if (activation.kind == kHardSigmoid)
      activation_.beta = attributes.Float("beta", activation.beta);
    if (activation.kind == kGelu && attributes.Choice<bool>("approximate", {"none", "tanh"})) {
      activation_.kind = kGeluTanh;
    }
  }

  const Activation& activation() const { return activation_; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing(KernelFor(in[0].dtype(), "vector"), in[0].dtype(), {in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    c.pool.ForRanges(c.in[0].size(), 1, [&](Range range, int /*thread*/) {
      VisitDType(c.in[0].dtype(), [&]<typename T>() {
        const T* in = c.in[0].data<T>() + range.begin;
        T* out = c.out[0].data<T>() + range.begin;
        if constexpr (std::is_same_v<T, float>) {
          kernels::Activate(activation_, in, out, range.size());
        } else if constexpr (std::is_same_v<T, double>) {
          for (int64_t i = 0; i < range.size(); ++i) out[i] = Apply(activation_, in[i]);
        } else {  // Only Relu takes integers.
          for (int64_t i = 0; i < range.size(); ++i) out[i] = std::max(in[i], T{0});
        }
      });
    });
    return absl::OkStatus();
  }

 private:
  Activation activation_;
};

Registration RegisterActivation(std::string_view name, Activation defaults) noexcept {
  return Register<Activate>(name, "real -> real", defaults);
}

const Registration kOperators[] = {
    RegisterActivation("Erf", {kErf}),
    RegisterActivation("Exp", {kExp}),
    RegisterActivation("Gelu", {kGelu}),
    RegisterActivation("HardSigmoid", {kHardSigmoid, 0.2F, 0.5F}),
    RegisterActivation("HardSwish", {kHardSwish}),
    RegisterActivation("LeakyRelu", {kLeakyRelu, 0.01F}),
    Register<Activate>("Relu", "number -> number", Activation{kClamp, 0}),
    RegisterActivation("Sigmoid", {kSigmoid}),
    RegisterActivation("Tanh", {kTanh}),
    RegisterActivation("sluice.Silu", {kSilu}),
};

std::optional<Activation> ClipAsActivation(const Node& node) {
  Activation clamp;
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    if (!node.inputs[i]) continue;
    if (!node.inputs[i]->is_constant()) return std::nullopt;
    (i == 1 ? clamp.alpha : clamp.beta) = node.inputs[i]->constant().At<float>(0);
  }
  return clamp;
}

}  // namespace

std::optional<Activation> AsActivation(const Node& node) {
  if (node.outputs.size() != 1 || node.output()->type.dtype != DType::kFloat32) return std::nullopt;
  if (node.op == "Clip") return ClipAsActivation(node);
  const absl::StatusOr<Instance> instance = Instantiate(node);
  const auto* op = instance.ok() ? dynamic_cast<const Activate*>(instance->op.get()) : nullptr;
  return op ? std::optional(op->activation()) : std::nullopt;
}

void WriteFusedActivation(const Activation& activation, Attributes& attributes) {
  attributes["activation"] = std::string(kNames[static_cast<size_t>(activation.kind)]);
  if (activation.alpha != Activation().alpha) attributes["alpha"] = activation.alpha;
  if (activation.beta != Activation().beta) attributes["beta"] = activation.beta;
}

Activation ReadFusedActivation(AttributeReader& attributes) {
  const std::string name = attributes.String("activation", "Clip");
  const auto* found = std::ranges::find(kNames, name);
  if (found == std::end(kNames)) {
    attributes.Fail(InvalidArgument("there is no activation '", name, "'"));
    return {};
  }
  return {static_cast<Activation::Kind>(found - kNames),
          attributes.Float("alpha", Activation().alpha),
          attributes.Float("beta", Activation().beta)};
}

Activation ReadFusedConvActivation(AttributeReader& attributes) {
  const std::optional<std::string> name = attributes.Find<std::string>("activation");
  const auto given =
      attributes.Find<std::vector<float>>("activation_params").value_or(std::vector<float>());
  if (!name) return {};
  if (name == "Relu") return {kClamp, 0};
  const auto* found = std::ranges::find(kNames, *name);
  if (found == std::end(kNames)) {
    attributes.Fail(Unimplemented("an activation of '", *name, "' is not supported"));
    return {};
  }
  Activation activation = {static_cast<Activation::Kind>(found - kNames)};
  const bool has_beta = activation.kind == kClamp || activation.kind == kHardSigmoid;
  const size_t count = has_beta ? 2 : activation.kind == kLeakyRelu;
  if (count > 0 && given.size() != count) {
    attributes.Fail(InvalidArgument("activation_params: expected ", count, " for ", *name,
                                    ", found ", given.size()));
    return {};
  }
  if (count > 0) activation.alpha = given[0];
  if (has_beta) activation.beta = given[1];
  return activation;
}

}  // namespace sluice
