// Lays images out as [batch, height, width, channels], in which a convolution is a matrix product
// and the other windows are vectorised over channels.
//
// Each convolution and pool is replaced by its channels-last form between two Transposes. The one
// after it is pushed on through element-wise nodes, until the next convolution cancels it.
#include <algorithm>
#include <string_view>

#include "graph_engine/ops/math/activation.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/quantized.h"
#include "graph_engine/passes/rewriter.h"

namespace sluice {
namespace {

Shape ToLastPerm() { return {0, 2, 3, 1}; }
Shape ToFirstPerm() { return {0, 3, 1, 2}; }

// The channels-last value that `value` was converted from.
Value* ChannelsLastSource(const Value* value) {
  const Node* transpose = Producer(value, "Transpose");
  return Permutation(transpose) == ToFirstPerm() ? transpose->input(0) : nullptr;
}

Value* ToLast(Rewriter& rewriter, Value* value) {
  if (Value* source = ChannelsLastSource(value)) return source;
  if (value->is_constant()) {
    Shape shape = value->constant().shape();
    shape.insert(shape.begin(), 4 - shape.size(), 1);
    value = rewriter.Constant(value->constant().Reshaped(shape));
  }
  return rewriter.EmitGlue(value, ToLastPerm());
}

Value* ToFirst(Rewriter& rewriter, Value* value) { return rewriter.EmitGlue(value, ToFirstPerm()); }

// Empty weights may state any number of filters, and packing would walk through them all.
bool CanPackWeights(const Node& conv) {
  return conv.input(1)->is_constant() && conv.input(1)->constant().size() > 0;
}

bool HasChannelsLastForm(const Node& node) {
  if (!HasRank(node.input(0), 4)) return false;
  if (node.op == "Conv") return CanPackWeights(node);
  if (node.op == "MaxPool" || node.op == "AveragePool") return true;
  // These read their input once, which is not worth a transpose.
  return (node.op == "GlobalMaxPool" || node.op == "GlobalAveragePool") &&
         ChannelsLastSource(node.input(0));
}

bool IsSpatialMean(const Node& node) {
  return node.op == "ReduceMean" && ChannelsLastSource(node.input(0)) &&
         ReducedAxes(node) == Shape{2, 3};
}

bool CanFollowLayout(const Node& node) {
  constexpr std::string_view kOperators[] = {"Add", "Sub", "Mul",   "Div",    "Max",
                                             "Min", "Sum", "PRelu", "Concat", "Clip"};
  const auto is_small_constant = [](const Value* v) {
    return !v || (v->is_constant() && v->type.rank() <= 4);
  };
  return std::ranges::any_of(node.inputs, ChannelsLastSource) &&
         std::ranges::all_of(
             node.inputs,
             [&](Value* v) { return ChannelsLastSource(v) || is_small_constant(v); }) &&
         (std::ranges::count(kOperators, node.op) > 0 || AsActivation(node));
}

bool CanFollowLayoutOnBytes(const Node& node) {
  return (IsWholeTensor(&node, "QuantizeLinear") || IsWholeTensor(&node, "DequantizeLinear")) &&
         ChannelsLastSource(node.input(0));
}

bool PoolsBytes(const Node& node) {
  return node.op == "MaxPool" && node.outputs.size() == 1 && IsBytes(node.input(0)) &&
         ChannelsLastSource(node.input(0));
}

Value* FollowLayout(Rewriter& rewriter, const Node& node) {
  std::vector<Value*> inputs = node.inputs;
  for (Value*& input : inputs) {
    if (input && !IsOneNumber(input) && !(input->is_constant() && input->constant().size() == 1)) {
      input = ToLast(rewriter, input);
    }
  }
  Attributes attributes = node.attributes;
  if (node.op == "Concat") {
    attributes["axis"] = ToFirstPerm()[FromFront(node.attribute<int64_t>("axis", 0), 4)];
  }
  return ToFirst(rewriter, rewriter.Emit(node.op, inputs, attributes));
}

Value* ConvertFusedConv(Rewriter& rewriter, const Node& node) {
  Value* residual = node.input(3);
  if (!HasRank(node.input(0), 4) || !CanPackWeights(node) || (residual && !HasRank(residual, 4))) {
    return nullptr;
  }
  AttributeReader given(node.attributes);
  Attributes attributes = node.attributes;
  attributes.erase("activation_params");
  WriteFusedActivation(ReadFusedConvActivation(given), attributes);
  return ToFirst(rewriter,
                 rewriter.Emit("sluice.Conv",
                               {ToLast(rewriter, node.input(0)), node.input(1), node.input(2),
                                residual ? ToLast(rewriter, residual) : nullptr},
                               attributes));
}

Value* Convert(Rewriter& rewriter, const Node& node) {
  if (HasChannelsLastForm(node)) {
    std::vector<Value*> inputs = node.inputs;
    inputs[0] = ToLast(rewriter, inputs[0]);
    return ToFirst(rewriter, rewriter.Emit("sluice." + node.op, inputs, node.attributes));
  }
  if (node.op == "com.microsoft::FusedConv") return ConvertFusedConv(rewriter, node);
  if (IsSpatialMean(node)) {
    Value* mean = rewriter.Emit("sluice.GlobalAveragePool", {ToLast(rewriter, node.input(0))});
    return HasRank(node.output(), 4) ? ToFirst(rewriter, mean) : rewriter.Emit("Flatten", {mean});
  }
  return CanFollowLayout(node) ? FollowLayout(rewriter, node) : nullptr;
}

}  // namespace

absl::StatusOr<bool> UseChannelsLast(Graph& graph) {
  return Rewriter::Apply(graph, [](Rewriter& rewriter, const Node& node) {
    if (CanFollowLayoutOnBytes(node)) return FollowLayout(rewriter, node);
    if (PoolsBytes(node)) return Convert(rewriter, node);
    return IsOnFloat32(node) ? Convert(rewriter, node) : nullptr;
  });
}

}  // namespace sluice
