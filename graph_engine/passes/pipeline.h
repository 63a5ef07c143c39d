// Running passes in order, with the checks that no pass should have to make itself.
#ifndef SLUICE_GRAPH_ENGINE_PASSES_PIPELINE_H_
#define SLUICE_GRAPH_ENGINE_PASSES_PIPELINE_H_

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"

namespace sluice {

struct Pass {
  std::string_view name;
  absl::StatusOr<bool> (*run)(Graph&);
  // Run it again until it changes nothing, as one rewrite can make room for the next.
  bool repeat = false;
};

std::span<const Pass> StandardPasses();

struct PipelineOptions {
  std::vector<std::string> disabled_passes;  // Names, or "all".
  // If set, gets "00_input.txt" and then a file for each pass that changed the graph.
  std::string dump_directory;
  // Ends by narrowing products, but for those of these nodes.
  bool mixed_precision = false;
  std::set<std::string> exact_nodes;
  // If set, the input by whose zeros padding is skipped.
  std::string padding_mask;
};

// Runs each pass on the graph and its subgraphs. After a change, it verifies the graph, infers its
// types again and checks that those of the outputs still hold. An error names the pass.
absl::Status RunPasses(std::span<const Pass> passes, Graph& graph,
                       const PipelineOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_PASSES_PIPELINE_H_
