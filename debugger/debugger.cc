#include "debugger/debugger.h"

#include <utility>

#include "debugger/analysis/check.h"
#include "debugger/analysis/diff_models.h"
#include "runtime/base/status.h"
#include "runtime/threads/cores.h"

namespace sluice::debugger {
namespace {

absl::StatusOr<ModelOptions> OptionsOf(const ModelFile& model) {
  ModelOptions options;
  for (const auto& [key, value] : model.options) SLUICE_RETURN_IF_ERROR(options.Set(key, value));
  if (options.threads == 0) options.threads = AvailableCores();
  return options;
}

absl::StatusOr<NextBatch> OneBatch(const Inputs& inputs, const Model& model) {
  std::optional<InputBatch> batch = InputBatch();
  for (const Port& input : model.inputs()) {
    const auto found = inputs.find(input.name);
    if (found == inputs.end())
      return InvalidArgument(model.name(), ": expected the input \"", input.name, "\", found none");
    batch->inputs.push_back(found->second);
  }
  return [batch]() mutable { return std::exchange(batch, std::nullopt); };
}

}  // namespace

absl::StatusOr<std::optional<Culprit>> FindNotFinite(const ModelFile& model, const Inputs& inputs) {
  SLUICE_ASSIGN_OR_RETURN(const ModelOptions options, OptionsOf(model));
  SLUICE_ASSIGN_OR_RETURN(const Model loaded, Model::Load(model.path, options));
  SLUICE_ASSIGN_OR_RETURN(const NextBatch next, OneBatch(inputs, loaded));
  SLUICE_ASSIGN_OR_RETURN(const CheckReport report,
                          Check(loaded, model.path, next, std::nullopt, options.threads));
  if (!report.finding) return std::nullopt;
  return Culprit{report.finding->node, report.finding->op, report.finding->tensor.name};
}

absl::StatusOr<std::optional<Culprit>> FindDivergence(const ModelFile& a, const ModelFile& b,
                                                      const Inputs& inputs,
                                                      std::optional<double> tolerance) {
  DiffOptions options = {{a.path}, {b.path}, std::bind_front(OneBatch, inputs), tolerance};
  SLUICE_ASSIGN_OR_RETURN(options.a.options, OptionsOf(a));
  SLUICE_ASSIGN_OR_RETURN(options.b.options, OptionsOf(b));
  options.threads = options.a.options.threads;
  SLUICE_ASSIGN_OR_RETURN(const DiffReport report, DiffModels(options));
  if (!report.first) return std::nullopt;
  return Culprit{report.first->node, report.first->op, report.first->tensor};
}

}  // namespace sluice::debugger
