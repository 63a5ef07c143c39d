// Where a model keeps one row of a sequence, as a classifier keeps its class token, cuts that row
// out as early as it can. The last layer of an encoder then needs only keys and values for the
// rest.
//
//   Gather(Norm(Linear(x) + r), 0)   becomes   Gather(Norm(Linear(Slice(x)) + Slice(r)), 0)
#include <algorithm>
#include <limits>
#include <optional>
#include <ranges>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/rows.h"

namespace sluice {
namespace {

constexpr int64_t kToTheEnd = std::numeric_limits<int64_t>::max();
constexpr size_t kMask = 3;

std::optional<int64_t> OnlyInteger(const Value* value) {
  const std::optional<Shape> list = value ? value->type.StaticIntegers() : std::nullopt;
  return list && list->size() == 1 ? std::optional(list->front()) : std::nullopt;
}

// The one position on axis 1 that `node` reads.
std::optional<int64_t> KeptRow(const Node& node) {
  if ((node.op != "Gather" && node.op != "Slice") || !node.output()->type.has_rank()) return {};
  const auto is_rows = [&](int64_t axis) {
    return FromFront(axis, node.input(0)->type.rank()) == 1;
  };
  const std::optional<int64_t> row = OnlyInteger(node.input(1));
  if (!row || *row == kToTheEnd) return {};
  if (node.op == "Gather") return is_rows(node.attribute<int64_t>("axis", 0)) ? row : std::nullopt;
  const bool is_one_row = is_rows(OnlyInteger(node.input(3)).value_or(0)) &&
                          OnlyInteger(node.input(2)) == (*row == -1 ? kToTheEnd : *row + 1) &&
                          (!node.input(4) || OnlyInteger(node.input(4)) == 1);
  return is_one_row ? row : std::nullopt;
}

bool HasRowsOfQueries(const Value* mask) {
  return mask && mask->type.rank() >= 2 && mask->type.dim(-2) != 1;
}

// Attention treats each query by itself.
std::vector<size_t> InputsToCut(const Node& node) {
  if (node.op != "sluice.Attention") return RowInputs(node);
  const Value* mask = node.input(kMask);
  if (!node.output()->type.has_rank() ||
      std::ranges::count(node.attribute("heads_first", Shape()), 0) > 0 ||
      (HasRowsOfQueries(mask) && mask->type.dim(-2) != node.output()->type.dim(1))) {
    return {};
  }
  return {0};
}

// The nodes of whose results nothing reads any other row, each after all that use it.
std::vector<const Node*> NodesBehind(const Node& selector) {
  std::vector<const Node*> nodes;
  absl::flat_hash_map<const Value*, size_t> uses;
  const auto use = [&](const Value* value) {
    const Node* node = value->producer();
    if (++uses[value] == value->use_count() && node && !InputsToCut(*node).empty()) {
      nodes.push_back(node);
    }
  };
  use(selector.input(0));
  for (size_t done = 0; done < nodes.size(); ++done) {
    const Node& node = *nodes[done];
    for (const size_t input : InputsToCut(node)) use(node.input(input));
  }
  return nodes;
}

class RowCutter {
 public:
  RowCutter(Graph& graph, Node& selector, int64_t row)
      : graph_(graph), selector_(selector), row_(row) {}

  void Cut(const Node& node) {
    Node copy = {node.name, node.op, node.inputs, node.attributes, node.origins, node.is_glue};
    for (const size_t i : InputsToCut(node)) copy.inputs[i] = RowOf(node.input(i));
    if (node.op == "sluice.Attention" && HasRowsOfQueries(node.input(kMask))) {
      copy.inputs[kMask] = Slice(node.input(kMask), -2);
    }
    if (node.op == "Reshape") {
      copy.inputs[1] = Constant(ShapeForAnyRows(node));
      copy.attributes.clear();
    }
    rows_[node.output()] = graph_.AddNode(copy, {node.output()->name()}, &selector_).output();
  }

  void Finish() {
    Node last = {selector_.name, "Identity", {rows_.at(selector_.input(0))}, {}, selector_.origins};
    if (selector_.op == "Gather") {
      last.op = "Gather";
      last.attributes = selector_.attributes;
      last.inputs.push_back(
          Constant(Tensor::From(*selector_.input(1)->type.StaticShape(), Shape{0})));
    }
    Value* result = graph_.AddNode(last, {selector_.output()->name()}, &selector_).output();
    result->type = selector_.output()->type;
    graph_.ReplaceUses(selector_.output(), result);
    graph_.SwapNames(selector_.output(), result);
    graph_.RemoveIfUnused(selector_);
  }

 private:
  Value* Constant(const Tensor& tensor) { return graph_.AddConstant(selector_.name, tensor); }
  Value* Integer(int64_t number) { return Constant(Tensor::From({1}, Shape{number})); }

  Value* Slice(Value* value, int64_t axis) {
    const Node slice = {
        selector_.name,
        "Slice",
        {value, Integer(row_), Integer(row_ == -1 ? kToTheEnd : row_ + 1), Integer(axis)},
        {},
        selector_.origins,
        /*is_glue=*/true};
    return graph_.AddNode(slice, {value->name()}, &selector_).output();
  }

  Value* RowOf(Value* value) {
    Value*& row = rows_[value];
    if (!row) row = Slice(value, 1);
    return row;
  }

  Graph& graph_;
  Node& selector_;
  const int64_t row_;
  absl::flat_hash_map<const Value*, Value*> rows_;
};

}  // namespace

absl::StatusOr<bool> SkipUnreadRows(Graph& graph) {
  bool changed = false;
  for (auto next = graph.nodes().begin(); next != graph.nodes().end();) {
    Node& selector = *next++;
    const std::optional<int64_t> row = KeptRow(selector);
    if (!row || selector.output()->use_count() == 0 || selector.input(0)->type.dim(1) == 1)
      continue;
    const std::vector<const Node*> nodes = NodesBehind(selector);
    if (std::ranges::none_of(nodes, [](const Node* node) { return IsLinear(*node); })) continue;
    RowCutter cutter(graph, selector, *row);
    for (const Node* node : nodes | std::views::reverse) cutter.Cut(*node);
    cutter.Finish();
    changed = true;
  }
  return changed;
}

}  // namespace sluice
