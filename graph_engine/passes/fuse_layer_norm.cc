// Recognises layer normalisation as it is spelt out before operator set 17:
//
//   d = x - mean(x)
//   y = d / sqrt(mean(d^2) + epsilon) * scale + bias
//
// The division becomes a LayerNormalization, which then takes in the scale and the bias. Without
// the mean, and as a division or as a product with a reciprocal, it is an RMSNormalization.
#include <algorithm>
#include <vector>

#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/rewriter.h"

namespace sluice {
namespace {

// What `value` is the mean of, along the last axis.
Value* MeanOf(const Value* value) {
  const Node* mean = Producer(value, "ReduceMean");
  if (!mean || mean->attribute<int64_t>("keepdims", 1) == 0) return nullptr;
  const std::optional<Shape> axes = ReducedAxes(*mean);
  return axes && *axes == Shape{mean->input(0)->type.rank() - 1} ? mean->input(0) : nullptr;
}

bool IsSquareOf(const Value* square, const Value* x) {
  if (const Node* mul = Producer(square, "Mul")) return mul->input(0) == x && mul->input(1) == x;
  const Node* pow = Producer(square, "Pow");
  return pow && pow->input(0) == x && ScalarOf(pow->input(1)) == 2.F && SameDims(square, x);
}

// What `value` is 1 over.
Value* DivisorOf(const Value* value) {
  if (const Node* reciprocal = Producer(value, "Reciprocal")) return reciprocal->input(0);
  const Node* div = Producer(value, "Div");
  return div && ScalarOf(div->input(0)) == 1.F && SameDims(value, div->input(1)) ? div->input(1)
                                                                                 : nullptr;
}

Value* FuseDivision(Rewriter& rewriter, Value* dividend, const Value* divisor) {
  const Node* root = Producer(divisor, "Sqrt");
  const std::optional<WithScalar> variance = root ? AsShifted(root->input(0)) : std::nullopt;
  if (!variance || !IsSquareOf(MeanOf(variance->x), dividend)) return nullptr;
  const Dim& size = dividend->type.dim(-1);
  if (!size.is_constant() || size.value() > kMaxVectorSize) return nullptr;
  const Node* centre = Producer(dividend, "Sub");
  const bool centred = centre && MeanOf(centre->input(1)) == centre->input(0);
  Value* ones =
      rewriter.Constant(Tensor::From({size.value()}, std::vector<float>(size.value(), 1)));
  return rewriter.Emit(centred ? "LayerNormalization" : "RMSNormalization",
                       {centred ? centre->input(0) : dividend, ones},
                       {{"epsilon", variance->scalar}});
}

bool IsAllOnes(const Value* value) {
  return value->is_constant() && value->type.dtype == DType::kFloat32 &&
         std::ranges::all_of(value->constant().values<float>(), [](float x) { return x == 1; });
}

Value* FuseAffine(Rewriter& rewriter, const Node& node) {
  return EitherOrder(&node, [&](Value* y, Value* constant) -> Value* {
    const Node* norm = SoleProducer(y, "LayerNormalization");
    if (!norm && node.op == "Mul") norm = SoleProducer(y, "RMSNormalization");
    if (!norm || norm->input(2) || norm->outputs.size() > 1) return nullptr;
    if (node.op == "Mul" && !IsAllOnes(norm->input(1))) return nullptr;
    const std::optional<Tensor> vector = AsLastAxisVector(constant, y);
    if (!vector) return nullptr;
    std::vector<Value*> inputs = {norm->input(0), norm->input(1), nullptr};
    inputs[node.op == "Mul" ? 1 : 2] = rewriter.Constant(*vector);
    return rewriter.Emit(norm->op, inputs, norm->attributes, norm);
  });
}

Value* Fuse(Rewriter& rewriter, const Node& node) {
  if (node.op == "Div") return FuseDivision(rewriter, node.input(0), node.input(1));
  Value* fused = EitherOrder(node.op == "Mul" ? &node : nullptr, [&](Value* x, Value* factor) {
    return FuseDivision(rewriter, x, DivisorOf(factor));
  });
  if (fused) return fused;
  return node.op == "Mul" || node.op == "Add" ? FuseAffine(rewriter, node) : nullptr;
}

}  // namespace

absl::StatusOr<bool> FuseLayerNorm(Graph& graph) { return Rewriter::ApplyToFloat32(graph, Fuse); }

}  // namespace sluice
