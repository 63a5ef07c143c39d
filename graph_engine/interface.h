// Changing what a graph takes and returns, as a model's options ask.
#ifndef SLUICE_GRAPH_ENGINE_INTERFACE_H_
#define SLUICE_GRAPH_ENGINE_INTERFACE_H_

#include "absl/status/status.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/model_options.h"

namespace sluice {

// Checks the options, fixes input shapes, selects and converts outputs, and removes the nodes that
// those do not need.
absl::Status ApplyInterface(const ModelOptions& options, Graph& graph);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_INTERFACE_H_
