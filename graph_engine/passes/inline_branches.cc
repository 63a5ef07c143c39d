// Replaces an If whose condition is known by the branch that it takes, whose sizes then come to
// light. PyTorch makes such nodes of every test on a shape.
#include <algorithm>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graph_engine/passes/passes.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

// Null if that is not known yet.
Graph* TakenBranch(const Node& node) {
  if (node.op != "If") return nullptr;
  const std::optional<Tensor> condition = node.input(0)->type.StaticValue();
  if (!condition || condition->size() != 1) return nullptr;
  const char* name = condition->At<bool>(0) ? "then_branch" : "else_branch";
  Graph* branch = node.attribute<std::shared_ptr<Graph>>(name, nullptr).get();
  return branch->outputs().size() == node.outputs.size() ? branch : nullptr;
}

void Inline(Graph& graph, Node& node, const Graph& branch) {
  absl::flat_hash_map<const Value*, Value*> outer = {{nullptr, nullptr}};
  for (size_t i = 0; i < branch.inputs().size(); ++i)
    outer[branch.inputs()[i]] = node.inputs[i + 1];
  const auto outside = [&](const Value* value) {
    if (!outer.contains(value)) outer[value] = graph.AddConstant(value->name(), value->constant());
    return outer[value];
  };
  for (const Node& inner : branch.nodes()) {
    Node copy = {inner.name,       inner.op,      inner.inputs,
                 inner.attributes, inner.origins, inner.is_glue};
    std::ranges::transform(inner.inputs, copy.inputs.begin(), outside);
    std::vector<std::string> names(inner.outputs.size());
    std::ranges::transform(inner.outputs, names.begin(), &Value::name);
    const Node& added = graph.AddNode(std::move(copy), names, &node);
    for (size_t i = 0; i < names.size(); ++i) {
      added.outputs[i]->type = {inner.outputs[i]->type.dtype};
      outer[inner.outputs[i]] = added.outputs[i];
    }
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    graph.ReplaceUses(node.outputs[i], outside(branch.outputs()[i].value));
  }
}

}  // namespace

absl::StatusOr<bool> InlineBranches(Graph& graph) {
  bool changed = false;
  for (Node& node : graph.nodes()) {
    if (const Graph* branch = TakenBranch(node)) {
      Inline(graph, node, *branch);
      changed = true;
    }
  }
  if (!changed) return false;
  SLUICE_RETURN_IF_ERROR(RemoveDeadNodes(graph).status());
  // The next condition may follow from what this one settled.
  SLUICE_RETURN_IF_ERROR(FoldConstants(graph).status());
  return true;
}

}  // namespace sluice
