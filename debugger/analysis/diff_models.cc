#include "debugger/analysis/diff_models.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include <map>
#include "debugger/analysis/mixlist.h"
#include "debugger/analysis/save_case.h"
#include "graph_engine/runner.h"
#include "graph_engine/trace/trace.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

// A mixlist is made to suit this many of the batches that differ most.
constexpr size_t kWorstBatches = 4;
constexpr size_t kMostOwnErrors = 5;

using Names = std::set<std::string>;
using Tensors = std::map<std::string, Tensor>;

struct Survey {
  std::vector<Sample> worst;  // The very worst first.
  std::string place;
  bool is_mixed = false;
};

std::string PlaceOf(const InputBatch& batch) {
  if (batch.rows.empty()) return "the inputs";
  return absl::StrCat(
      batch.rows[0].place,
      batch.rows.size() > 1 ? absl::StrCat(" and ", batch.rows.size() - 1, " more") : "");
}

absl::StatusOr<Survey> RunAll(const DiffOptions& options, ThreadPool& pool) {
  SLUICE_ASSIGN_OR_RETURN(const Model a, Model::Load(options.a.path, options.a.options));
  SLUICE_ASSIGN_OR_RETURN(const Model b, Model::Load(options.b.path, options.b.options));
  SLUICE_ASSIGN_OR_RETURN(const NextBatch next, options.open_inputs(a));
  Runner first(a, pool), second(b, pool);
  Survey survey = {.is_mixed = a.options().precision == Precision::kMixed ||
                               b.options().precision == Precision::kMixed};
  for (;;) {
    SLUICE_ASSIGN_OR_RETURN(const std::optional<InputBatch> batch, next());
    if (!batch) break;
    Sample sample;
    for (size_t i = 0; i < a.inputs().size(); ++i)
      sample.inputs[a.inputs()[i].name] = batch->inputs[i];
    SLUICE_ASSIGN_OR_RETURN(const std::span<Tensor> outputs,
                            Annotate(first.RunOwned(batch->inputs), PlaceOf(*batch)));
    for (size_t i = 0; i < outputs.size(); ++i)
      sample.outputs[a.outputs()[i].name] = std::move(outputs[i]);
    SLUICE_ASSIGN_OR_RETURN(sample.error, Annotate(ErrorOn(sample, b, second), PlaceOf(*batch)));
    const auto place =
        std::ranges::upper_bound(survey.worst, sample.error, std::greater(), &Sample::error);
    if (place == survey.worst.begin()) survey.place = PlaceOf(*batch);
    survey.worst.insert(place, std::move(sample));
    if (survey.worst.size() > kWorstBatches) survey.worst.pop_back();
  }
  if (survey.worst.empty()) return InvalidArgument("the data set has no rows");
  return survey;
}

absl::StatusOr<Names> EndsOfSteps(const DiffOptions::Side& side) {
  SLUICE_ASSIGN_OR_RETURN(const auto source, SourceGraph::Open(side.path, side.options));
  SLUICE_ASSIGN_OR_RETURN(const Plan plan, source->Compile());
  Names names;
  for (const Value* value : source->EndsOfSteps(plan)) names.insert(value->name());
  return names;
}

// With those of `names` kept.
absl::StatusOr<Trace> TraceOf(const DiffOptions::Side& side, const Names& names,
                              const Sample& sample, ThreadPool& pool) {
  SLUICE_ASSIGN_OR_RETURN(const auto source, SourceGraph::Open(side.path, side.options));
  std::vector<const Value*> kept;
  for (const std::string& name : names) kept.push_back(source->graph().Find(name));
  std::vector<Tensor> inputs;
  for (const Value* input : source->graph().inputs())
    inputs.push_back(sample.inputs.at(input->name()));
  SLUICE_ASSIGN_OR_RETURN(const Tracer tracer, Tracer::Make(source, std::move(kept)));
  Trace trace = tracer.Run(inputs, pool);
  SLUICE_RETURN_IF_ERROR(Annotate(trace.status(), side.path));
  return trace;
}

