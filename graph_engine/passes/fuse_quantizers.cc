// Moves a QuantizeLinear into what feeds it, so that tensors stay bytes from one step to the next:
//
//   Quantize(product)                                         the product, with a quantised result
//   Quantize(Dequantize(that) + Dequantize(r)), maybe clamped the same, with the residual r
//   Quantize(MaxPool(Dequantize(x)))                          MaxPool(x), if the parameters are
//   equal
#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "graph_engine/ops/math/activation.h"
#include "graph_engine/ops/quantized/fused.h"
#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/quantized.h"
#include "graph_engine/passes/rewriter.h"

namespace sluice {
namespace {

using fused::kOfY;
using fused::kResidual;

const Node* SoleProduct(const Value* value) {
  const Node* node = SoleProducer(value, "sluice.QuantizedConv");
  if (!node) node = SoleProducer(value, "sluice.QuantizedLinear");
  return node && !node->input(kResidual) ? node : nullptr;
}

bool IsClamp(const kernels::Activation& activation) {
  return activation.kind == kernels::Activation::Kind::kClamp &&
         activation.alpha <= activation.beta;
}

bool SameConstants(const Value* a, const Value* b) {
  if (!a || !b) return a == b;
  return a->is_constant() && b->is_constant() && a->type.dtype == b->type.dtype &&
         std::ranges::equal(std::span(a->constant().bytes(), a->constant().byte_size()),
                            std::span(b->constant().bytes(), b->constant().byte_size()));
}

// Whether `node` has that scale and zero point, and they keep both the order and every integer.
bool HasParameters(const Node& node, const Value* scale, const Value* zero_point) {
  const float number = ScalarOf(scale).value_or(0);
  return number > 1e-30F && number < 1e30F && SameConstants(node.input(1), scale) &&
         SameConstants(node.input(2), zero_point);
}

void SetParameters(std::vector<Value*>& inputs, Parameters where, const Node& node) {
  inputs.resize(fused::kInputs);
  inputs[where.scale] = node.input(1);
  inputs[where.zero_point] = node.input(2);
}

Value* FuseIntoProduct(Rewriter& rewriter, const Node& quantize, const Node& product) {
  AttributeReader attributes(product.attributes);
  if (!IsClamp(ReadFusedActivation(attributes))) return nullptr;
  std::vector<Value*> inputs = product.inputs;
  SetParameters(inputs, kOfY, quantize);
  return rewriter.Emit(product.op, inputs, product.attributes, &product);
}

Value* FuseSum(Rewriter& rewriter, const Node& quantize) {
  const Value* sum = quantize.input(0);
  const std::optional<kernels::Activation> clamp =
      sum->use_count() == 1 && sum->producer() ? AsActivation(*sum->producer()) : std::nullopt;
  if (clamp && IsClamp(*clamp)) sum = sum->producer()->input(0);
  return EitherOrder(SoleProducer(sum, "Add"), [&](Value* a, Value* b) -> Value* {
    const Node* first = a->use_count() == 1 ? WholeDequantizer(a) : nullptr;
    const Node* second = WholeDequantizer(b);
    const Node* product = first ? SoleProduct(first->input(0)) : nullptr;
    if (!product || !second || product->attributes.contains("activation") || !SameDims(a, b) ||
        first->input(0)->type.dtype != second->input(0)->type.dtype ||
        !HasParameters(*first, product->input(kOfY.scale), product->input(kOfY.zero_point))) {
      return nullptr;
    }
    std::vector<Value*> inputs = product->inputs;
    SetParameters(inputs, kOfY, quantize);
    SetParameters(inputs, fused::kOfResidual, *second);
    SetParameters(inputs, fused::kOfProduct, *first);
    inputs[kResidual] = second->input(0);
    Attributes attributes = product->attributes;
    if (clamp) WriteFusedActivation(*clamp, attributes);
    return rewriter.Emit(product->op, inputs, attributes, product);
  });
}

// The integers behind `value`, if `quantize` would give them back.
Value* SameIntegers(const Value* value, const Node& quantize) {
  const Node* source = WholeDequantizer(value);
  return source && HasParameters(*source, quantize.input(1), quantize.input(2)) ? source->input(0)
                                                                                : nullptr;
}

Value* Fuse(Rewriter& rewriter, const Node& node) {
  if (!IsWholeTensor(&node, "QuantizeLinear") || !node.input(2)) return nullptr;
  if (const Node* product = SoleProduct(node.input(0))) {
    return FuseIntoProduct(rewriter, node, *product);
  }
  if (const Node* pool = SoleProducer(node.input(0), "sluice.MaxPool")) {
    Value* x = SameIntegers(pool->input(0), node);
    return x ? rewriter.Emit(pool->op, {x}, pool->attributes, pool) : nullptr;
  }
  Value* same = SameIntegers(node.input(0), node);
  return same ? same : FuseSum(rewriter, node);
}

}  // namespace

absl::StatusOr<bool> FuseQuantizers(Graph& graph) { return Rewriter::Apply(graph, Fuse); }

}  // namespace sluice
