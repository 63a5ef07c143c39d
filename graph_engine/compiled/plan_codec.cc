#include "graph_engine/compiled/plan_codec.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "graph_engine/compiled/graph_codec.h"
#include "graph_engine/ops/registry.h"
#include "runtime/base/status.h"

namespace sluice::compiled {
namespace {

// Each struct is taken apart whole, so that a new field stops this from compiling.
void Encode(const Plan& plan, GraphEncoder& out) {
  const auto& [inputs, outputs, output_slots, values, steps, metadata] = plan;
  out.List(values, [&](const PlanValue& value) {
    const auto& [name, type, is_constant, root] = value;
    out.String(name);
    out.Write(type);
    out.Number(is_constant);
    out.Number(root);
  });
  for (const std::vector<Port>* ports : {&inputs, &outputs}) {
    out.List(*ports, [&](const Port& port) {
      const auto& [name, type] = port;
      out.String(name);
      out.Write(type);
    });
  }
  out.Numbers(output_slots);
  out.Write(metadata);
  out.List(steps, [&](const Step& step) {
    const auto& [name, op_name, attributes, origins, op, step_inputs, step_outputs, packed,
                 subplans, is_view, releases] = step;
    out.String(name);
    out.String(op_name);
    out.Write(attributes);
    out.Strings(origins);
    out.Numbers(step_inputs);
    out.Numbers(step_outputs);
    out.Numbers(releases);
    out.Number(is_view);
    out.List(packed, [&](const Tensor& tensor) { out.Write(tensor); });
    for (const Plan& subplan : subplans) Encode(subplan, out);
  });
}

// The checksums have passed, so these checks meet only a file that another program wrote.
absl::Status CheckSlots(const Plan& plan, const std::vector<Slot>& slots, Slot lowest = 0) {
  for (const Slot slot : slots) {
    if (slot < lowest || slot >= std::ssize(plan.values)) {
      return DataLoss("expected one of ", plan.values.size(), " values, found number ", slot);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckValues(const Plan& plan) {
  if (plan.inputs.size() > plan.values.size() || plan.outputs.size() != plan.output_slots.size()) {
    return DataLoss("expected a value for each input and output");
  }
  for (const PlanValue& value : plan.values) {
    SLUICE_RETURN_IF_ERROR(CheckSlots(plan, {value.root}));
    const std::optional<Shape> shape = value.type.StaticShape();
    const Tensor& data = value.type.value;
    if ((value.is_constant && !shape) ||
        (data.has_data() && (data.dtype() != value.type.dtype || data.shape() != shape))) {
      return DataLoss("expected constant '", value.name, "' to have the type of its data");
    }
  }
  return CheckSlots(plan, plan.output_slots);
}

absl::Status MakeOperator(const Plan& plan, Step& step) {
  SLUICE_RETURN_IF_ERROR(CheckSlots(plan, step.inputs, kNoSlot));
  SLUICE_RETURN_IF_ERROR(CheckSlots(plan, step.outputs));
  SLUICE_RETURN_IF_ERROR(CheckSlots(plan, step.releases));
  if (!IsRegistered(step.op_name)) {
    return Unimplemented("the operator is not registered; register it before loading the model");
  }
  Node node = {.name = step.name, .op = step.op_name, .attributes = std::move(step.attributes)};
  std::vector<Value> inputs(step.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    node.inputs.push_back(step.inputs[i] == kNoSlot ? nullptr : &inputs[i]);
    if (node.inputs[i]) inputs[i].type = plan.values[step.inputs[i]].type;
  }
  node.outputs.resize(step.outputs.size());
  SLUICE_ASSIGN_OR_RETURN(Instance instance, Instantiate(node));
  const auto dtype = [&](Slot slot) { return plan.values[slot].type.dtype; };
  if (!std::ranges::equal(instance.output_types, step.outputs, {}, {}, dtype) ||
      (step.is_view && !instance.op->is_view())) {
    return InvalidArgument("the operator is not the one that the model was compiled with");
  }
  step.attributes = std::move(node.attributes);
  step.op = std::move(instance.op);
  return absl::OkStatus();
}

absl::Status MakeOperators(Plan& plan) {
  SLUICE_RETURN_IF_ERROR(CheckValues(plan));
  for (Step& step : plan.steps) {
    absl::Status status = MakeOperator(plan, step);
    for (Plan& subplan : step.subplans) status.Update(MakeOperators(subplan));
    if (!status.ok()) return Annotate(status, step.Describe());
  }
  return absl::OkStatus();
}

Plan Decode(GraphDecoder& in) {
  const GraphDecoder::Level level(in);
  Plan plan;
  in.List([&] {
    plan.values.push_back({std::string(in.String()), in.ReadType(), in.Number() != 0,
                           static_cast<Slot>(in.Number())});
  });
  for (std::vector<Port>* ports : {&plan.inputs, &plan.outputs}) {
    in.List([&] { ports->push_back({std::string(in.String()), in.ReadType()}); });
  }
  plan.output_slots = in.Numbers<std::vector<Slot>>();
  plan.metadata = in.ReadMetadata();
  in.List([&] {
    Step& step = plan.steps.emplace_back();
    step.name = in.String();
    step.op_name = in.String();
    step.attributes = in.ReadAttributes();
    step.origins = in.Strings<std::vector<std::string>>();
    for (std::vector<Slot>* slots : {&step.inputs, &step.outputs, &step.releases}) {
      *slots = in.Numbers<std::vector<Slot>>();
    }
    step.is_view = in.Number();
    in.List([&] { step.packed.push_back(in.ReadTensor()); });
    for (const auto& [name, attribute] : step.attributes) {
      if (std::holds_alternative<std::shared_ptr<Graph>>(attribute)) {
        step.subplans.push_back(Decode(in));
      }
    }
  });
  return plan;
}

}  // namespace

absl::Status WritePlan(const Plan& plan, SectionWriter& file) {
  GraphEncoder out;
  Encode(plan, out);
  SLUICE_RETURN_IF_ERROR(file.Add("plan", out.bytes()));
  SLUICE_RETURN_IF_ERROR(file.Begin("weights"));
  for (const std::string_view piece : out.data()) SLUICE_RETURN_IF_ERROR(file.Append(piece));
  return absl::OkStatus();
}

absl::StatusOr<Plan> ReadPlan(const SectionReader& file) {
  SLUICE_ASSIGN_OR_RETURN(SharedBytes description, file.Read("plan"));
  SLUICE_ASSIGN_OR_RETURN(SharedBytes weights, file.Read("weights"));
  return DecodePlan(std::move(description), std::move(weights));
}

absl::StatusOr<Plan> DecodePlan(SharedBytes description, SharedBytes weights) {
  GraphDecoder in(std::move(description), std::move(weights));
  Plan plan = Decode(in);
  SLUICE_RETURN_IF_ERROR(Annotate(in.Finish(), "section 'plan'"));
  SLUICE_RETURN_IF_ERROR(MakeOperators(plan));
  return plan;
}

}  // namespace sluice::compiled
