// Finds the products with constant 8-bit weights, however a quantised model spells them:
//
//   Conv, MatMul or Gemm of DequantizeLinear(x) and DequantizeLinear(w)
//   Cast(MatMulInteger(x, w)) * (x's scale * w's scale)
//   QLinearConv
//
// and makes them sluice.QuantizedConv, which has its channels last, or sluice.QuantizedLinear. It
// runs before constants are folded, which would turn the weights into floats.
#include <algorithm>
#include <optional>
#include <vector>

#include "graph_engine/ops/quantized/fused.h"
#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/quantized.h"
#include "graph_engine/passes/rewriter.h"

namespace sluice {
namespace {

struct Quantized {
  Value* integers;
  Value* scale;
  Value* zero_point;  // May be null.
};

Quantized InputsFrom(const Node& node, size_t first) {
  return {node.input(first), node.input(first + 1), node.input(first + 2)};
}

bool IsWeights(const Value* value, int64_t rank) {
  return IsBytes(value) && value->is_constant() && HasRank(value, rank) &&
         value->constant().size() > 0;
}

bool IsList(const Value* value, const Dim& count) { return value->type.dims == Dims{count}; }

// Whether it has one number, or one for each position on that axis of the weights.
bool FitsAxis(const Value* parameter, const Value* weights, int64_t axis) {
  return !parameter || IsOneNumber(parameter) || IsList(parameter, weights->type.dim(axis));
}

// `axis` is that of the outputs.
std::optional<Quantized> DequantizedWeights(const Value* value, int64_t rank, int64_t axis) {
  const Node* node = Producer(value, "DequantizeLinear");
  if (!node || !IsWeights(node->input(0), rank)) return std::nullopt;
  const Quantized w = InputsFrom(*node, 0);
  const bool along_outputs = node->attribute<int64_t>("block_size", 0) == 0 &&
                             FromFront(node->attribute<int64_t>("axis", 1), rank) == axis;
  if (w.scale->type.dtype != DType::kFloat32 || !FitsAxis(w.scale, w.integers, axis) ||
      !(IsOneNumber(w.scale) || along_outputs)) {
    return std::nullopt;
  }
  return w;
}

std::vector<Value*> FusedInputs(const Quantized& x, const Quantized& w, Value* bias) {
  return {x.integers, w.integers, bias, nullptr, x.scale, x.zero_point, w.scale, w.zero_point};
}

Value* EmitConv(Rewriter& rewriter, const Node& node, std::vector<Value*> inputs) {
  inputs[fused::kX] = rewriter.EmitGlue(inputs[fused::kX], {0, 2, 3, 1});
  return rewriter.EmitGlue(rewriter.Emit("sluice.QuantizedConv", inputs, node.attributes),
                           {0, 3, 1, 2});
}

// With groups, the products are too short to gain from integers.
bool HasOneGroup(const Node& conv) { return conv.attribute<int64_t>("group", 1) == 1; }

Value* FuseDequantized(Rewriter& rewriter, const Node& node) {
  const bool is_conv = node.op == "Conv";
  if (!is_conv && node.op != "MatMul" && node.op != "Gemm") return nullptr;
  const auto transposed = node.attribute<int64_t>("transB", 0);
  const int64_t axis = is_conv || transposed ? 0 : 1;
  const Node* x = WholeDequantizer(node.input(0));
  const std::optional<Quantized> w = DequantizedWeights(node.input(1), is_conv ? 4 : 2, axis);
  Value* bias = node.input(2);
  if (!x || !w || !HasOneGroup(node) || (bias && !IsList(bias, w->integers->type.dim(axis))) ||
      node.attribute<int64_t>("transA", 0) != 0 || node.attribute("alpha", 1.F) != 1 ||
      node.attribute("beta", 1.F) != 1) {
    return nullptr;
  }
  const std::vector<Value*> inputs = FusedInputs(InputsFrom(*x, 0), *w, bias);
  return is_conv ? EmitConv(rewriter, node, inputs)
                 : rewriter.Emit("sluice.QuantizedLinear", inputs, {{"transB", transposed}});
}

// As ONNX Runtime's dynamic quantisation writes it.
Value* FuseScaledIntegers(Rewriter& rewriter, const Node& node) {
  return EitherOrder(&node, [&](Value* sums, Value* scales) -> Value* {
    const Node* cast = SoleProducer(sums, "Cast");
    const Node* product = cast ? SoleProducer(cast->input(0), "MatMulInteger") : nullptr;
    if (!product || !IsWeights(product->input(1), 2) || !SameDims(sums, node.output())) {
      return nullptr;
    }
    return EitherOrder(Producer(scales, "Mul"), [&](Value* x_scale, Value* w_scale) -> Value* {
      const Quantized x = {product->input(0), x_scale, product->input(2)};
      const Quantized w = {product->input(1), w_scale, product->input(3)};
      if (!IsOneNumber(x.scale) || (x.zero_point && !IsOneNumber(x.zero_point)) ||
          !FitsAxis(w.scale, w.integers, 1) || !FitsAxis(w.zero_point, w.integers, 1)) {
        return nullptr;
      }
      return rewriter.Emit("sluice.QuantizedLinear", FusedInputs(x, w, nullptr), {}, product);
    });
  });
}

Value* EmitDequantize(Rewriter& rewriter, const Quantized& x) {
  return rewriter.Emit("DequantizeLinear", {x.integers, x.scale, x.zero_point},
                       {{"axis", int64_t{0}}});
}

Value* ConvertQLinearConv(Rewriter& rewriter, const Node& node) {
  const Quantized x = InputsFrom(node, 0);
  const Quantized w = InputsFrom(node, 3);
  Value* bias = node.input(8);
  if (!IsWeights(w.integers, 4)) return nullptr;
  if (HasOneGroup(node)) {
    std::vector<Value*> inputs = FusedInputs(x, w, bias);
    inputs.insert(inputs.end(), {node.input(6), node.input(7)});
    return EmitConv(rewriter, node, inputs);
  }
  if (!SameDims(w.scale, w.zero_point)) return nullptr;
  if (bias) {
    bias = EmitDequantize(rewriter, {bias, rewriter.Emit("Mul", {x.scale, w.scale}), nullptr});
  }
  Value* y = rewriter.Emit("Conv", {EmitDequantize(rewriter, x), EmitDequantize(rewriter, w), bias},
                           node.attributes);
  return rewriter.Emit("QuantizeLinear", {y, node.input(6), node.input(7)});
}

// Spelt out, it can follow a change of layout, and join a convolution.
Value* ExpandQLinearAdd(Rewriter& rewriter, const Node& node) {
  if (!HasRank(node.output(), 4) || !node.input(7)) return nullptr;
  Value* sum = rewriter.Emit("Add", {EmitDequantize(rewriter, InputsFrom(node, 0)),
                                     EmitDequantize(rewriter, InputsFrom(node, 3))});
  return rewriter.Emit("QuantizeLinear", {sum, node.input(6), node.input(7)});
}

Value* Convert(Rewriter& rewriter, const Node& node) {
  // Models that were trained to be quantised hold their weights as floats.
  if (node.op == "QuantizeLinear") return FoldNode(rewriter, node);
  // Otherwise inference has checked nothing.
  if (!node.output()->type.has_rank()) return nullptr;
  if (node.op == "QLinearConv") return ConvertQLinearConv(rewriter, node);
  if (node.op == "com.microsoft::QLinearAdd") return ExpandQLinearAdd(rewriter, node);
  if (node.output()->type.dtype != DType::kFloat32) return nullptr;
  return node.op == "Mul" ? FuseScaledIntegers(rewriter, node) : FuseDequantized(rewriter, node);
}

}  // namespace

absl::StatusOr<bool> UseIntegerProducts(Graph& graph) { return Rewriter::Apply(graph, Convert); }

}  // namespace sluice
