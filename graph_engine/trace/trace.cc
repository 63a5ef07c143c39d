#include "graph_engine/trace/trace.h"

#include <utility>

#include "graph_engine/executor/executor.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

// Enough that going through the nodes in order computes nearly every one only once.
constexpr int64_t kMaxRecomputedBytes = 64 << 20;

}  // namespace

Trace::Trace(std::shared_ptr<const SourceGraph> source, std::span<const Tensor> inputs,
             ThreadPool& pool)
    : source_(std::move(source)), pool_(&pool) {
  const std::vector<Value*>& values = source_->graph().inputs();
  for (size_t i = 0; i < values.size(); ++i)
    kept_[values[i]] = i < inputs.size() ? inputs[i] : Tensor();
}

const Tensor* Trace::Kept(const Value& value) const {
  const auto found = kept_.find(&value);
  return found == kept_.end() ? nullptr : &found->second;
}

absl::StatusOr<Tensor> Trace::Get(const Value& value) {
  const auto at_hand = [&](const Value& each) {
    const auto found = recomputed_.find(&each);
    return found == recomputed_.end() ? Kept(each) : &found->second;
  };
  if (value.is_constant()) return value.constant();
  if (const Tensor* tensor = at_hand(value)) return *tensor;
  SLUICE_ASSIGN_OR_RETURN(Tensor tensor,
                          source_->Run(source_->Cut(value, at_hand), /*optimise=*/false, *pool_));
  recomputed_bytes_ += tensor.byte_size();
  if (recomputed_bytes_ > kMaxRecomputedBytes) {
    recomputed_.clear();
    recomputed_bytes_ = 0;
  }
  return recomputed_[&value] = std::move(tensor);
}

absl::StatusOr<Tracer> Tracer::Make(std::shared_ptr<const SourceGraph> source,
                                    std::vector<const Value*> kept) {
  if (kept.empty()) {
    SLUICE_ASSIGN_OR_RETURN(const Plan plain, source->Compile());
    kept = source->EndsOfSteps(plain);
  }
  Tracer tracer;
  SLUICE_ASSIGN_OR_RETURN(tracer.plan_, source->Compile(kept));
  tracer.source_ = std::move(source);
  tracer.kept_ = std::move(kept);
  return tracer;
}

Trace Tracer::Run(std::span<const Tensor> inputs, ThreadPool& pool) const {
  Trace trace(source_, inputs, pool);
  Executor executor(plan_, pool);
  const absl::StatusOr<std::span<Tensor>> outputs = executor.RunOwned(inputs);
  trace.status_ = outputs.status();
  for (size_t i = 0; outputs.ok() && i < kept_.size(); ++i)
    trace.kept_[kept_[i]] = std::move((*outputs)[i]);
  return trace;
}

}  // namespace sluice
