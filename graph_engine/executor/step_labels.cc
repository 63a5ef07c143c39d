#include "graph_engine/executor/step_labels.h"

#include "absl/strings/strip.h"
#include "runtime/spans/span.h"

namespace sluice {
namespace {

using Visitor = absl::FunctionRef<void(const Plan&, const Step&, int)>;

void Visit(const Plan& plan, int depth, Visitor visit) {
  for (const Step& step : plan.steps) {
    visit(plan, step, depth);
    for (const Plan& subplan : step.subplans) Visit(subplan, depth + 1, visit);
  }
}

}  // namespace

void ForEachStep(const Plan& plan, Visitor visit) { Visit(plan, 0, visit); }

std::string_view StepName(const Plan& plan, const Step& step) {
  return step.name.empty() && !step.outputs.empty() ? plan.values[step.outputs[0]].name : step.name;
}

std::string_view OperatorOf(const Step& step) { return absl::StripPrefix(step.op_name, "sluice."); }

StepLabels LabelSteps(const Plan& plan) {
  StepLabels labels;
  int64_t number = 0;
  ForEachStep(plan, [&](const Plan& owner, const Step& step, int /*depth*/) {
    labels[&owner].push_back(
        {&InternLabel({kStepCategory, StepName(owner, step), OperatorOf(step)}), number++});
  });
  return labels;
}

}  // namespace sluice