// Tensors of one name are taken to be the same thing.
class Comparison {
 public:
  // `reference` has the first run's inputs, and its tensors of the names that `b` has kept.
  Comparison(Tensors reference, Trace b, ThreadPool& pool)
      : reference_(std::move(reference)), b_(std::move(b)), pool_(pool) {}

  const SourceGraph& source() const { return b_.source(); }

  // Of each tensor that both runs have, in order.
  absl::StatusOr<std::vector<Divergence>> All() {
    std::vector<Divergence> all;
    for (const Node& node : source().graph().nodes()) {
      for (const Value* value : node.outputs) {
        if (!Reference(*value)) continue;
        SLUICE_ASSIGN_OR_RETURN(all.emplace_back(), Measure(*value));
      }
    }
    return all;
  }

  // If the nodes that were fused into `coarse` differ between the models, the first of those.
  absl::StatusOr<Divergence> Refine(const Divergence& coarse, Trace& a, double tolerance) {
    for (const Node* node : PieceFor(coarse.tensor).nodes) {
      for (const Value* value : node->outputs) {
        const Value* same = a.source().graph().Find(value->name());
        if (Reference(*value) || !same || value->use_count() == 0) continue;
        SLUICE_ASSIGN_OR_RETURN(const Tensor expected, a.Get(*same));
        SLUICE_ASSIGN_OR_RETURN(const Tensor found, b_.Get(*value));
        reference_[value->name()] = expected;
        if (Compare(found, expected).relative > tolerance) return Measure(*value);
      }
    }
    // Its last node alone may explain it. Otherwise it is the fusion that does.
    SLUICE_ASSIGN_OR_RETURN(const Divergence last, Measure(*source().graph().Find(coarse.tensor)));
    if (*last.own > *coarse.own / 2) return last;
    for (const Node* node :
         source()
             .Cut(*source().graph().Find(coarse.tensor), [&](const Value& v) { return b_.Kept(v); })
             .nodes) {
      for (const Value* value : node->outputs) {
        if (!b_.Kept(*value)) reference_.erase(value->name());
      }
    }
    return coarse;
  }

  // The second model's nodes, on the first run's tensors.
  SourceGraph::Piece PieceFor(const std::string& tensor) const {
    return source().Cut(*source().graph().Find(tensor),
                        [&](const Value& value) { return Reference(value); });
  }

  const Tensor& Expected(const std::string& tensor) const { return reference_.at(tensor); }

 private:
  const Tensor* Reference(const Value& value) const {
    const auto found = reference_.find(value.name());
    return found == reference_.end() ? nullptr : &found->second;
  }

  absl::StatusOr<Difference> TotalOf(const Value& value) {
    SLUICE_ASSIGN_OR_RETURN(const Tensor tensor, b_.Get(value));
    return Compare(tensor, *Reference(value));
  }

  absl::StatusOr<Divergence> Measure(const Value& value) {
    Divergence divergence = {value.name(), value.producer()->name, value.producer()->op};
    SLUICE_ASSIGN_OR_RETURN(divergence.total, TotalOf(value));
    SourceGraph::Piece piece = PieceFor(value.name());
    for (const Node* node : piece.nodes) {
      if (node != value.producer()) divergence.fused.push_back(node->name);
      for (const Value* input : node->inputs) {
        if (!input || input->is_constant() || !Reference(*input)) continue;
        SLUICE_ASSIGN_OR_RETURN(const Difference before, TotalOf(*input));
        divergence.inherited = std::max(divergence.inherited, before.relative);
      }
    }
    if (divergence.inherited == 0 || divergence.total.elements == 0) {
      divergence.own = divergence.total.relative;
      return divergence;
    }
    // It may not even run, if the shapes have parted.
    const absl::StatusOr<Tensor> own = source().Run(std::move(piece), /*optimise=*/true, pool_);
    divergence.own = own.ok() ? Compare(*own, *Reference(value)).relative
                              : std::numeric_limits<double>::infinity();
    return divergence;
  }

