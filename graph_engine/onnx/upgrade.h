// Gives a node of an old operator set the form that the newest has, so that operators and passes
// know only one. libonnx's converter would do it on a second copy of the weights.
#ifndef SLUICE_GRAPH_ENGINE_ONNX_UPGRADE_H_
#define SLUICE_GRAPH_ENGINE_ONNX_UPGRADE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"

namespace sluice {

// Before this operator set, upgrading needs the types of a node's inputs.
inline constexpr int64_t kFirstSetWithBroadcasting = 7;

// For a node that is yet to be added to `graph`. An old attribute that this does not know stays,
// and the operator refuses it by name.
void UpgradeNode(int64_t operator_set, Graph& graph, Node& node);

// What a Constant node with this attribute gives.
absl::StatusOr<Tensor> AsConstant(const Attribute& attribute);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_ONNX_UPGRADE_H_
