#include "debugger/sources/engine_source.h"

#include <numeric>
#include <utility>

#include "debugger/sources/finite_watch.h"
#include "runtime/base/status.h"

namespace sluice::debugger {

EngineSource::EngineSource(const Model& model, std::shared_ptr<const SourceGraph> source,
                           int threads)
    : source_(std::move(source)),
      graph_(MsGraph::Of(*source_)),
      pool_(threads),
      runner_(model, pool_) {
  for (const auto& [name, value] : graph_.parameters) values_[name] = {value};
  for (const auto& [name, node] : graph_.operators) {
    order_.push_back(name);
    values_[name].assign(node->outputs.begin(), node->outputs.end());
  }
}

void EngineSource::BeginStep(std::vector<Tensor> inputs) {
  previous_ = std::exchange(current_, {std::move(inputs)});
}

absl::Status EngineSource::Run() {
  if (!current_.inputs) return absl::NotFoundError("no step has run");
  if (current_.is_finite) return current_.status;
  FiniteWatch watch;
  runner_.Observe(&watch);
  current_.status = runner_.Run(*current_.inputs).status();
  runner_.Observe(nullptr);
  current_.is_finite = watch.sightings.empty();
  return current_.status;
}

std::vector<int> EngineSource::SlotsOf(const NodeKey& node) {
  const auto found = values_.find(node.own_name());
  std::vector<int> slots(found == values_.end() ? 0 : found->second.size());
  std::iota(slots.begin(), slots.end(), 0);
  return slots;
}

absl::StatusOr<Tensor> EngineSource::Get(StepData& step, const Value& value) {
  if (value.is_constant()) return value.constant();
  if (!step.inputs) return absl::NotFoundError("no such step has run");
  if (!value.producer()) return Trace(source_, *step.inputs, pool_).Get(value);
  if (!tracer_) {
    SLUICE_ASSIGN_OR_RETURN(tracer_, Tracer::Make(source_));
  }
  if (!step.trace) step.trace = tracer_->Run(*step.inputs, pool_);
  return step.trace->Get(value);
}

absl::StatusOr<TensorData> EngineSource::Read(const TensorKey& key) {
  const auto found = values_.find(key.node.own_name());
  if (found == values_.end() || key.slot < 0 || key.slot >= std::ssize(found->second)) {
    return absl::NotFoundError("the model has no such tensor");
  }
  const Value& value = *found->second[key.slot];
  if (const auto known = weights_.find(&value); known != weights_.end()) return known->second;
  SLUICE_ASSIGN_OR_RETURN(Tensor tensor, Get(key.previous ? previous_ : current_, value));
  SLUICE_ASSIGN_OR_RETURN(tensor, InMsType(tensor));
  if (!value.is_constant()) return TensorData(tensor);
  return weights_.try_emplace(&value, tensor, Statistics::Of(tensor)).first->second;
}

}  // namespace sluice::debugger
