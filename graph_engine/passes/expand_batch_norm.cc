// Turns BatchNormalization with constant statistics into x * a + b. Those two can change layout,
// and fold into the weights and bias of a convolution before them.
#include <algorithm>
#include <cmath>
#include <vector>

#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/rewriter.h"

namespace sluice {
namespace {

Value* Expand(Rewriter& rewriter, const Node& node) {
  if (node.op != "BatchNormalization" || !node.input(0)->type.has_rank() ||
      node.input(0)->type.rank() < 2 || node.attribute<int64_t>("spatial", 1) == 0 ||
      node.attribute<int64_t>("training_mode", 0) != 0 ||
      !std::all_of(node.inputs.begin() + 1, node.inputs.end(), std::mem_fn(&Value::is_constant))) {
    return nullptr;
  }
  const int64_t channels = node.input(1)->constant().size();
  for (size_t i = 2; i < node.inputs.size(); ++i) {
    if (node.input(i)->constant().size() != channels) return nullptr;
  }
  std::vector<float> factors(channels);
  std::vector<float> offsets(channels);
  for (int64_t c = 0; c < channels; ++c) {
    const auto at = [&](size_t input) { return node.input(input)->constant().At<double>(c); };
    const double factor = at(1) / std::sqrt(at(4) + node.attribute("epsilon", 1e-5F));
    factors[c] = static_cast<float>(factor);
    offsets[c] = static_cast<float>(at(2) - at(3) * factor);
  }
  Shape shape(node.input(0)->type.rank() - 1, 1);
  shape[0] = channels;
  Value* scaled =
      rewriter.Emit("Mul", {node.input(0), rewriter.Constant(Tensor::From(shape, factors))});
  return rewriter.Emit("Add", {scaled, rewriter.Constant(Tensor::From(shape, offsets))});
}

}  // namespace

absl::StatusOr<bool> ExpandBatchNorm(Graph& graph) {
  return Rewriter::ApplyToFloat32(graph, Expand);
}

}  // namespace sluice
