#include "graph_engine/plan/plan.h"

#include <utility>

#include "absl/strings/strip.h"
#include "graph_engine/ops/registry.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

class PlanBuilder {
 public:
  absl::StatusOr<Plan> Build(Graph& graph) {
    for (Value* input : graph.inputs()) {
      SlotOf(input);
      plan_.inputs.push_back({input->name(), input->type});
    }
    for (const Node& node : graph.nodes()) {
      SLUICE_RETURN_IF_ERROR(Annotate(AddStep(node), node.Describe()));
    }
    for (const Graph::Output& output : graph.outputs()) {
      SLUICE_RETURN_IF_ERROR(AddOutput(graph, output));
    }
    FindReleases();
    plan_.metadata = std::move(graph.metadata);
    return std::move(plan_);
  }

 private:
  Slot SlotOf(const Value* value) {
    const auto [entry, added] = slots_.emplace(value, plan_.values.size());
    if (added) {
      plan_.values.push_back({value->name(), value->type, value->is_constant(), entry->second});
    }
    return entry->second;
  }

  absl::Status PackConstants(const Node& node, const Operator& op, Step& step) {
    std::vector<const TensorType*> types;
    types.reserve(node.inputs.size());
    for (const Value* input : node.inputs) types.push_back(input ? &input->type : nullptr);
    for (size_t i = 0; i < types.size(); ++i) {
      if (!types[i] || !node.inputs[i]->is_constant()) continue;
      SLUICE_ASSIGN_OR_RETURN(Tensor packed, op.Pack(types, i));
      if (!packed.has_data()) continue;
      step.packed.resize(i);
      step.packed.push_back(std::move(packed));
    }
    for (size_t i = 0; i < step.packed.size(); ++i) {
      Value* input = node.inputs[i];
      if (step.packed[i].has_data() && ++packed_uses_[input] == input->use_count()) {
        input->type.value = plan_.values[step.inputs[i]].type.value = Tensor();
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddStep(const Node& node) {
    SLUICE_ASSIGN_OR_RETURN(Instance instance, Instantiate(node));
    Step step = {.name = node.name,
                 .op_name = node.op,
                 .attributes = node.attributes,
                 .origins = {node.origins.begin(), node.origins.end()}};
    for (Value* input : node.inputs) step.inputs.push_back(input ? SlotOf(input) : kNoSlot);
    SLUICE_RETURN_IF_ERROR(PackConstants(node, *instance.op, step));
    for (const Value* output : node.outputs) step.outputs.push_back(SlotOf(output));
    for (Graph* subgraph : node.subgraphs()) {
      SLUICE_ASSIGN_OR_RETURN(step.subplans.emplace_back(), PlanBuilder().Build(*subgraph));
    }
    step.is_view = instance.op->is_view();
    if (step.is_view) plan_.values[step.outputs[0]].root = plan_.values[step.inputs[0]].root;
    step.op = std::move(instance.op);
    plan_.steps.push_back(std::move(step));
    return absl::OkStatus();
  }

  absl::Status AddOutput(Graph& graph, const Graph::Output& output) {
    const TensorType& type = output.value->type;
    plan_.outputs.push_back({output.name, {type.dtype, type.dims}});
    Slot slot = SlotOf(output.value);
    // A result must not point into an input, which the caller may free. So such a one is copied.
    if (plan_.values[slot].root < std::ssize(plan_.inputs)) {
      const Node& copy = graph.AddNode({output.name, "Identity", {output.value}}, {output.name});
      copy.output()->type = type;
      SLUICE_RETURN_IF_ERROR(AddStep(copy));
      slot = SlotOf(copy.output());
      plan_.steps.back().is_view = false;
      plan_.values[slot].root = slot;
    }
    plan_.output_slots.push_back(slot);
    return absl::OkStatus();
  }

  void FindReleases() {
    std::vector<bool> needed_later(plan_.values.size());
    for (Slot slot : plan_.output_slots) needed_later[plan_.values[slot].root] = true;
    for (auto step = plan_.steps.rbegin(); step != plan_.steps.rend(); ++step) {
      for (const std::vector<Slot>* slots : {&step->inputs, &step->outputs}) {
        for (Slot slot : *slots) {
          if (slot == kNoSlot || plan_.values[slot].is_constant) continue;
          const Slot root = plan_.values[slot].root;
          if (!needed_later[root]) step->releases.push_back(root);
          needed_later[root] = true;
        }
      }
    }
  }

  Plan plan_;
  absl::flat_hash_map<const Value*, Slot> slots_;
  absl::flat_hash_map<const Value*, size_t> packed_uses_;
};

}  // namespace

std::string Step::Describe() const {
  return DescribeNode(name, absl::StripPrefix(op_name, "sluice."));
}

absl::StatusOr<Plan> BuildPlan(Graph graph) { return PlanBuilder().Build(graph); }

}  // namespace sluice
