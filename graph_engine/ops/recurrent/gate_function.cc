#include "graph_engine/ops/recurrent/gate_function.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "runtime/kernels/activation.h"

namespace sluice {
namespace {

// A function takes the next alpha, or beta, only if it has a default for it.
struct Definition {
  std::string_view name;
  std::optional<float> alpha, beta;
};

// In the order of GateFunction::Kind.
constexpr Definition kDefinitions[] = {
    {"Relu"},
    {"Tanh"},
    {"Sigmoid"},
    {"Affine", 1, 0},
    {"LeakyRelu", 0.01F},
    {"ThresholdedRelu", 1},
    {"ScaledTanh", 1, 1},
    {"HardSigmoid", 0.2F, 0.5F},
    {"Elu", 1},
    {"Softsign"},
    {"Softplus"},
};

class Parameters {
 public:
  Parameters(AttributeReader& attributes, std::string_view name)
      : values_(attributes.Find<std::vector<float>>(name).value_or(std::vector<float>())) {}

  float Next(std::optional<float> fallback) {
    return fallback && taken_ < values_.size() ? values_[taken_++] : fallback.value_or(0);
  }

 private:
  std::vector<float> values_;
  size_t taken_ = 0;
};

}  // namespace

std::vector<GateFunction> GateFunction::Read(AttributeReader& attributes,
                                             std::initializer_list<std::string_view> defaults,
                                             int64_t directions) {
  std::vector<GateFunction> functions(defaults.size() * directions);
  const auto names = attributes.Find<std::vector<std::string>>("activations");
  // The default of RNN is written with two names, whatever the direction.
  if (names && names->size() != functions.size() && (defaults.size() > 1 || names->size() != 2)) {
    attributes.Fail(InvalidArgument("activations: expected ", functions.size(), " names, found ",
                                    names->size()));
    return functions;
  }
  Parameters alphas(attributes, "activation_alpha");
  Parameters betas(attributes, "activation_beta");
  for (size_t i = 0; i < functions.size(); ++i) {
    const std::string_view name = names ? (*names)[i] : defaults.begin()[i % defaults.size()];
    const Definition* found = std::ranges::find_if(
        kDefinitions, [&](const Definition& d) { return absl::EqualsIgnoreCase(d.name, name); });
    if (found == std::end(kDefinitions)) {
      attributes.Fail(InvalidArgument("activations: '", name, "' is not one of ONNX's"));
      break;
    }
    functions[i].kind_ = static_cast<Kind>(found - kDefinitions);
    functions[i].alpha_ = alphas.Next(found->alpha);
    functions[i].beta_ = betas.Next(found->beta);
  }
  return functions;
}

void GateFunction::operator()(float* values, int64_t count) const {
  using Kernel = kernels::Activation::Kind;
  switch (kind_) {
    case Kind::kRelu:
      return kernels::Activate({.alpha = 0}, values, values, count);
    case Kind::kTanh:
      return kernels::Activate({Kernel::kTanh}, values, values, count);
    case Kind::kSigmoid:
      return kernels::Activate({Kernel::kSigmoid}, values, values, count);
    case Kind::kHardSigmoid:
      return kernels::Activate({Kernel::kHardSigmoid, alpha_, beta_}, values, values, count);
    default:
      for (int64_t i = 0; i < count; ++i) values[i] = Of(values[i]);
  }
}

void GateFunction::operator()(double* values, int64_t count) const {
  for (int64_t i = 0; i < count; ++i) values[i] = Of(values[i]);
}

double GateFunction::Of(double x) const {
  switch (kind_) {
    case Kind::kRelu:
      return std::max(x, 0.0);
    case Kind::kTanh:
      return std::tanh(x);
    case Kind::kSigmoid:
      return 1 / (1 + std::exp(-x));
    case Kind::kAffine:
      return alpha_ * x + beta_;
    case Kind::kLeakyRelu:
      return x < 0 ? alpha_ * x : x;
    case Kind::kThresholdedRelu:
      return x < alpha_ ? 0 : x;
    case Kind::kScaledTanh:
      return alpha_ * std::tanh(beta_ * x);
    case Kind::kHardSigmoid:
      return std::clamp(alpha_ * x + beta_, 0.0, 1.0);
    case Kind::kElu:
      return x < 0 ? alpha_ * std::expm1(x) : x;
    case Kind::kSoftsign:
      return x / (1 + std::abs(x));
    case Kind::kSoftplus:
      break;
  }
  return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

}  // namespace sluice
