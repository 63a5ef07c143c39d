// Turns a product with a constant matrix into sluice.Linear, which packs that matrix once.
#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/rewriter.h"

namespace sluice {
namespace {

Value* Convert(Rewriter& rewriter, const Node& node) {
  if (node.op != "MatMul" && node.op != "Gemm") return nullptr;
  Value* weights = node.input(1);
  if (!weights->is_constant() || !HasRank(weights, 2)) return nullptr;
  if (node.op == "MatMul") return rewriter.Emit("sluice.Linear", node.inputs);

  if (node.attribute<int64_t>("transA", 0) != 0 || node.attribute("alpha", 1.F) != 1 ||
      !HasRank(node.input(0), 2)) {
    return nullptr;
  }
  Value* bias = nullptr;
  if (node.input(2)) {
    const std::optional<Tensor> vector = AsLastAxisVector(node.input(2), node.output());
    if (!vector || node.attribute("beta", 1.F) != 1) return nullptr;
    bias = rewriter.Constant(*vector);
  }
  return rewriter.Emit("sluice.Linear", {node.input(0), weights, bias},
                       {{"transB", node.attribute<int64_t>("transB", 0)}});
}

}  // namespace

absl::StatusOr<bool> UseLinear(Graph& graph) { return Rewriter::ApplyToFloat32(graph, Convert); }

}  // namespace sluice
