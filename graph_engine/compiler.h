// From a graph to a plan.
#ifndef SLUICE_GRAPH_ENGINE_COMPILER_H_
#define SLUICE_GRAPH_ENGINE_COMPILER_H_

#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/model_options.h"
#include "graph_engine/plan/plan.h"

namespace sluice {

// Gives the graph the inputs and outputs that the options ask for, and then calls Lower.
absl::StatusOr<Plan> CompileGraph(Graph graph, const ModelOptions& options);

// Runs the passes and packs the weights. If Sluice lacks anything, the error lists it all.
absl::StatusOr<Plan> Lower(Graph graph, const ModelOptions& options);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_COMPILER_H_
