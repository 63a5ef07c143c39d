// Activations as nodes of their own, and as attributes of the nodes that they are fused into.
#ifndef SLUICE_GRAPH_ENGINE_OPS_MATH_ACTIVATION_H_
#define SLUICE_GRAPH_ENGINE_OPS_MATH_ACTIVATION_H_

#include <optional>

#include "graph_engine/ir/graph.h"
#include "graph_engine/ops/attribute_reader.h"
#include "runtime/kernels/activation.h"

namespace sluice {

// What `node` does to its first input, if it is an activation of float32.
std::optional<kernels::Activation> AsActivation(const Node& node);

// These use the attributes "activation", "alpha" and "beta".
void WriteFusedActivation(const kernels::Activation& activation, Attributes& attributes);
kernels::Activation ReadFusedActivation(AttributeReader& attributes);

// That of com.microsoft's FusedConv, from "activation" and "activation_params".
kernels::Activation ReadFusedConvActivation(AttributeReader& attributes);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_MATH_ACTIVATION_H_
