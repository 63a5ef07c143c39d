#include "graph_engine/summary.h"

#include "absl/container/flat_hash_set.h"
#include "graph_engine/interface.h"
#include "graph_engine/ops/inference.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

int64_t BytesOf(const Tensor& tensor) {
  if (tensor.dtype() != DType::kString) return tensor.byte_size();
  int64_t bytes = 0;
  for (const std::string_view text : tensor.values<std::string_view>()) bytes += std::ssize(text);
  return bytes;
}

// A subgraph shares the data of the constants around it, so they are told apart by address.
void Count(const Graph& graph, absl::flat_hash_set<const void*>& seen, ModelSummary& summary) {
  for (const Node& node : graph.nodes()) {
    ++summary.operators[node.op];
    for (const Value* input : node.inputs) {
      if (!input || !input->is_constant() || !seen.insert(input->constant().bytes()).second)
        continue;
      summary.weights += input->constant().size();
      summary.weight_bytes += BytesOf(input->constant());
    }
    for (const Graph* subgraph : node.subgraphs()) Count(*subgraph, seen, summary);
  }
}

}  // namespace

absl::StatusOr<ModelSummary> Summarize(Graph& graph, const ModelOptions& options) {
  SLUICE_RETURN_IF_ERROR(ApplyInterface(options, graph));
  ModelSummary summary;
  SLUICE_ASSIGN_OR_RETURN(summary.unsupported, FindUnsupported(graph));
  for (const Value* input : graph.inputs()) summary.inputs.push_back({input->name(), input->type});
  for (const auto& [name, value] : graph.outputs()) {
    summary.outputs.push_back({name, {value->type.dtype, value->type.dims}});
  }
  absl::flat_hash_set<const void*> seen;
  Count(graph, seen, summary);
  return summary;
}

}  // namespace sluice
