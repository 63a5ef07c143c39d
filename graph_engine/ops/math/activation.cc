#include "graph_engine/ops/math/activation.h"

#include <algorithm>
#include <string>

#include "graph_engine/ops/registry.h"

namespace sluice {
namespace {

using kernels::Activation;
using enum Activation::Kind;

// In the order of Activation::Kind.
constexpr std::string_view kNames[] = {"Clip",     "Erf",         "Exp",       "Gelu",
                                       "GeluTanh", "HardSigmoid", "HardSwish", "LeakyRelu",
                                       "Sigmoid",  "Silu",        "Tanh"};

class Activate : public Operator {
 public:
  Activate(AttributeReader& attributes, Activation activation) : activation_(activation) {
    if (activation.kind == kLeakyRelu || activation.kind == kHardSigmoid) {
      activation_.alpha = attributes.Float("alpha", activation.alpha);
    }
    if (activation.kind == kHardSigmoid)
      activation_.beta = attributes.Float("beta", activation.beta);
    if (activation.kind == kGelu) {
      const std::string form = attributes.String("approximate", "none");
      if (form == "tanh") {
        activation_.kind = kGeluTanh;
      } else if (form != "none") {
        attributes.Fail(InvalidArgument("approximate: expected none or tanh, found '", form, "'"));
      }
    }
  }

  const Activation& activation() const { return activation_; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    c.pool.ForRanges(c.in[0].size(), 1, [&](Range range, int /*thread*/) {
      kernels::Activate(activation_, c.in[0].data<float>() + range.begin,
                        c.out[0].data<float>() + range.begin, range.size());
    });
    return absl::OkStatus();
  }

 private:
  Activation activation_;
};

Registration RegisterActivation(std::string_view name, Activation defaults) noexcept {
  return Register<Activate>(name, "float32 -> float32", defaults);
}

const Registration kOperators[] = {
    RegisterActivation("Erf", {kErf}),
    RegisterActivation("Exp", {kExp}),
    RegisterActivation("Gelu", {kGelu}),
    RegisterActivation("HardSigmoid", {kHardSigmoid, 0.2F, 0.5F}),
    RegisterActivation("HardSwish", {kHardSwish}),
    RegisterActivation("LeakyRelu", {kLeakyRelu, 0.01F}),
    RegisterActivation("Relu", {kClamp, 0}),
    RegisterActivation("Sigmoid", {kSigmoid}),
    RegisterActivation("Tanh", {kTanh}),
    RegisterActivation("sluice.Silu", {kSilu}),
};

std::optional<Activation> ClipAsActivation(const Node& node) {
  if (node.output()->type.dtype != DType::kFloat32) return std::nullopt;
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

}  // namespace sluice
