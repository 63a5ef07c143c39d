#include "graph_engine/ops/subgraph_types.h"

#include "graph_engine/ops/shapes.h"
#include "runtime/base/status.h"

namespace sluice {

absl::Status TypeSubgraphInputs(const Node& node, Graph& subgraph) {
  subgraph.is_subgraph = true;
  const int64_t count = std::ssize(subgraph.inputs());
  const bool is_loop = node.op == "Loop";
  const bool is_batched = node.attribute<int64_t>("batched", 0) != 0;
  // The condition of If and the lengths of a batched Scan stay outside. Loop's first two inputs may
  // have been left out.
  const int64_t first = node.op == "If" || is_batched ? 1 : 0;
  const int64_t expected = std::max<int64_t>(std::ssize(node.inputs), is_loop ? 2 : first) - first;
  if (count != expected) {
    return InvalidArgument("expected a subgraph of ", expected, " inputs, found ", count);
  }
  const int64_t own = count - std::clamp<int64_t>(node.attribute<int64_t>("captures", 0), 0, count);
  const int64_t scanned = node.attribute<int64_t>("num_scan_inputs", 0);
  for (int64_t i = 0; i < count; ++i) {
    TensorType& type = subgraph.inputs()[i]->type;
    if (is_loop && i < 2) {
      type = {i == 0 ? DType::kInt64 : DType::kBool, Dims()};
      continue;
    }
    const Value* outer = node.inputs[first + i];
    if (!outer) return InvalidArgument("an input of a subgraph is missing");
    type = {outer->type.dtype};
    if (!outer->type.has_rank() || (is_loop && i < own)) continue;
    const int64_t rank = outer->type.rank() - (i < own ? is_batched + (own - i <= scanned) : 0);
    if (rank < 0) return InvalidArgument("input ", first + i, " has no axis to scan");
    type.dims = UnknownDims(rank);
  }
  return absl::OkStatus();
}

}  // namespace sluice
