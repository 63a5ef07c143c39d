#include "graph_engine/onnx/upgrade.h"

#include <algorithm>
#include <numeric>
#include <string_view>

#include "runtime/base/status.h"

namespace sluice {
namespace {

// An attribute that became an input.
struct Move {
  enum class Form : uint8_t { kSame, kList, kLikeData };

  std::string_view op_prefix;
  std::string_view attribute;
  size_t input;
  Form form = Form::kSame;
};

using enum Move::Form;

constexpr Move kMoves[] = {
    {"Clip", "min", 1, kLikeData},
    {"Clip", "max", 2, kLikeData},
    {"DFT", "axis", 2},
    {"Pad", "pads", 1},
    {"Pad", "value", 2, kLikeData},
    {"Reduce", "axes", 1},
    {"Slice", "starts", 1},
    {"Slice", "ends", 2},
    {"Slice", "axes", 3},
    {"Split", "split", 1},
    {"Squeeze", "axes", 1},
    {"TopK", "k", 1, kList},
    {"Unsqueeze", "axes", 1},
    {"Upsample", "scales", 1},
};

Value* AddHelper(Graph& graph, const Node& node, std::string op, std::vector<Value*> inputs) {
  const std::string name = absl::StrCat(node.name, "/", op);
  return graph.AddNode({node.name, std::move(op), std::move(inputs), {}, node.origins}, {name})
      .output();
}

void MoveAttributes(Graph& graph, Node& node) {
  for (const Move& move : kMoves) {
    if (!node.op.starts_with(move.op_prefix) || node.input(move.input) || !node.input(0)) continue;
    const auto attribute = node.attributes.find(move.attribute);
    if (attribute == node.attributes.end()) continue;
    const absl::StatusOr<Tensor> tensor = AsConstant(attribute->second);
    if (!tensor.ok()) continue;
    Value* value =
        graph.AddConstant(absl::StrCat(node.name, "/", move.attribute),
                          move.form == kList ? tensor->Reshaped({tensor->size()}) : *tensor);
    if (move.form == kLikeData) value = AddHelper(graph, node, "CastLike", {value, node.input(0)});
    node.inputs.resize(std::max(node.inputs.size(), move.input + 1));
    node.inputs[move.input] = value;
    node.attributes.erase(attribute);
  }
}

// Removes the attribute if it says what the newest operator does anyway.
void DropIf(Node& node, const std::string& name, int64_t value) {
  if (node.attribute(name, value + 1) == value) node.attributes.erase(name);
}

// Before NumPy's broadcasting, the second operand's axes began at `axis` of the first's.
void AlignOperand(Graph& graph, Node& node) {
  const bool is_slope = node.op == "PRelu";
  const bool broadcasts = node.attribute<int64_t>("broadcast", is_slope) != 0;
  node.attributes.erase("broadcast");
  if (!broadcasts || !(is_slope || node.attributes.contains("axis"))) return;
  if (!node.input(0) || !node.input(1)) return;
  const TensorType& a = node.input(0)->type;
  const TensorType& b = node.input(1)->type;
  const auto axis = node.attribute<int64_t>("axis", 1);
  if (!a.has_rank() || !b.has_rank() || axis < 0 || axis > a.rank() - b.rank()) return;
  node.attributes.erase("axis");
  Shape axes(a.rank() - b.rank() - axis);
  if (axes.empty()) return;
  std::iota(axes.begin(), axes.end(), b.rank());
  Value* list = graph.AddConstant(node.name + "/axes", Tensor::From({std::ssize(axes)}, axes));
  node.inputs[1] = AddHelper(graph, node, "Unsqueeze", {node.input(1), list});
}

// These had no choice of coordinates or of rounding.
void UpgradeResize(Node& node) {
  node.op = "Resize";
  node.inputs = {node.input(0), nullptr, node.input(1)};
  node.attributes["coordinate_transformation_mode"] = std::string("asymmetric");
  node.attributes["round_by_scale"] = int64_t{1};
}

}  // namespace

void UpgradeNode(int64_t operator_set, Graph& graph, Node& node) {
  const auto is = [&](std::string_view op, int64_t until) {
    return node.op == op && operator_set < until;
  };
  if (is("DFT", 20)) node.attributes.emplace("axis", int64_t{1});
  MoveAttributes(graph, node);
  if (operator_set < kFirstSetWithBroadcasting) {
    node.attributes.erase("consumed_inputs");
    DropIf(node, "is_test", 1);
    AlignOperand(graph, node);
  }
  if (is("BatchNormalization", 9)) DropIf(node, "spatial", 1);
  if (is("Scan", 9)) node.attributes["batched"] = int64_t{1};
  if (node.op == "Scatter") node.op = "ScatterElements";
  if (node.op == "Upsample" || is("Resize", 11)) UpgradeResize(node);
  if (is("Softmax", 13) || is("LogSoftmax", 13) || is("Hardmax", 13)) {
    node.attributes.emplace("axis", int64_t{1});
    node.attributes["flatten"] = int64_t{1};
  }
  if (is("RoiAlign", 16)) {
    node.attributes.emplace("coordinate_transformation_mode", std::string("output_half_pixel"));
  }
  if (is("GroupNormalization", 21)) node.attributes["by_group"] = int64_t{1};
  if (is("Attention", 24)) node.attributes["broadcast_mask"] = int64_t{1};
  if (const auto mode = node.attribute<std::string>("mode", "");
      is("GridSample", 20) && mode.starts_with("bi")) {
    node.attributes["mode"] = mode.substr(2);
  }
}

absl::StatusOr<Tensor> AsConstant(const Attribute& attribute) {
  if (const auto* x = std::get_if<Tensor>(&attribute)) return *x;
  if (const auto* x = std::get_if<int64_t>(&attribute)) return Tensor::From<int64_t>({}, {*x});
  if (const auto* x = std::get_if<float>(&attribute)) return Tensor::From<float>({}, {*x});
  if (const auto* x = std::get_if<std::string>(&attribute)) return Tensor::FromStrings({}, {*x});
  if (const auto* x = std::get_if<Shape>(&attribute)) return Tensor::From({std::ssize(*x)}, *x);
  if (const auto* x = std::get_if<std::vector<float>>(&attribute)) {
    return Tensor::From({std::ssize(*x)}, *x);
  }
  if (const auto* x = std::get_if<std::vector<std::string>>(&attribute)) {
    return Tensor::FromStrings({std::ssize(*x)}, *x);
  }
  return InvalidArgument("expected a tensor, found a graph");
}

}  // namespace sluice
