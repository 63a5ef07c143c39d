#include "graph_engine/cache_layout.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "graph_engine/ops/shapes.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

// It is its own inverse.
constexpr int64_t kSwap[] = {0, 2, 1, 3};

bool IsCache(const Graph& graph, const Node* concat) {
  if (!concat || concat->op != "Concat" || concat->inputs.size() != 2) return false;
  const Value* past = concat->input(0);
  return std::ranges::count(graph.inputs(), past) > 0 && past != concat->input(1) &&
         past->type.has_rank() && past->type.rank() == 4 &&
         FromFront(concat->attribute<int64_t>("axis", 0), 4) == 2;
}

class CacheEdit {
 public:
  CacheEdit(Graph& graph, const Node& concat) : graph_(graph), concat_(concat) {}

  // Returns the new output. Attention takes in the Transposes that this leaves.
  Value* Apply() {
    Value* past = concat_.input(0);
    Value* stand_in = graph_.AddConstant("", Tensor());
    graph_.ReplaceUses(past, stand_in);
    std::swap((*past->type.dims)[1], (*past->type.dims)[2]);
    for (const Node& node : graph_.nodes()) {
      if (node.op == "Shape" && node.input(0) == stand_in) ReadSizesDirectly(node, past);
    }
    graph_.ReplaceUses(stand_in, Swap(past, graph_.nodes().front()));
    Value* joined = Add("Concat", {past, Swap(concat_.input(1), concat_)}, {{"axis", 1}}, concat_);
    graph_.ReplaceUses(concat_.output(), Swap(joined, concat_));
    return joined;
  }

 private:
  Value* Add(std::string op, std::vector<Value*> inputs, Attributes attributes,
             const Node& before) {
    const bool is_glue = op != "Concat";
    return graph_
        .AddNode({concat_.name, std::move(op), std::move(inputs), std::move(attributes),
                  concat_.origins, is_glue},
                 {""}, &before)
        .output();
  }

  Value* Swap(Value* value, const Node& before) {
    return Add("Transpose", {value}, {{"perm", Shape(kSwap, kSwap + 4)}}, before);
  }

  // Otherwise the whole cache would be transposed for the sake of its length.
  void ReadSizesDirectly(const Node& shape, Value* past) {
    const auto bound = [&](std::string_view name, int64_t fallback) {
      return std::clamp<int64_t>(FromFront(shape.attribute(name, fallback), 4), 0, 4);
    };
    const int64_t start = bound("start", 0);
    const Shape axes(kSwap + start, kSwap + std::max(start, bound("end", 4)));
    Value* indices = graph_.AddConstant("", Tensor::From({std::ssize(axes)}, axes));
    graph_.ReplaceUses(shape.output(),
                       Add("Gather", {Add("Shape", {past}, {}, shape), indices}, {}, shape));
  }

  Graph& graph_;
  const Node& concat_;
};

}  // namespace

absl::Status PutCachePositionsFirst(Graph& graph) {
  std::vector<std::pair<size_t, Value*>> caches;
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    if (const Node* concat = graph.outputs()[i].value->producer(); IsCache(graph, concat)) {
      caches.emplace_back(i, CacheEdit(graph, *concat).Apply());
    }
  }
  if (caches.empty()) {
    return InvalidArgument(
        "no output is a Concat of an input of [batch,heads,positions,size] and more positions");
  }
  std::vector<Graph::Output> outputs(graph.outputs().begin(), graph.outputs().end());
  for (const auto& [index, joined] : caches) outputs[index].value = joined;
  graph.ClearOutputs();
  for (auto& [name, value] : outputs) graph.AddOutput(std::move(name), value);
  return absl::OkStatus();
}

}  // namespace sluice
