// What a subgraph may assume about its inputs.
#ifndef SLUICE_GRAPH_ENGINE_OPS_SUBGRAPH_TYPES_H_
#define SLUICE_GRAPH_ENGINE_OPS_SUBGRAPH_TYPES_H_

#include "absl/status/status.h"
#include "graph_engine/ir/graph.h"

namespace sluice {

// Sets them from the last inputs of `node`. A subgraph is told only ranks, and of what a loop
// carries not even those.
absl::Status TypeSubgraphInputs(const Node& node, Graph& subgraph);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_SUBGRAPH_TYPES_H_
