// Moves what follows a sluice.Linear or a sluice.Conv, quantised or not, into it. They compute
//
//   activation(product + bias + residual)
//
// so a scale or a bias can go in before there is a residual, and a residual before there is an
// activation. Each saves writing and rereading the whole result.
#include <algorithm>
#include <cmath>
#include <vector>

#include "graph_engine/ops/math/activation.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/rewriter.h"

namespace sluice {
namespace {

enum Input : uint8_t { kX, kWeights, kBias, kResidual, kInputCount };

// The node that makes `value`, if it can take in more.
const Node* OpenProduct(const Value* value) {
  for (const char* op :
       {"sluice.Conv", "sluice.Linear", "sluice.QuantizedConv", "sluice.QuantizedLinear"}) {
    const Node* node = SoleProducer(value, op);
    if (node && !node->attributes.contains("activation")) return node;
  }
  return nullptr;
}

std::vector<Value*> AllInputs(const Node& product) {
  std::vector<Value*> inputs = product.inputs;
  inputs.resize(std::max<size_t>(inputs.size(), kInputCount));
  return inputs;
}

bool HasConstantBiasOnly(const Node& product) {
  return !product.input(kResidual) &&
         (!product.input(kBias) || IsFloatConstant(product.input(kBias)));
}

// A copy of `tensor` in which each element x at position i of `axis` is combine(x, vector[i]).
template <typename Combine>
Value* Combined(Rewriter& rewriter, const Tensor& tensor, int64_t axis, const Tensor& vector,
                Combine combine) {
  absl::StatusOr<Tensor> result = tensor.Clone();
  rewriter.Fail(result.status());
  if (!result.ok()) return rewriter.Constant(tensor);
  const AxisSplit split(tensor.shape(), axis);
  auto* x = result->data<float>();
  for (int64_t row = 0; row < split.outer * split.size; ++row) {
    const float operand = vector.data<float>()[row % split.size];
    for (int64_t i = 0; i < split.inner; ++i, ++x) *x = combine(*x, operand);
  }
  return rewriter.Constant(*result);
}

Value* FuseScale(Rewriter& rewriter, const Node& product, Value* factor) {
  const std::optional<Tensor> scale = AsLastAxisVector(factor, product.output());
  if (!scale || !HasConstantBiasOnly(product) || !IsFloatConstant(product.input(kWeights)) ||
      !std::ranges::all_of(scale->values<float>(), [](float x) { return std::isfinite(x); })) {
    return nullptr;
  }
  const bool outputs_first =
      product.op == "sluice.Conv" || product.attribute<int64_t>("transB", 0) != 0;
  std::vector<Value*> inputs = AllInputs(product);
  inputs[kWeights] = Combined(rewriter, inputs[kWeights]->constant(), outputs_first ? 0 : 1, *scale,
                              std::multiplies());
  if (inputs[kBias]) {
    inputs[kBias] = Combined(rewriter, inputs[kBias]->constant(), 0, *scale, std::multiplies());
  }
  return rewriter.Emit(product.op, inputs, product.attributes, &product);
}

Value* FuseAddend(Rewriter& rewriter, const Node& product, Value* addend) {
  std::vector<Value*> inputs = AllInputs(product);
  const std::optional<Tensor> bias = AsLastAxisVector(addend, product.output());
  if (bias && HasConstantBiasOnly(product)) {
    inputs[kBias] = inputs[kBias]
                        ? Combined(rewriter, inputs[kBias]->constant(), 0, *bias, std::plus())
                        : rewriter.Constant(*bias);
  } else if (!inputs[kResidual] && SameDims(addend, product.output())) {
    inputs[kResidual] = addend;
  } else {
    return nullptr;
  }
  return rewriter.Emit(product.op, inputs, product.attributes, &product);
}

Value* Fuse(Rewriter& rewriter, const Node& node) {
  if (node.op == "Add" || node.op == "Mul" || (node.op == "Sum" && node.inputs.size() == 2)) {
    return EitherOrder(&node, [&](Value* a, Value* b) -> Value* {
      const Node* product = OpenProduct(a);
      if (!product) return nullptr;
      return node.op == "Mul" ? FuseScale(rewriter, *product, b)
                              : FuseAddend(rewriter, *product, b);
    });
  }
  const Node* product = OpenProduct(node.input(0));
  const std::optional<kernels::Activation> activation = product ? AsActivation(node) : std::nullopt;
  if (!activation) return nullptr;
  Attributes attributes = product->attributes;
  WriteFusedActivation(*activation, attributes);
  return rewriter.Emit(product->op, product->inputs, attributes, product);
}

}  // namespace

absl::StatusOr<bool> FuseEpilogues(Graph& graph) { return Rewriter::ApplyToFloat32(graph, Fuse); }

}  // namespace sluice
