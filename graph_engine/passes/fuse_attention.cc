// Turns MatMul(Softmax(MatMul(q, k) + mask), v) over [batch, heads, ...] into sluice.Attention.
// Scalar factors may stand on q, on k and on their product.
//
// The fused node wants [batch, sequence, heads, size], so it is wrapped in Transposes. Those cancel
// the model's own when shapes are next simplified.
#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/rewriter.h"

namespace sluice {
namespace {

struct Pattern {
  Value* query = nullptr;
  Value* key = nullptr;  // [batch, heads, size, keys]
  Value* mask = nullptr;
  float scale = 1;
};

// Strips scalar factors that nothing else needs, and multiplies them into `scale`.
Value* StripFactors(Value* value, float& scale) {
  while (value->use_count() == 1) {
    const std::optional<WithScalar> scaled = AsScaled(value);
    if (!scaled) break;
    scale *= scaled->scalar;
    value = scaled->x;
  }
  return value;
}

std::optional<Pattern> MatchProduct(Value* scores) {
  Pattern pattern;
  const Node* product = SoleProducer(StripFactors(scores, pattern.scale), "MatMul");
  if (!product) return std::nullopt;
  pattern.query = StripFactors(product->input(0), pattern.scale);
  pattern.key = StripFactors(product->input(1), pattern.scale);
  return pattern;
}

std::optional<Pattern> MatchScores(Value* scores) {
  const Node* sum = SoleProducer(scores, "Add");
  if (!sum) return MatchProduct(scores);
  return EitherOrder(sum, [&](Value* product, Value* mask) {
    // A mask with more heads or rows than the scores would repeat them.
    std::optional<Pattern> pattern =
        SameDims(product, scores) ? MatchProduct(product) : std::nullopt;
    if (pattern) pattern->mask = mask;
    return pattern;
  });
}

// PyTorch guards against fully masked rows with Where(IsNaN(p), 0, p). Returns p.
Value* StripNanGuard(const Value* value) {
  const Node* where = SoleProducer(value, "Where");
  if (!where || ScalarOf(where->input(1)) != 0.F) return nullptr;
  Value* p = where->input(2);
  const Node* test = SoleProducer(where->input(0), "IsNaN");
  return test && test->input(0) == p && p->use_count() == 2 && SameDims(p, value) ? p : nullptr;
}

bool IsOverKeys(const Node& softmax) {
  const auto axis = softmax.attribute<int64_t>("axis", -1);
  return axis == -1 || axis == 3;
}

// MatMul would also broadcast, as when heads share their keys. The fused node does not.
bool HaveSameHeads(const Value* a, const Value* b) {
  return HasRank(a, 4) && HasRank(b, 4) && a->type.dim(0) == b->type.dim(0) &&
         a->type.dim(1) == b->type.dim(1);
}

Value* Fuse(Rewriter& rewriter, const Node& node) {
  if (node.op != "MatMul") return nullptr;
  const Value* guarded = StripNanGuard(node.input(0));
  const Node* softmax =
      guarded ? Producer(guarded, "Softmax") : SoleProducer(node.input(0), "Softmax");
  if (!softmax || !IsOverKeys(*softmax)) return nullptr;
  const std::optional<Pattern> pattern = MatchScores(softmax->input(0));
  Value* values = node.input(1);
  if (!pattern || !HaveSameHeads(pattern->query, pattern->key) ||
      !HaveSameHeads(pattern->query, values)) {
    return nullptr;
  }
  Attributes attributes = {{"scale", pattern->scale}};
  if (guarded) attributes["zero_nan"] = int64_t{1};
  const Shape swap_heads = {0, 2, 1, 3};
  Value* fused = rewriter.Emit(
      "sluice.Attention",
      {rewriter.EmitGlue(pattern->query, swap_heads), rewriter.EmitGlue(pattern->key, {0, 3, 1, 2}),
       rewriter.EmitGlue(values, swap_heads), pattern->mask},
      attributes, softmax);
  return rewriter.EmitGlue(fused, swap_heads);
}

}  // namespace

absl::StatusOr<bool> FuseAttention(Graph& graph) { return Rewriter::ApplyToFloat32(graph, Fuse); }

}  // namespace sluice
