// Telling the NaNs and infinities that a model means from those that it does not.
#ifndef SLUICE_DEBUGGER_ANALYSIS_INTENT_H_
#define SLUICE_DEBUGGER_ANALYSIS_INTENT_H_

#include <span>

#include "graph_engine/ir/graph.h"
#include "graph_engine/trace/statistics.h"

namespace sluice::debugger {

// `result` is that of `value`, an output of a node, and is not all finite. `inputs` are those of
// the node.
bool IsIntended(const Graph& graph, const Value& value, const Statistics& result,
                std::span<const Statistics> inputs);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_ANALYSIS_INTENT_H_
