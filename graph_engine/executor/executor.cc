#include "graph_engine/executor/executor.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/threads/float_mode.h"

namespace sluice {
namespace {

using Mode = BoundStep::Mode;

// Up to this size the arena doubles, so that a slowly growing sequence seldom moves it. Pages that
// are never touched cost nothing.
constexpr int64_t kMaxDoubledArena = 256 << 20;

bool Overlaps(const Tensor& tensor, const std::byte* data, int64_t size) {
  return std::less()(tensor.bytes(), data + size) &&
         std::less()(data, tensor.bytes() + tensor.byte_size());
}

}  // namespace

Executor::Executor(const Plan& plan, ThreadPool& pool)
    : plan_(plan),
      pool_(pool),
      binder_(plan, pool.threads()),
      input_copies_(plan.inputs.size()),
      redirects_(plan.values.size()),
      results_(plan.outputs.size()) {}

absl::StatusOr<std::span<const Tensor>> Executor::Run(std::span<const Tensor> inputs,
                                                      std::span<const Tensor> buffers) {
  const ScopedFloatMode float_mode;
  SLUICE_RETURN_IF_ERROR(SelectBinding(inputs));
  SLUICE_RETURN_IF_ERROR(AttachInputs(inputs));
  SLUICE_RETURN_IF_ERROR(AttachBuffers(inputs, buffers));
  SLUICE_RETURN_IF_ERROR(PrepareMemory());
  for (size_t i = 0; i < plan_.steps.size(); ++i) {
    const Step& step = plan_.steps[i];
    if (const absl::Status status = RunStep(step, binding().steps[i]); !status.ok()) {
      return Annotate(status, step.Describe());
    }
    for (Slot slot : step.releases) Release(slot);
  }
  SLUICE_RETURN_IF_ERROR(CollectResults(buffers));
  return results_;
}

absl::Status Executor::SelectBinding(std::span<const Tensor> inputs) {
  const auto found = std::ranges::find_if(bindings_, [&](const Binding& candidate) {
    return std::ranges::equal(inputs, std::span(candidate.tensors).first(plan_.inputs.size()),
                              SameType);
  });
  if (found != bindings_.end()) {
    bindings_.splice(bindings_.begin(), bindings_, found);
    return absl::OkStatus();
  }
  SLUICE_ASSIGN_OR_RETURN(Binding fresh, binder_.Bind(inputs));
  bindings_.push_front(std::move(fresh));
  if (bindings_.size() > kMaxBindings) bindings_.pop_back();
  return absl::OkStatus();
}

bool Executor::Owns(const Tensor& tensor) const {
  const auto holds = [&](const Buffer& b) { return Overlaps(tensor, b.data(), b.size()); };
  return holds(arena_) || std::ranges::any_of(loans_, holds, &Loan::buffer);
}

absl::Status Executor::AttachInputs(std::span<const Tensor> inputs) {
  indirect_inputs_.clear();
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::byte* data = inputs[i].bytes();
    if (!data && inputs[i].size() > 0) {
      return InvalidArgument("input '", plan_.inputs[i].name, "' has no data");
    }
    // A result of the last run is about to be overwritten.
    if (!data || Owns(inputs[i])) {
      SLUICE_RETURN_IF_ERROR(input_copies_[i].Reserve(inputs[i].byte_size()));
      std::copy_n(data, inputs[i].byte_size(), input_copies_[i].data());
      data = input_copies_[i].data();
    }
    binding().tensors[i].set_data(data);
    // It may be a result of the last run, which is about to be replaced.
    if (IsIndirect(inputs[i].dtype())) indirect_inputs_.push_back(inputs[i]);
  }
  return absl::OkStatus();
}

// A result is computed straight into its buffer, unless an input or another result is there.
absl::Status Executor::AttachBuffers(std::span<const Tensor> inputs,
                                     std::span<const Tensor> buffers) {
  if (!buffers.empty() && buffers.size() != results_.size()) {
    return InvalidArgument("expected ", results_.size(), " output buffers, found ", buffers.size());
  }
  for (Slot slot : plan_.output_slots) redirects_[plan_.values[slot].root] = nullptr;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (!buffers[i].has_data()) continue;
    const auto overlaps = [&](const Tensor& other) {
      return other.has_data() && Overlaps(other, buffers[i].bytes(), buffers[i].byte_size());
    };
    if (Owns(buffers[i]) || std::ranges::any_of(buffers.first(i), overlaps)) {
      return InvalidArgument("the buffer of output '", plan_.outputs[i].name,
                             "' overlaps another, or an earlier result");
    }
    if (IsIndirect(buffers[i].dtype())) {
      return InvalidArgument("output '", plan_.outputs[i].name, "': a buffer cannot hold ",
                             buffers[i].dtype());
    }
    const Slot slot = plan_.output_slots[i];
    const Slot root = plan_.values[slot].root;
    if (SameType(buffers[i], binding().tensors[slot]) &&
        buffers[i].byte_size() == binding().tensors[root].byte_size() &&
        std::ranges::none_of(inputs, overlaps)) {
      redirects_[root] = buffers[i].bytes();
    }
  }
  return absl::OkStatus();
}

