#include "runtime/batching/batch.h"

#include <algorithm>
#include <span>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/batching/rows.h"
#include "runtime/spans/span.h"

namespace sluice::batching {
namespace {

using Members = std::span<const std::unique_ptr<Entry>>;

absl::StatusOr<std::vector<Tensor>> MergeInputs(std::span<const TensorSpec> specs,
                                                Members members) {
  std::vector<Tensor> merged = members[0]->job.inputs;
  if (members.size() == 1) return merged;
  SLUICE_SPAN("serving", "merge");
  std::vector<const Tensor*> parts(members.size());
  for (size_t i = 0; i < specs.size(); ++i) {
    if (!specs[i].batch_axis) continue;
    for (size_t j = 0; j < members.size(); ++j) parts[j] = &members[j]->job.inputs[i];
    SLUICE_ASSIGN_OR_RETURN(merged[i], Concatenate(parts, *specs[i].batch_axis));
  }
  return merged;
}

absl::Status SplitOutputs(std::span<const TensorSpec> specs, std::vector<Tensor> outputs,
                          Members members, std::span<Outcome> outcomes) {
  if (members.size() == 1) {
    outcomes[0].outputs = std::move(outputs);
    return absl::OkStatus();
  }
  std::vector<int64_t> counts;
  counts.reserve(members.size());
  for (const auto& member : members) counts.push_back(member->kind.rows);
  for (Outcome& outcome : outcomes) outcome.outputs = outputs;
  for (size_t i = 0; i < specs.size(); ++i) {
    if (!specs[i].batch_axis) continue;
    SLUICE_ASSIGN_OR_RETURN(auto parts, SplitRows(outputs[i], *specs[i].batch_axis, counts));
    for (size_t j = 0; j < parts.size(); ++j) outcomes[j].outputs[i] = std::move(parts[j]);
  }
  return absl::OkStatus();
}

struct BatchRun {
  absl::Status RunTogether(Members members, std::span<Outcome> outcomes) const {
    RunRecord run;
    for (const auto& member : members) run.rows += member->kind.rows;
    SLUICE_SPAN("serving", "batch", run.rows);
    Time mark = clock.Now();
    const auto lap = [&] {
      const Time before = std::exchange(mark, clock.Now());
      return mark - before;
    };
    SLUICE_ASSIGN_OR_RETURN(const auto inputs, MergeInputs(signature.inputs, members));
    run.merging = lap();
    SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> outputs, engine.Predict(inputs, stop));
    run.predicting = lap();
    if (outputs.size() != signature.outputs.size()) {
      return Internal("expected ", signature.outputs.size(), " outputs, found ", outputs.size());
    }
    SLUICE_RETURN_IF_ERROR(SplitOutputs(signature.outputs, std::move(outputs), members, outcomes));
    run.splitting = lap();
    for (Outcome& outcome : outcomes) {
      outcome.merging = run.merging;
      outcome.predicting = run.predicting;
      outcome.splitting = run.splitting;
    }
    record(run);
    return absl::OkStatus();
  }

  void Run(Members members, std::span<Outcome> outcomes) const {
    const absl::Status status = RunTogether(members, outcomes);
    if (status.ok()) return;
    if (members.size() == 1 || stop) {
      std::ranges::fill(outcomes, Outcome{status});
      return;
    }
    const size_t half = members.size() / 2;
    Run(members.first(half), outcomes.first(half));
    Run(members.subspan(half), outcomes.subspan(half));
  }

  const Signature& signature;
  Engine& engine;
  const Clock& clock;
  const std::atomic<bool>& stop;
  absl::FunctionRef<void(const RunRecord&)> record;
};

}  // namespace

std::vector<Outcome> RunBatch(Batch& batch, const Signature& signature, Engine& engine,
                              const Clock& clock,
                              absl::FunctionRef<void(const RunRecord&)> record) {
  std::vector<Outcome> outcomes(batch.entries.size());
  BatchRun{signature, engine, clock, batch.stop, record}.Run(batch.entries, outcomes);
  return outcomes;
}

}  // namespace sluice::batching
