// `sluice inspect`: what is in a model, and what Sluice makes of it.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "gflags/gflags.h"
#include "graph_engine/compiled/model_file.h"
#include "graph_engine/compiler.h"
#include "graph_engine/summary.h"
#include "nlohmann/json.hpp"
#include "runtime/base/status.h"
#include "tools/cli/commands.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/plan_report.h"
#include "tools/cli/port_json.h"

DEFINE_bool(plan, false, "Compile the model, and list the steps that would run");

namespace sluice::cli {
namespace {

using compiled::ModelFile;
using Json = nlohmann::ordered_json;

bool IsKnown(const Port& port, const ModelSummary& summary) {
  return port.type.has_rank() || summary.unsupported.empty();
}

Json CompiledToJson(const ModelFile& file) {
  return {{"recompiles_for", file.has_plan() ? Json() : Json(file.obstacle())},
          {"options", file.options().Canonical()}};
}

Json JsonReport(const ModelFile& file, const ModelSummary& summary) {
  Json inputs = Json::array();
  Json outputs = Json::array();
  for (const Port& port : summary.inputs) inputs.push_back(PortToJson(port));
  for (const Port& port : summary.outputs) {
    outputs.push_back(PortToJson(port));
    if (!IsKnown(port, summary)) outputs.back()["type"] = nullptr;
  }
  return {{"model", file.name()},
          {"compiled", file.is_compiled() ? CompiledToJson(file) : Json()},
          {"inputs", inputs},
          {"outputs", outputs},
          {"weights", summary.weights},
          {"weight_bytes", summary.weight_bytes},
          {"operators", summary.operators},
          {"unsupported", summary.unsupported}};
}

std::string Section(std::string_view title, const Table& rows) {
  return absl::StrCat("\n", title, "\n", FormatTable(rows.empty() ? Table{{"none"}} : rows, "  "));
}

std::string TextReport(const ModelFile& file, const ModelSummary& summary) {
  Table inputs, outputs, operators, unsupported;
  for (const Port& port : summary.inputs) inputs.push_back({port.name, port.type.ToString()});
  for (const Port& port : summary.outputs) {
    outputs.push_back({port.name, IsKnown(port, summary) ? port.type.ToString() : "unknown"});
  }
  for (const auto& [op, count] : summary.operators) operators.push_back({op, absl::StrCat(count)});
  std::ranges::stable_sort(operators, {}, [&](auto& row) { return -summary.operators.at(row[0]); });
  for (const std::string& line : summary.unsupported) unsupported.push_back({line});
  Table head = {
      {"Model", file.name()},
      {"Weights", absl::StrCat(summary.weights, " (", FormatBytes(summary.weight_bytes), ")")}};
  if (file.is_compiled()) {
    head.push_back({"Compiled", file.has_plan() ? "loads as it is"
                                                : absl::StrCat("for ", file.obstacle(),
                                                               ", so loading compiles it again")});
    for (const auto& [key, value] : file.options().Canonical()) {
      head.push_back({"Option", absl::StrCat(key, "=", value)});
    }
  }
  return absl::StrCat(FormatTable(head), Section("Inputs", inputs), Section("Outputs", outputs),
                      Section("Operators", operators), Section("Unsupported", unsupported));
}

absl::Status Inspect(const Invocation& invocation) {
  const std::string& path = invocation.operands[0];
  SLUICE_ASSIGN_OR_RETURN(const ModelSettings settings, ReadModelFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(const ModelFile file, ModelFile::Open(path, settings.options));
  SLUICE_ASSIGN_OR_RETURN(Graph graph, file.Import());
  SLUICE_ASSIGN_OR_RETURN(const ModelSummary summary,
                          Annotate(Summarize(graph, file.options()), path));
  std::optional<PlanReport> plan;
  if (FLAGS_plan) {
    SLUICE_ASSIGN_OR_RETURN(
        Plan steps, file.has_plan() ? file.ReadPlan()
                                    : Annotate(Lower(std::move(graph), file.options()), path));
    SLUICE_ASSIGN_OR_RETURN(plan,
                            Annotate(PlanReport::Create(std::move(steps), settings.threads), path));
  }
  if (!FLAGS_json) return Print(TextReport(file, summary) + (plan ? "\n" + plan->ToText() : ""));
  Json report = JsonReport(file, summary);
  if (plan) report["plan"] = plan->ToJson();
  return PrintJson(report);
}

}  // namespace

Command InspectCommand() {
  return {
      .name = "inspect",
      .operands = {"MODEL"},
      .summary = "List a model's inputs, outputs and operators, and all that is unsupported",
      .description =
          "Works on any well-formed ONNX model, including one that Sluice cannot run. With "
          "--plan,\n"
          "also compiles it, and lists each step with the model's nodes whose work it does.",
      .examples = {"sluice inspect resnet50.onnx --plan --shape=pixel_values:1,3,224,224"},
      .flags = WithModelFlags({{"plan"}, kJsonFlag}),
      .run = Inspect,
  };
}

}  // namespace sluice::cli