  Tensors reference_;
  Trace b_;
  ThreadPool& pool_;
};

// The first run's kept tensors and inputs, without its weights.
absl::StatusOr<Tensors> ReferenceOf(const DiffOptions::Side& side, const Names& names,
                                    const Sample& sample, ThreadPool& pool) {
  SLUICE_ASSIGN_OR_RETURN(const Trace trace, TraceOf(side, names, sample, pool));
  Tensors tensors = sample.inputs;
  for (const std::string& name : names)
    tensors[name] = *trace.Kept(*trace.source().graph().Find(name));
  return tensors;
}

// It leaves the nodes by their own error, the worst first.
absl::Status LookInside(const DiffOptions& options, const Sample& sample, ThreadPool& pool,
                        DiffReport& report) {
  SLUICE_ASSIGN_OR_RETURN(Names names, EndsOfSteps(options.a));
  SLUICE_ASSIGN_OR_RETURN(const Names others, EndsOfSteps(options.b));
  std::erase_if(names, [&](const std::string& name) { return !others.contains(name); });
  if (names.empty()) return InvalidArgument("the models have no tensor of the same name");
  SLUICE_ASSIGN_OR_RETURN(const Tensors reference, ReferenceOf(options.a, names, sample, pool));
  SLUICE_ASSIGN_OR_RETURN(Trace b, TraceOf(options.b, names, sample, pool));
  Comparison comparison(reference, std::move(b), pool);
  SLUICE_ASSIGN_OR_RETURN(std::vector<Divergence> all, comparison.All());
  report.compared = std::ssize(all);
  const auto first = std::ranges::find_if(
      all, [&](const Divergence& each) { return each.total.relative > report.tolerance; });
  if (first != all.end()) report.first = *first;
  if (report.first && options.a.path != options.b.path) {
    SLUICE_ASSIGN_OR_RETURN(const auto source,
                            SourceGraph::Open(options.a.path, options.a.options));
    Trace a(source, {}, pool);
    for (const auto& [name, tensor] : reference) a.Keep(*source->graph().Find(name), tensor);
    SLUICE_ASSIGN_OR_RETURN(report.first, comparison.Refine(*first, a, report.tolerance));
  }
  if (report.first && !options.case_folder.empty()) {
    const std::string& tensor = report.first->tensor;
    SLUICE_RETURN_IF_ERROR(
        SaveCase(comparison.PieceFor(tensor), comparison.Expected(tensor), options.case_folder));
  }
  std::ranges::stable_sort(all, std::greater(), &Divergence::own);
  report.all = std::move(all);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<DiffReport> DiffModels(const DiffOptions& options) {
  ThreadPool pool(options.threads);
  SLUICE_ASSIGN_OR_RETURN(const Survey survey, RunAll(options, pool));
  DiffReport report = {
      .tolerance = options.tolerance.value_or(survey.is_mixed ? kMixedTolerance : kFloatTolerance),
      .place = survey.place,
      .output_error = survey.worst[0].error,
      .inputs = survey.worst[0].inputs};
  SLUICE_RETURN_IF_ERROR(LookInside(options, survey.worst[0], pool, report));
  std::vector<std::string> suspects;
  for (const Divergence& each : report.all) {
    if (*each.own > 0 && report.most_own.size() < kMostOwnErrors) report.most_own.push_back(each);
    suspects.push_back(each.node);
    suspects.insert(suspects.end(), each.fused.begin(), each.fused.end());
  }
  if (!options.finds_mixlist) return report;
  SLUICE_ASSIGN_OR_RETURN(const MixlistResult mixlist,
                          FindMixlist(options.b.path, options.b.options, survey.worst, suspects,
                                      report.tolerance, pool));
  report.exact_nodes = mixlist.exact_nodes;
  report.mixed_error = mixlist.error;
  return report;
}

}  // namespace sluice::debugger
