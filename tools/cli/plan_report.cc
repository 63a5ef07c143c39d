#include "tools/cli/plan_report.h"

#include <span>
#include <vector>

#include "absl/strings/str_join.h"
#include "graph_engine/ir/printer.h"
#include "graph_engine/plan/binding.h"
#include "nlohmann/json.hpp"
#include "runtime/base/status.h"
#include "runtime/kernels/instruction_set.h"
#include "tools/cli/output.h"
#include "tools/cli/port_json.h"

namespace sluice::cli {
namespace {

using Json = nlohmann::ordered_json;

Json ValuesToJson(const Plan& plan, std::span<const Slot> slots) {
  Json values = Json::array();
  for (Slot slot : slots) {
    values.push_back(
        slot == kNoSlot ? Json() : PortToJson({plan.values[slot].name, plan.values[slot].type}));
  }
  return values;
}

Json StepsToJson(const Plan& plan) {
  Json steps = Json::array();
  for (const Step& step : plan.steps) {
    steps.push_back({{"name", step.name},
                     {"operator", step.op_name},
                     {"attributes", step.subplans.empty() ? PrintAttributes(step.attributes) : ""},
                     {"inputs", ValuesToJson(plan, step.inputs)},
                     {"outputs", ValuesToJson(plan, step.outputs)},
                     {"origins", step.origins}});
    for (const Plan& subplan : step.subplans)
      steps.back()["subgraphs"].push_back(StepsToJson(subplan));
  }
  return steps;
}

// The steps of subgraphs are numbered "4.1.2": the second step of the first subgraph of step 4.
void AddRows(const Plan& plan, const std::string& prefix, Table& table) {
  const auto append_type = [&](std::string* out, Slot slot) {
    *out += plan.values[slot].type.ToString();
  };
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const Step& step = plan.steps[i];
    const std::string number = absl::StrCat(prefix, i + 1);
    const int64_t others = std::ssize(step.origins) - 1;
    table.push_back({number, step.op_name, absl::StrJoin(step.outputs, ", ", append_type),
                     others > 0 ? absl::StrCat(step.name, " and ", others, " more") : step.name});
    for (size_t k = 0; k < step.subplans.size(); ++k) {
      AddRows(step.subplans[k], absl::StrCat(number, ".", k + 1, "."), table);
    }
  }
}

}  // namespace

absl::StatusOr<PlanReport> PlanReport::Create(Plan plan, int threads) {
  std::vector<Tensor> inputs;
  for (const Port& port : plan.inputs) {
    const std::optional<Shape> shape = port.type.StaticShape();
    if (!shape) return PlanReport(std::move(plan), std::nullopt);
    inputs.emplace_back(port.type.dtype, *shape, nullptr);
  }
  SLUICE_ASSIGN_OR_RETURN(const Binding binding, Binder(plan, threads).Bind(inputs));
  return PlanReport(std::move(plan), binding.arena_bytes);
}

std::string PlanReport::ToText() const {
  const Table head = {
      {"Instruction set", std::string(kernels::InstructionSetName())},
      {"Arena", arena_bytes_ ? FormatBytes(*arena_bytes_) : "depends on free sizes; see --shape"}};
  Table steps = {{"Step", "Operator", "Result", "Does the work of"}};
  AddRows(plan_, "", steps);
  return absl::StrCat("Plan\n", FormatTable(head, "  "), "\n", FormatTable(steps, "  "));
}

Json PlanReport::ToJson() const {
  return {{"instruction_set", kernels::InstructionSetName()},
          {"arena_bytes", arena_bytes_ ? Json(*arena_bytes_) : Json()},
          {"steps", StepsToJson(plan_)}};
}

}  // namespace sluice::cli
