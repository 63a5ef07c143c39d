#include "debugger/analysis/check.h"

#include <algorithm>
#include <set>
#include <utility>

#include "debugger/analysis/intent.h"
#include "debugger/sources/finite_watch.h"
#include "graph_engine/runner.h"
#include "graph_engine/trace/trace.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

using Found = absl::StatusOr<std::optional<Finding>>;

TensorFacts FactsOf(const Value& value, const Tensor& tensor) {
  return {value.name(), tensor.TypeString(), Statistics::Of(tensor)};
}

class Checker {
 public:
  Checker(const Model& model, const std::string& path, const std::optional<Condition>& condition,
          int threads)
      : model_(model), path_(path), condition_(condition), pool_(threads), runner_(model, pool_) {}

  Found Check(const InputBatch& batch) {
    FiniteWatch watch;
    if (!condition_) {
      runner_.Observe(&watch);
      const absl::Status status = runner_.Run(batch.inputs).status();
      const auto is_mask = [&](const FiniteWatch::Sighting& each) {
        return each.only_negative_infinity && masks_.contains(each.step);
      };
      const auto is_finite = [](const Tensor& input) { return Statistics::Of(input).nans == 0; };
      if (status.ok() && std::ranges::all_of(watch.sightings, is_mask) &&
          std::ranges::all_of(batch.inputs, is_finite)) {
        return std::nullopt;
      }
    }
    SLUICE_ASSIGN_OR_RETURN(std::optional<Finding> finding, Search(batch));
    if (!finding) {
      for (const FiniteWatch::Sighting& each : watch.sightings) masks_.insert(each.step);
      return std::nullopt;
    }
    for (size_t row = 0; batch.rows.size() > 1 && row < batch.rows.size(); ++row) {
      SLUICE_ASSIGN_OR_RETURN(const InputBatch alone, batch.Only(row));
      if (Found own = Search(alone); own.ok() && *own) return own;
    }
    return finding;
  }

 private:
  // Goes through the user's nodes in order.
  Found Search(const InputBatch& batch) {
    if (!tracer_) {
      SLUICE_ASSIGN_OR_RETURN(auto source, SourceGraph::Open(path_, model_.options()));
      SLUICE_ASSIGN_OR_RETURN(tracer_, Tracer::Make(std::move(source)));
    }
    Trace trace = tracer_->Run(batch.inputs, pool_);
    const Graph& graph = trace.source().graph();
    std::vector<const Value*> values(graph.inputs().begin(), graph.inputs().end());
    for (const Node& node : graph.nodes())
      values.insert(values.end(), node.outputs.begin(), node.outputs.end());
    for (const Value* value : values) {
      Found finding = Examine(trace, *value);
      // The run's own error says the same, in terms of the whole model.
      if (!finding.ok()) return trace.status().ok() ? finding.status() : trace.status();
      if (!*finding) continue;
      if (!batch.rows.empty()) (*finding)->row = batch.rows[0];
      (*finding)->rows = batch.rows.size();
      return finding;
    }
    SLUICE_RETURN_IF_ERROR(trace.status());
    return std::nullopt;
  }

  Found Examine(Trace& trace, const Value& value) const {
    // Integers are mostly sizes and indices.
    if (!IsFloat(value.type.dtype) || value.use_count() == 0) return std::nullopt;
    SLUICE_ASSIGN_OR_RETURN(const Tensor tensor, trace.Get(value));
    Finding finding = {.tensor = FactsOf(value, tensor)};
    const Statistics& statistics = finding.tensor.statistics;
    const Node* node = value.producer();
    if (condition_ && statistics.finite() == statistics.count) {
      SLUICE_ASSIGN_OR_RETURN(const Verdict verdict,
                              Judge(*condition_, TensorData(tensor, statistics),
                                    [] { return absl::NotFoundError(""); }));
      if (!verdict.is_hit) return std::nullopt;
      finding.found = verdict.found;
    } else if (statistics.finite() == statistics.count ||
               (!node && statistics.nans + statistics.positive_infinities == 0)) {
      return std::nullopt;
    }
    if (!node) return finding;
    finding.node = node->name;
    finding.op = node->op;
    std::vector<Statistics> inputs;
    for (const Value* input : node->inputs) {
      if (!input) continue;
      SLUICE_ASSIGN_OR_RETURN(const Tensor its, trace.Get(*input));
      inputs.push_back(finding.inputs.emplace_back(FactsOf(*input, its)).statistics);
    }
    if (statistics.finite() < statistics.count &&
        IsIntended(trace.source().graph(), value, statistics, inputs))
      return std::nullopt;
    return finding;
  }

  const Model& model_;
  const std::string& path_;
  const std::optional<Condition>& condition_;
  ThreadPool pool_;
  Runner runner_;
  std::optional<Tracer> tracer_;
  std::set<const Step*> masks_;  // Steps whose minus infinities have proved to be meant.
};

}  // namespace

absl::StatusOr<CheckReport> Check(const Model& model, const std::string& path,
                                  const NextBatch& next, const std::optional<Condition>& condition,
                                  int threads) {
  Checker checker(model, path, condition, threads);
  CheckReport report;
  while (!report.finding) {
    SLUICE_ASSIGN_OR_RETURN(const std::optional<InputBatch> batch, next());
    if (!batch) break;
    ++report.runs;
    report.rows += std::ssize(batch->rows);
    SLUICE_ASSIGN_OR_RETURN(
        report.finding,
        Annotate(checker.Check(*batch), batch->rows.empty() ? path : batch->rows[0].place));
  }
  return report;
}

}  // namespace sluice::debugger
