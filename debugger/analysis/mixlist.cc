#include "debugger/analysis/mixlist.h"

#include <algorithm>
#include <optional>

#include "graph_engine/plan/plan.h"
#include "graph_engine/trace/source_graph.h"
#include "nlohmann/json.hpp"
#include "runtime/base/status.h"
#include "runtime/tensor/difference.h"

namespace sluice::debugger {
namespace {

using Names = std::vector<std::string>;

void AddNarrowed(const Plan& plan, Names& names) {
  for (const Step& step : plan.steps) {
    const auto* method = FindAttribute<std::string>(step.attributes, "method");
    if (method && *method == "int16" && std::ranges::count(names, step.name) == 0)
      names.push_back(step.name);
    for (const Plan& inner : step.subplans) AddNarrowed(inner, names);
  }
}

}  // namespace

absl::StatusOr<double> ErrorOn(const Sample& sample, const Model& model, Runner& runner) {
  std::vector<Tensor> inputs;
  for (const Port& port : model.inputs()) {
    const auto found = sample.inputs.find(port.name);
    if (found == sample.inputs.end())
      return InvalidArgument(model.name(), ": the other model has no input '", port.name, "'");
    inputs.push_back(found->second);
  }
  SLUICE_ASSIGN_OR_RETURN(const std::span<const Tensor> outputs, runner.Run(inputs));
  std::optional<double> worst;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto expected = sample.outputs.find(model.outputs()[i].name);
    if (expected != sample.outputs.end())
      worst = std::max(worst.value_or(0), Compare(outputs[i], expected->second).relative);
  }
  if (!worst) return InvalidArgument("the models have no output of the same name");
  return *worst;
}

std::string MixlistText(std::span<const std::string> exact_nodes) {
  const nlohmann::json list = {
      {"black-list", {{"to-add", Names(exact_nodes.begin(), exact_nodes.end())}}}};
  return list.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

absl::StatusOr<MixlistResult> FindMixlist(const std::string& path, ModelOptions options,
                                          std::span<const Sample> samples,
                                          std::span<const std::string> suspects, double tolerance,
                                          ThreadPool& pool) {
  Names candidates;
  const auto error_with = [&](const Names& exact) -> absl::StatusOr<double> {
    options.mixlist = MixlistText(exact);
    SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(path, options));
    if (exact.empty()) AddNarrowed(model.plan(), candidates);
    Runner runner(model, pool);
    double worst = 0;
    for (const Sample& sample : samples) {
      SLUICE_ASSIGN_OR_RETURN(const double error, ErrorOn(sample, model, runner));
      worst = std::max(worst, error);
    }
    return worst;
  };
  MixlistResult result;
  SLUICE_ASSIGN_OR_RETURN(result.error, error_with({}));
  std::ranges::stable_sort(
      candidates, {}, [&](const std::string& name) { return std::ranges::find(suspects, name); });
  // Each round finds the fewest first candidates that suffice, keeps the last of them, and goes on
  // among those before it.
  while (result.error > tolerance) {
    size_t too_few = 0, enough = candidates.size() + 1;
    while (too_few + 1 < enough) {
      const size_t count = std::min((too_few + enough) / 2, 2 * too_few + 1);
      Names exact = result.exact_nodes;
      exact.insert(exact.end(), candidates.begin(), candidates.begin() + count);
      SLUICE_ASSIGN_OR_RETURN(const double error, error_with(exact));
      (error <= tolerance ? enough : too_few) = count;
    }
    if (enough > candidates.size())
      return InvalidArgument("no mixlist brings the error within ", tolerance);
    result.exact_nodes.push_back(candidates[enough - 1]);
    candidates.resize(enough - 1);
    SLUICE_ASSIGN_OR_RETURN(result.error, error_with(result.exact_nodes));
  }
  return result;
}

}  // namespace sluice::debugger
