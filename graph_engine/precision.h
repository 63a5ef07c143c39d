// Which nodes of a graph mixed precision must leave alone.
#ifndef SLUICE_GRAPH_ENGINE_PRECISION_H_
#define SLUICE_GRAPH_ENGINE_PRECISION_H_

#include <set>
#include <string>

#include "absl/status/status.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/option_files.h"

namespace sluice {

// A misspelt name would leave its node narrowed, so each must be an operator or a node.
absl::Status CheckNames(const Mixlist& mixlist, const Graph& graph);

// Those of subgraphs too. What is said of a node overrides what is said of its operator.
std::set<std::string> ExactNodes(const Mixlist& mixlist, const Graph& graph);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_PRECISION_H_
