#include "debugger/analysis/show_diff.h"

#include <functional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "graph_engine/trace/ms_graph.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

// Nodes that were computed together share their figures. `full_name` is given a report's name.
DiffFigures FiguresOf(const DiffReport& report,
                      absl::FunctionRef<std::string(const std::string&)> full_name) {
  DiffFigures figures = {report.step, report.rank, report.tolerance, report.place};
  const auto set = [&](const std::string& node, const Divergence& at) {
    figures.total[full_name(node)] = at.total.relative;
    if (at.own) figures.own[full_name(node)] = *at.own;
  };
  for (const Divergence& each : report.all) {
    for (const std::string& node : each.fused) set(node, each);
  }
  for (const Divergence& each : report.all) set(each.node, each);
  if (report.first) {
    set(report.first->node, *report.first);
    figures.first = full_name(report.first->node);
  }
  return figures;
}

std::string TitleOf(const std::string& path, bool is_second) {
  return absl::StrCat(is_second ? "B: " : "A: ", path);
}

absl::StatusOr<std::jthread> StartModel(const DiffOptions::Side& side, int threads,
                                        const DiffReport& report, bool is_second,
                                        Session& session) {
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(side.path, side.options));
  SLUICE_ASSIGN_OR_RETURN(const auto source, SourceGraph::Open(side.path, side.options));
  std::optional<std::vector<Tensor>> inputs(std::in_place);
  for (const Port& input : model.inputs()) inputs->push_back(report.inputs.at(input.name));
  const bool is_mixed = side.options.precision == Precision::kMixed;
  LiveModel live = {TitleOf(side.path + (is_mixed ? " in mixed precision" : ""), is_second),
                    model,
                    source,
                    threads,
                    [inputs]() mutable { return std::exchange(inputs, std::nullopt); },
                    [](std::string_view) {}};
  SLUICE_ASSIGN_OR_RETURN(std::jthread driver, DebugModel(std::move(live), session));
  const Session::Locked state(session);
  state->Start({});
  if (!is_second) return driver;
  absl::flat_hash_map<std::string, std::string> full_names;
  for (const MsGraph graph = MsGraph::Of(*source); const auto& [name, node] : graph.operators)
    full_names.try_emplace(node->name, name);
  state->diff = FiguresOf(report, [&](const std::string& node) { return full_names[node]; });
  return driver;
}

absl::StatusOr<std::jthread> StartDump(const std::string& path, const DiffReport& report,
                                       bool is_second, Session& session) {
  SLUICE_ASSIGN_OR_RETURN(const DumpRoot root, DumpRoot::Open(path));
  SLUICE_ASSIGN_OR_RETURN(std::jthread driver, DebugDump(root, ".", session));
  const Session::Locked state(session);
  state->subject.title = TitleOf(path, is_second);
  state->JumpTo(report.step);
  if (is_second) state->diff = FiguresOf(report, std::identity());
  return driver;
}

}  // namespace

ComparedRuns RunsOfModels(const DiffOptions& options, const DiffReport& report) {
  return {std::bind_front(StartModel, options.a, options.threads, report, false),
          std::bind_front(StartModel, options.b, options.threads, report, true)};
}

ComparedRuns RunsOfDumps(const std::string& a, const std::string& b, const DiffReport& report) {
  return {std::bind_front(StartDump, a, report, false),
          std::bind_front(StartDump, b, report, true)};
}

}  // namespace sluice::debugger
