#include "graph_engine/passes/rewriter.h"

#include <algorithm>

#include "graph_engine/ops/inference.h"
#include "runtime/base/status.h"

namespace sluice {

absl::StatusOr<bool> Rewriter::Apply(Graph& graph, Rule rule) {
  bool changed = false;
  // A rewrite adds and removes only nodes up to the current one.
  for (auto next = graph.nodes().begin(); next != graph.nodes().end();) {
    Rewriter rewriter(graph, *next++);
    if (rewriter.node_.is_invalid) continue;
    Value* replacement = rule(rewriter, rewriter.node_);
    SLUICE_RETURN_IF_ERROR(rewriter.status_);
    if (replacement) {
      rewriter.Finish(replacement);
      changed = true;
    } else if (!rewriter.emitted_.empty()) {
      return Internal(rewriter.node_.Describe(), ": a rule emitted nodes and then declined");
    }
  }
  return changed;
}

bool IsOnFloat32(const Node& node) {
  const auto is_float32 = [](const Value* v) { return v && v->type.dtype == DType::kFloat32; };
  // Inference checks nothing of a node until the ranks of all its inputs are known.
  const bool unchecked =
      node.input(0) && node.input(0)->type.has_rank() && !node.output()->type.has_rank();
  return !unchecked && is_float32(node.input(0)) && node.outputs.size() == 1 &&
         is_float32(node.output());
}

absl::StatusOr<bool> Rewriter::ApplyToFloat32(Graph& graph, Rule rule) {
  return Apply(graph, [&](Rewriter& rewriter, const Node& node) {
    return IsOnFloat32(node) ? rule(rewriter, node) : nullptr;
  });
}

Value* Rewriter::Emit(std::string op, std::vector<Value*> inputs, Attributes attributes,
                      const Node* chief) {
  const std::string& name = (chief ? chief : &node_)->name;
  Node& node =
      graph_.AddNode({name, std::move(op), std::move(inputs), std::move(attributes), {name}},
                     {node_.output()->name()}, &node_);
  emitted_.push_back(&node);
  Fail(InferNode(graph_, node));
  return new_values_.emplace_back(node.output());
}

Value* Rewriter::EmitGlue(Value* input, Shape perm) {
  Value* output = Emit("Transpose", {input}, {{"perm", std::move(perm)}});
  output->producer()->is_glue = true;
  return output;
}

Value* Rewriter::Constant(const Tensor& tensor) {
  return new_values_.emplace_back(graph_.AddConstant(node_.output()->name(), tensor));
}

void Rewriter::ReplaceOutput(size_t index, Value* value) {
  graph_.ReplaceUses(node_.outputs[index], value);
  if (std::ranges::count(new_values_, value) > 0) graph_.SwapNames(node_.outputs[index], value);
}

void Rewriter::Reinfer() { Fail(InferNode(graph_, node_)); }

void Rewriter::Finish(Value* replacement) {
  // Later nodes have their types in the symbols of the old value.
  if (!emitted_.empty() && replacement->producer() == emitted_.back()) {
    replacement->type = node_.output()->type;
  }
  // If nothing uses the result, the replacement may go with the node, and so can inherit nothing.
  const bool in_use = node_.output()->use_count() > 0;
  ReplaceOutput(0, replacement);
  std::vector<Node*> heirs;
  std::ranges::copy_if(emitted_, std::back_inserter(heirs), [](Node* n) { return !n->is_glue; });
  if (heirs.empty() && replacement->producer() && in_use) heirs.push_back(replacement->producer());
  const std::set<std::string> origins = graph_.RemoveIfUnused(node_);
  for (Node* heir : heirs) {
    heir->origins.insert(origins.begin(), origins.end());
    if (!origins.empty()) heir->is_glue = false;
  }
}

}  // namespace sluice