absl::Status Executor::PrepareMemory() {
  for (Loan& loan : loans_) loan.holder = kNoSlot;
  store_.Clear();
  const int64_t needed = binding().arena_bytes;
  return arena_.Reserve(needed <= arena_.size()
                            ? needed
                            : std::max(needed, std::min(2 * arena_.size(), kMaxDoubledArena)));
}

std::byte* Executor::PlacePlannedOutputs(const Step& step, const BoundStep& bound) {
  for (Slot slot : step.outputs) {
    std::byte* redirect = redirects_[slot];
    binding().tensors[slot].set_data(redirect ? redirect
                                              : arena_.data() + binding().blocks[slot].begin);
  }
  return arena_.data() + bound.scratch.begin;
}

absl::StatusOr<std::byte*> Executor::PlaceDynamicOutputs(const Step& step) {
  SLUICE_ASSIGN_OR_RETURN(const int64_t scratch_bytes, binder_.BindDynamicStep(step, binding()));
  SLUICE_RETURN_IF_ERROR(dynamic_scratch_.Reserve(scratch_bytes));
  for (size_t i = 0; i < step.outputs.size() && !step.is_view && !step.op->sizes_own_outputs();
       ++i) {
    SLUICE_RETURN_IF_ERROR(AllocateOutput(i, binding().tensors[step.outputs[i]].shape()));
  }
  return dynamic_scratch_.data();
}

absl::Status Executor::RunStep(const Step& step, const BoundStep& bound) {
  if (bound.mode == Mode::kEvaluated) return absl::OkStatus();
  current_step_ = &step;
  SLUICE_ASSIGN_OR_RETURN(std::byte * scratch, bound.mode == Mode::kPlanned
                                                   ? PlacePlannedOutputs(step, bound)
                                                   : PlaceDynamicOutputs(step));
  std::vector<Tensor>& tensors = binding().tensors;
  if (step.is_view) tensors[step.outputs[0]].set_data(tensors[step.inputs[0]].bytes());
  PointAt(tensors, step.inputs, step_inputs_);
  PointAt(tensors, step.outputs, step_outputs_);

  if (observer_) observer_->BeforeStep(step, step_inputs_);
  if (step.op->sizes_own_outputs() ||
      std::ranges::any_of(step_outputs_, [](const Tensor* t) { return t->size() > 0; })) {
    SLUICE_RETURN_IF_ERROR(
        step.op->Run({step_inputs_, step_outputs_, scratch, pool_, this, store_, step.packed}));
  }
  if (observer_) observer_->AfterStep(step, step_inputs_, step_outputs_);
  return absl::OkStatus();
}

absl::Status Executor::CollectResults(std::span<const Tensor> buffers) {
  // All are checked before any is written, so that a failed run leaves kept state as it was.
  for (size_t i = 0; i < results_.size(); ++i) {
    results_[i] = binding().tensors[plan_.output_slots[i]];
    if (IsIndirect(results_[i].dtype())) {
      // Its elements may point into an input or into the store.
      SLUICE_ASSIGN_OR_RETURN(results_[i], results_[i].CloneSharingItems());
    }
    if (!buffers.empty() && buffers[i].has_data() && !SameType(buffers[i], results_[i])) {
      return InvalidArgument("the buffer of output '", plan_.outputs[i].name, "': expected ",
                             results_[i].TypeString(), ", found ", buffers[i].TypeString());
    }
  }
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (!buffers[i].has_data()) continue;
    if (buffers[i].bytes() != results_[i].bytes()) {
      std::copy_n(results_[i].bytes(), results_[i].byte_size(), buffers[i].bytes());
    }
    results_[i] = buffers[i];
  }
  return absl::OkStatus();
}

void Executor::Release(Slot slot) {
  const auto loan = std::ranges::find(loans_, slot, &Loan::holder);
  if (loan != loans_.end()) loan->holder = kNoSlot;
}

absl::Status Executor::AllocateOutput(size_t index, const Shape& shape) {
  const Slot slot = current_step_->outputs[index];
  Tensor& tensor = binding().tensors[slot];
  SLUICE_ASSIGN_OR_RETURN(const int64_t bytes, ByteSize(tensor.dtype(), shape));
  const auto free = std::ranges::find(loans_, kNoSlot, &Loan::holder);
  Loan& loan = free != loans_.end() ? *free : loans_.emplace_back();
  SLUICE_RETURN_IF_ERROR(loan.buffer.Reserve(bytes));
  loan.holder = slot;
  tensor = Tensor(tensor.dtype(), shape, loan.buffer.data());
  return absl::OkStatus();
}

absl::StatusOr<std::span<const Tensor>> Executor::RunSubgraph(size_t index,
                                                              std::span<const Tensor> inputs) {
  const Plan& subplan = current_step_->subplans[index];
  std::unique_ptr<Executor>& child = children_[&subplan];
  if (!child) child = std::make_unique<Executor>(subplan, pool_);
  child->set_observer(observer_);
  return child->Run(inputs);
}

}  // namespace sluice
