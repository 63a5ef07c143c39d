// Lays images out as [batch, height, width, channels], in which a convolution is a matrix product
// and the other windows are vectorised over channels.
//
// Sequences likewise become [batch, length, channels].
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

Shape ToLastPerm(int64_t rank) { return rank == 4 ? Shape{0, 2, 3, 1} : Shape{0, 2, 1}; }
Shape ToFirstPerm(int64_t rank) { return rank == 4 ? Shape{0, 3, 1, 2} : Shape{0, 2, 1}; }

bool IsImage(const Value* value) { return HasRank(value, 3) || HasRank(value, 4); }

// The channels-last value that `value` was converted from.
Value* ChannelsLastSource(const Value* value) {
  const Node* transpose = Producer(value, "Transpose");
  return IsImage(value) && Permutation(transpose) == ToFirstPerm(value->type.rank())
             ? transpose->input(0)
             : nullptr;
}

// A constant may have less than that rank.
Value* ToLast(Rewriter& rewriter, Value* value, int64_t rank) {
  if (Value* source = ChannelsLastSource(value)) return source;
  if (value->is_constant()) {
    Shape shape = value->constant().shape();
    shape.insert(shape.begin(), rank - shape.size(), 1);
    value = rewriter.Constant(value->constant().Reshaped(shape));
  }
  return rewriter.EmitGlue(value, ToLastPerm(rank));
}

Value* ToLast(Rewriter& rewriter, Value* value) {
  return ToLast(rewriter, value, value->type.rank());
}

Value* ToFirst(Rewriter& rewriter, Value* value) {
  return rewriter.EmitGlue(value, ToFirstPerm(value->type.rank()));
}

// Empty weights may state any number of filters, and packing would walk through them all.
bool CanPackWeights(const Node& conv) {
  return conv.input(1)->is_constant() && conv.input(1)->constant().size() > 0;
}

bool HasChannelsLastForm(const Node& node) {
  if (!IsImage(node.input(0)) || !IsImage(node.output())) return false;
  if (node.op == "Conv") return CanPackWeights(node);
  if (node.op == "MaxPool" || node.op == "AveragePool") return true;
  // These read their input once, which is not worth a transpose.
  return (node.op == "GlobalMaxPool" || node.op == "GlobalAveragePool") &&
         ChannelsLastSource(node.input(0));
}

bool CanFollowLayout(const Node& node) {
  constexpr std::string_view kOperators[] = {"Add", "Sub",   "Mul",    "Div",  "Max", "Min",
                                             "Sum", "PRelu", "Concat", "Clip", "Sqrt"};
  if (!IsImage(node.output())) return false;
  const int64_t rank = node.output()->type.rank();
  const auto is_converted = [&](const Value* v) {
    return HasRank(v, rank) && ChannelsLastSource(v);
  };
  // One pixel, such as the gates of a squeeze and excitation, is the same in both layouts.
  const auto is_cheap = [&](const Value* v) {
    return !v || v->is_constant() || is_converted(v) ||
           (HasRank(v, rank) && Product(std::span(*v->type.dims).subspan(2)) == 1);
  };
  return std::ranges::any_of(node.inputs, is_converted) &&
         std::ranges::all_of(node.inputs, is_cheap) &&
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
  const int64_t rank = node.output()->type.rank();
  for (Value*& input : inputs) {
    if (input && !IsOneNumber(input) && !(input->is_constant() && input->constant().size() == 1)) {
      input = ToLast(rewriter, input, rank);
    }
  }
  Attributes attributes = node.attributes;
  if (node.op == "Concat") {
    attributes["axis"] = ToFirstPerm(rank)[FromFront(node.attribute<int64_t>("axis", 0), rank)];
  }
  return ToFirst(rewriter, rewriter.Emit(node.op, inputs, attributes));
}

Value* ConvertReduction(Rewriter& rewriter, const Node& node) {
  Value* source = ChannelsLastSource(node.input(0));
  std::optional<Shape> axes = ReducedAxes(node);
  if (!source || !axes) return nullptr;
  const int64_t rank = source->type.rank();
  const bool keeps_axes = HasRank(node.output(), rank);
  const bool is_spatial = axes == (rank == 4 ? Shape{2, 3} : Shape{2});
  if (!keeps_axes && !is_spatial) return nullptr;
  // A pool is faster, but refuses an empty image.
  const auto is_filled = [&](int64_t axis) {
    return (node.input(0)->type.dim(axis) - 1).IsProvablyNonNegative();
  };
  if (node.op == "ReduceMean" && is_spatial && std::ranges::all_of(*axes, is_filled)) {
    Value* mean = rewriter.Emit("sluice.GlobalAveragePool", {source});
    return keeps_axes ? ToFirst(rewriter, mean) : rewriter.Emit("Flatten", {mean});
  }
  for (int64_t& axis : *axes) axis = ToFirstPerm(rank)[axis];
  Value* result = rewriter.Emit(node.op, {source, rewriter.Integers(*axes)}, node.attributes);
  return keeps_axes ? ToFirst(rewriter, result) : result;
}

Value* ConvertPad(Rewriter& rewriter, const Node& node) {
  Value* source = ChannelsLastSource(node.input(0));
  const std::optional<Shape> pads = node.input(1)->type.StaticIntegers();
  if (!source || !pads || node.input(3) || !IsImage(node.output())) return nullptr;
  const int64_t rank = source->type.rank();
  Shape moved;
  for (const int64_t side : {int64_t{0}, rank}) {
    for (const int64_t axis : ToLastPerm(rank)) moved.push_back((*pads)[side + axis]);
  }
  return ToFirst(rewriter, rewriter.Emit("Pad", {source, rewriter.Integers(moved), node.input(2)},
                                         node.attributes));
}

Value* ConvertFusedConv(Rewriter& rewriter, const Node& node) {
  Value* residual = node.input(3);
  if (!HasRank(node.output(), 4) || !CanPackWeights(node) || (residual && !HasRank(residual, 4))) {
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
  if (node.op == "Pad") return ConvertPad(rewriter, node);
  if (node.op.starts_with("Reduce")) return ConvertReduction(rewriter, node);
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
