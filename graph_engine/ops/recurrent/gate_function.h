// The activation functions of a recurrent layer.
#ifndef SLUICE_GRAPH_ENGINE_OPS_RECURRENT_GATE_FUNCTION_H_
#define SLUICE_GRAPH_ENGINE_OPS_RECURRENT_GATE_FUNCTION_H_

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "graph_engine/ops/attribute_reader.h"

namespace sluice {

class GateFunction {
 public:
  // Reads activations, activation_alpha and activation_beta. `defaults` names those of one
  // direction; the result has that many for each.
  static std::vector<GateFunction> Read(AttributeReader& attributes,
                                        std::initializer_list<std::string_view> defaults,
                                        int64_t directions);

  // In place.
  void operator()(float* values, int64_t count) const;
  void operator()(double* values, int64_t count) const;

 private:
  enum class Kind : uint8_t {
    kRelu,
    kTanh,
    kSigmoid,
    kAffine,
    kLeakyRelu,
    kThresholdedRelu,
    kScaledTanh,
    kHardSigmoid,
    kElu,
    kSoftsign,
    kSoftplus,
  };

  double Of(double x) const;

  Kind kind_ = Kind::kTanh;
  float alpha_ = 0;
  float beta_ = 0;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_RECURRENT_GATE_FUNCTION_H_
