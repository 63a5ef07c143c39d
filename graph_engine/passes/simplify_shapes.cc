// Removes and merges the nodes that only move elements, and the arithmetic on shapes behind them.
#include <algorithm>
#include <span>

#include "graph_engine/ir/onnx_dtype.h"
#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/rewriter.h"

namespace sluice {
namespace {

// Whether each number of an Expand's shape is 1 or the size that it meets. Inference only assumes
// so, and leaves the check to the run.
bool HasValidShape(const Node& expand) {
  const std::optional<Dims>& shape = expand.input(1)->type.elements;
  return shape &&
         std::ranges::equal(
             *shape, std::span(*expand.output()->type.dims).last(shape->size()),
             [](const Dim& given, const Dim& size) { return given == 1 || given == size; });
}

bool DoesNothing(const Node& node) {
  const Value* x = node.input(0);
  if (node.op == "Cast" || node.op == "CastLike") return x->type.dtype == node.output()->type.dtype;
  if (node.op == "Reshape" || node.op == "Flatten") return SameDims(x, node.output());
  if (node.op == "Expand") return SameDims(x, node.output()) && HasValidShape(node);
  if (node.op == "Dropout") {
    const Value* training = node.input(2);
    return (!training || (training->is_constant() && !training->constant().At<bool>(0))) &&
           (node.outputs.size() == 1 || node.outputs[1]->use_count() == 0);
  }
  const std::optional<Shape> perm = Permutation(&node);
  return node.op == "Identity" || (perm && std::ranges::is_sorted(*perm));
}

Value* MergeTransposes(Rewriter& rewriter, const Node& node) {
  const Node* inner = Producer(node.input(0), "Transpose");
  const std::optional<Shape> first = Permutation(inner);
  std::optional<Shape> perm = Permutation(&node);
  if (!first || !perm) return nullptr;
  for (int64_t& axis : *perm) axis = (*first)[axis];
  if (std::ranges::is_sorted(*perm)) return inner->input(0);
  return rewriter.Emit("Transpose", {inner->input(0)}, {{"perm", *perm}});
}

// PyTorch transposes keys as [b,h,s,d] -> [b*h,s,d] -> [b*h,d,s] -> [b,h,d,s]. That is one
// Transpose.
Value* MergeFlattenedTranspose(Rewriter& rewriter, const Node& node) {
  const Node* transpose = SoleProducer(node.input(0), "Transpose");
  if (Permutation(transpose) != Shape{0, 2, 1}) return nullptr;
  const Node* flatten = Producer(transpose->input(0), "Reshape");
  if (!flatten || !HasRank(flatten->input(0), 4)) return nullptr;
  const Dims& x = *flatten->input(0)->type.dims;
  if (flatten->output()->type.dims != Dims{x[0] * x[1], x[2], x[3]} ||
      node.output()->type.dims != Dims{x[0], x[1], x[3], x[2]}) {
    return nullptr;
  }
  return rewriter.Emit("Transpose", {flatten->input(0)}, {{"perm", Shape{0, 1, 3, 2}}});
}

// Gemm needs a matrix, so models flatten their rows for it. A Linear takes them as they are, and
// can then take in what follows it.
Value* UnflattenLinear(Rewriter& rewriter, const Node& node) {
  const Node* linear = SoleProducer(node.input(0), "sluice.Linear");
  const Node* flatten = linear ? Producer(linear->input(0), "Reshape") : nullptr;
  if (!flatten || linear->input(3) || !HasRank(linear->output(), 2)) return nullptr;
  Dims dims = *flatten->input(0)->type.dims;
  if (dims.empty() || dims.back() != flatten->output()->type.dim(1)) return nullptr;
  dims.back() = linear->output()->type.dim(1);
  if (node.output()->type.dims != dims) return nullptr;
  std::vector<Value*> inputs = linear->inputs;
  inputs[0] = flatten->input(0);
  return rewriter.Emit(linear->op, inputs, linear->attributes, linear);
}

// [batch,seq,384] -> [batch,seq,12,32] needs no computed shape: it is the constant [0,0,12,32].
Value* UseConstantShape(Rewriter& rewriter, const Node& node) {
  const TensorType& from = node.input(0)->type;
  const TensorType& to = node.output()->type;
  if (node.input(1)->is_constant() || !from.has_rank() || !to.has_rank()) return nullptr;
  Shape shape;
  for (int64_t axis = 0; axis < to.rank(); ++axis) {
    const Dim& dim = to.dim(axis);
    if (axis < from.rank() && dim == from.dim(axis) && !dim.is_constant()) {
      shape.push_back(0);
    } else if (dim.is_constant() && dim != 0) {
      shape.push_back(dim.value());
    } else {
      shape.push_back(-1);
    }
  }
  // A -1 beside a copied size would fail when that size is zero, and would hide a wrong shape.
  const auto free_sizes = std::ranges::count(shape, -1);
  if (free_sizes > 1 || (free_sizes == 1 && (std::ranges::count(shape, 0) > 0 ||
                                             Product(*from.dims) != Product(*to.dims)))) {
    return nullptr;
  }
  return rewriter.Emit("Reshape", {node.input(0), rewriter.Integers(shape)});
}

Value* Simplify(Rewriter& rewriter, const Node& node) {
  if (DoesNothing(node)) return node.input(0);
  if (node.op == "CastLike") {
    Attributes attributes = node.attributes;
    attributes["to"] = DTypeToOnnx(node.output()->type.dtype);
    return rewriter.Emit("Cast", {node.input(0)}, std::move(attributes));
  }
  if (node.op == "Transpose") return MergeTransposes(rewriter, node);
  if (node.op != "Reshape") return nullptr;
  if (Value* linear = UnflattenLinear(rewriter, node)) return linear;
  Value* transposed = MergeFlattenedTranspose(rewriter, node);
  return transposed ? transposed : UseConstantShape(rewriter, node);
}

}  // namespace

absl::StatusOr<bool> SimplifyShapes(Graph& graph) { return Rewriter::Apply(graph, Simplify); }

}  // namespace sluice
