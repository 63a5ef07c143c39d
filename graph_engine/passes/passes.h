// The passes. Each is defined in the file of its name, takes a graph whose types are inferred, and
// returns whether it changed anything. pipeline.cc has their order.
#ifndef SLUICE_GRAPH_ENGINE_PASSES_PASSES_H_
#define SLUICE_GRAPH_ENGINE_PASSES_PASSES_H_

#include <set>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"

namespace sluice {

class Rewriter;

absl::StatusOr<bool> WidenHalves(Graph& graph);
absl::StatusOr<bool> RemoveDeadNodes(Graph& graph);
absl::StatusOr<bool> UseIntegerProducts(Graph& graph);
absl::StatusOr<bool> FoldConstants(Graph& graph);
absl::StatusOr<bool> InlineBranches(Graph& graph);
absl::StatusOr<bool> MergeDuplicates(Graph& graph);
absl::StatusOr<bool> SimplifyShapes(Graph& graph);
absl::StatusOr<bool> FuseLayerNorm(Graph& graph);
absl::StatusOr<bool> FuseActivations(Graph& graph);
absl::StatusOr<bool> FuseAttention(Graph& graph);
absl::StatusOr<bool> ExpandBatchNorm(Graph& graph);
absl::StatusOr<bool> UseLinear(Graph& graph);
absl::StatusOr<bool> UseChannelsLast(Graph& graph);
absl::StatusOr<bool> FuseEpilogues(Graph& graph);
absl::StatusOr<bool> FuseQuantizers(Graph& graph);
absl::StatusOr<bool> ReadHeadsInPlace(Graph& graph);
absl::StatusOr<bool> SkipUnreadRows(Graph& graph);
absl::StatusOr<bool> UseWinograd(Graph& graph);
absl::StatusOr<bool> ChainConvolutions(Graph& graph);
// Fails unless that input is a mask that something can be skipped by.
absl::StatusOr<bool> SkipPadding(Graph& graph, std::string_view mask_name);
// It leaves the nodes of those names alone.
bool NarrowProducts(Graph& graph, const std::set<std::string>& exempt);

// The rule of FoldConstants.
Value* FoldNode(Rewriter& rewriter, const Node& node);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_PASSES_PASSES_H_
