// How long each node of a model takes.
#ifndef SLUICE_DEBUGGER_SOURCES_STEP_TIMES_H_
#define SLUICE_DEBUGGER_SOURCES_STEP_TIMES_H_

#include <span>

#include "absl/status/statusor.h"
#include "debugger/core/figures.h"
#include "graph_engine/model.h"
#include "graph_engine/trace/ms_graph.h"

namespace sluice::debugger {

// In seconds, the least of a few runs. Nodes that were fused have one time, which goes to the chief
// of them.
absl::StatusOr<Figures> TimeNodes(const Model& model, const MsGraph& graph,
                                  std::span<const Tensor> inputs, int threads);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_SOURCES_STEP_TIMES_H_
