// Recognises layer normalisation as it is spelt out before operator set 17:
//
//   d = x - mean(x)
//   y = d / sqrt(mean(d^2) + epsilon) * scale + bias
//
// The division becomes a LayerNormalization, which then takes in the scale and the bias.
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

Value* FuseDivision(Rewriter& rewriter, const Node& div) {
  const Node* centre = Producer(div.input(0), "Sub");
  const Node* root = Producer(div.input(1), "Sqrt");
  if (!centre || !root) return nullptr;
  Value* x = centre->input(0);
  const std::optional<WithScalar> variance = AsShifted(root->input(0));
  if (!variance || MeanOf(centre->input(1)) != x ||
      !IsSquareOf(MeanOf(variance->x), centre->output()) || !x->type.dim(-1).is_constant()) {
    return nullptr;
  }
  const int64_t size = x->type.dim(-1).value();
  if (size > kMaxVectorSize) return nullptr;
  Value* ones = rewriter.Constant(Tensor::From({size}, std::vector<float>(size, 1)));
  return rewriter.Emit("LayerNormalization", {x, ones}, {{"epsilon", variance->scalar}});
}

bool IsAllOnes(const Value* value) {
  return value->is_constant() && value->type.dtype == DType::kFloat32 &&
         std::ranges::all_of(value->constant().values<float>(), [](float x) { return x == 1; });
}

Value* FuseAffine(Rewriter& rewriter, const Node& node) {
  return EitherOrder(&node, [&](Value* y, Value* constant) -> Value* {
    const Node* norm = SoleProducer(y, "LayerNormalization");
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
  if (node.op == "Div") return FuseDivision(rewriter, node);
  return node.op == "Mul" || node.op == "Add" ? FuseAffine(rewriter, node) : nullptr;
}

}  // namespace

absl::StatusOr<bool> FuseLayerNorm(Graph& graph) { return Rewriter::ApplyToFloat32(graph, Fuse); }

}  // namespace sluice
