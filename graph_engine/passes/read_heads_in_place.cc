// Has sluice.Attention read a cache of keys and values as it lies, which spares copying it twice
// for each token: once to put the rows before the heads, and once to repeat shared heads.
#include <vector>

#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/rewriter.h"

namespace sluice {
namespace {

// The x of [b,h,s,d] in Reshape(Expand(x as [b,h,1,s,d]) to [b,h,n,s,d]) to [b,h*n,s,d].
Value* SharedHeads(const Value* repeated) {
  const Node* reshape = Producer(repeated, "Reshape");
  const Node* expand = reshape ? Producer(reshape->input(0), "Expand") : nullptr;
  if (!expand || !HasRank(expand->output(), 5)) return nullptr;
  const Node* view = Producer(expand->input(0), "Unsqueeze");
  if (!view) view = Producer(expand->input(0), "Reshape");
  if (!view || !HasRank(view->input(0), 4)) return nullptr;
  const Dims& x = *view->input(0)->type.dims;
  const Dim& copies = expand->output()->type.dim(2);
  const bool repeats = view->output()->type.dims == Dims{x[0], x[1], 1, x[2], x[3]} &&
                       expand->output()->type.dims == Dims{x[0], x[1], copies, x[2], x[3]} &&
                       repeated->type.dims == Dims{x[0], x[1] * copies, x[2], x[3]};
  return repeats ? view->input(0) : nullptr;
}

Value* Absorb(Rewriter& rewriter, const Node& node) {
  if (node.op != "sluice.Attention" || node.attributes.contains("heads_first")) return nullptr;
  std::vector<Value*> inputs = node.inputs;
  Shape heads_first;
  for (const int64_t i : {0, 1, 2}) {
    const Node* transpose = Producer(inputs[i], "Transpose");
    if (Permutation(transpose) != Shape{0, 2, 1, 3}) continue;
    inputs[i] = transpose->input(0);
    heads_first.push_back(i);
  }
  if (heads_first.empty()) return nullptr;
  const auto shared = [&](size_t i) {
    return inputs[i] != node.input(i) ? SharedHeads(inputs[i]) : nullptr;
  };
  Value* keys = shared(1);
  Value* values = shared(2);
  if (keys && values && keys->type.dim(1) == values->type.dim(1)) {
    inputs[1] = keys;
    inputs[2] = values;
  }
  Attributes attributes = node.attributes;
  attributes["heads_first"] = heads_first;
  return rewriter.Emit(node.op, inputs, attributes);
}

}  // namespace

absl::StatusOr<bool> ReadHeadsInPlace(Graph& graph) {
  return Rewriter::ApplyToFloat32(graph, Absorb);
}

}  // namespace sluice
