#include "graph_engine/executor/executor.h"

#include <algorithm>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/spans/span.h"
#include "runtime/threads/float_mode.h"

namespace sluice {
namespace {

using Mode = BoundStep::Mode;

// Up to this size the arena doubles, so that a slowly growing sequence seldom moves it. Pages that
// are never touched cost nothing.
constexpr int64_t kMaxDoubledArena = 256 << 20;

}  // namespace

Executor::Executor(const Plan& plan, ThreadPool& pool, ExecutorOptions options)
    : plan_(plan),
      pool_(pool),
      options_(std::move(options)),
      binder_(plan, pool.threads(), options_.reuse_memory),
      budget_(std::make_shared<MemoryBudget>(options_.memory_limit)),
      input_copies_(plan.inputs.size()),
      redirects_(plan.values.size()),
      results_(plan.outputs.size()),
      result_memory_(plan.outputs.size()),
      owners_(plan.outputs.size()) {}

Executor::~Executor() {
  FreeMemory();
  for (Buffer& copy : input_copies_) budget_->Free(copy);
}

absl::Status Executor::Prepare(std::span<const Tensor> inputs) {
  SLUICE_RETURN_IF_ERROR(SelectBinding(inputs));
  SLUICE_RETURN_IF_ERROR(PrepareMemory());
  if (IsRecording() && all_labels_.empty()) all_labels_ = LabelSteps(plan_);
  bindings_.PinCurrent();
  return absl::OkStatus();
}

absl::StatusOr<std::span<const Tensor>> Executor::Run(std::span<const Tensor> inputs,
                                                      std::span<const Tensor> buffers) {
  SLUICE_RETURN_IF_ERROR(Attach(inputs, buffers));
  SLUICE_RETURN_IF_ERROR(RunWithinBudget());
  SLUICE_RETURN_IF_ERROR(CollectResults(buffers));
  return results_;
}

absl::StatusOr<std::span<Tensor>> Executor::RunOwned(std::span<const Tensor> inputs,
                                                     std::span<const Tensor> buffers) {
  SLUICE_RETURN_IF_ERROR(Attach(inputs, buffers));
  SLUICE_RETURN_IF_ERROR(AttachOwnedResults(buffers));
  SLUICE_RETURN_IF_ERROR(RunWithinBudget());
  SLUICE_RETURN_IF_ERROR(CollectResults(buffers));
  for (size_t i = 0; i < results_.size(); ++i) {
    if (buffers.empty() || !buffers[i].has_data()) SLUICE_RETURN_IF_ERROR(OwnResult(i));
  }
  return results_;
}

absl::Status Executor::SelectBinding(std::span<const Tensor> inputs) {
  if (bindings_.Find(inputs, plan_.inputs.size())) return absl::OkStatus();
  SLUICE_SPAN("bind", "bind shapes");
  const ScopedFloatMode float_mode;
  SLUICE_ASSIGN_OR_RETURN(Binding fresh, binder_.Bind(inputs));
  if (options_.check_inputs) SLUICE_RETURN_IF_ERROR(options_.check_inputs(inputs));
  bindings_.Add(std::move(fresh));
  return absl::OkStatus();
}

absl::Status Executor::Attach(std::span<const Tensor> inputs, std::span<const Tensor> buffers) {
  SLUICE_RETURN_IF_ERROR(SelectBinding(inputs));
  SLUICE_RETURN_IF_ERROR(AttachInputs(inputs));
  return AttachBuffers(inputs, buffers);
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
      SLUICE_RETURN_IF_ERROR(budget_->Reserve(input_copies_[i], inputs[i].byte_size()));
      std::copy_n(data, inputs[i].byte_size(), input_copies_[i].data());
      data = input_copies_[i].data();
    }
    binding().tensors[i].set_data(data);
    // It may be a result of the last run, which is about to be replaced.
    if (IsIndirect(inputs[i].dtype())) indirect_inputs_.push_back(inputs[i]);
  }
  return absl::OkStatus();
}

absl::Status Executor::PrepareMemory() {
  for (Loan& loan : loans_) loan.holder = kNoSlot;
  store_.Clear();
  const int64_t needed = binding().arena_bytes;
  const bool exact = needed <= arena_.size() || budget_->is_limited();
  return budget_->Reserve(
      arena_, exact ? needed : std::max(needed, std::min(2 * arena_.size(), kMaxDoubledArena)));
}

void Executor::FreeMemory() {
  children_.clear();
  budget_->Free(arena_);
  budget_->Free(dynamic_scratch_);
  for (Loan& loan : loans_) budget_->Free(loan.buffer);
}

// What earlier runs left behind must not fail a run that fits by itself.
absl::Status Executor::RunWithinBudget() {
  const bool may_retry = options_.memory_limit && budget_->held() > 0;
  absl::Status status = RunSteps();
  if (!may_retry || !absl::IsResourceExhausted(status)) return status;
  FreeMemory();
  return RunSteps();
}

absl::Status Executor::RunSteps() {
  const ScopedFloatMode float_mode;
  SLUICE_RETURN_IF_ERROR(PrepareMemory());
  const bool recording = IsRecording();
  // It looks even with no step to come, since a loop's body may have none.
  for (size_t i = 0;; ++i) {
    if (root_->stop_ && *root_->stop_) return absl::CancelledError("the run was stopped");
    if (i == plan_.steps.size()) return absl::OkStatus();
    const Step& step = plan_.steps[i];
    if (const BoundStep& bound = binding().steps[i]; bound.mode != Mode::kEvaluated) {
      const absl::Status status = recording ? RecordStep(i, bound) : RunStep(step, bound);
      if (!status.ok()) return Annotate(status, step.Describe());
    }
    if (!options_.reuse_memory) continue;
    for (Slot slot : step.releases) Release(slot);
  }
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
  SLUICE_RETURN_IF_ERROR(budget_->Reserve(dynamic_scratch_, scratch_bytes));
  for (size_t i = 0; i < step.outputs.size() && !step.is_view && !step.op->sizes_own_outputs();
       ++i) {
    SLUICE_RETURN_IF_ERROR(AllocateOutput(i, binding().tensors[step.outputs[i]].shape()));
  }
  return dynamic_scratch_.data();
}

absl::Status Executor::RecordStep(size_t index, const BoundStep& bound) {
  if (!labels_) {
    if (root_->all_labels_.empty()) root_->all_labels_ = LabelSteps(root_->plan_);
    labels_ = root_->all_labels_.at(&plan_).data();
  }
  const Span span(*labels_[index].label, labels_[index].number);
  return RunStep(plan_.steps[index], bound);
}

absl::Status Executor::RunStep(const Step& step, const BoundStep& bound) {
  current_step_ = &step;
  SLUICE_ASSIGN_OR_RETURN(std::byte * scratch, bound.mode == Mode::kPlanned
                                                   ? PlacePlannedOutputs(step, bound)
                                                   : PlaceDynamicOutputs(step));
  std::vector<Tensor>& tensors = binding().tensors;
  if (step.is_view) tensors[step.outputs[0]].set_data(tensors[step.inputs[0]].bytes());
  PointAt(tensors, step.inputs, step_inputs_);
  PointAt(tensors, step.outputs, step_outputs_);

  for (StepObserver* observer : observers_) {
    if (observer) observer->BeforeStep(step, step_inputs_);
  }
  if (step.op->sizes_own_outputs() ||
      std::ranges::any_of(step_outputs_, [](const Tensor* t) { return t->size() > 0; })) {
    SLUICE_RETURN_IF_ERROR(
        step.op->Run({step_inputs_, step_outputs_, scratch, pool_, this, store_, step.packed}));
  }
  for (StepObserver* observer : observers_) {
    if (observer) observer->AfterStep(step, step_inputs_, step_outputs_);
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
  SLUICE_RETURN_IF_ERROR(budget_->Reserve(loan.buffer, bytes));
  loan.holder = slot;
  tensor = Tensor(tensor.dtype(), shape, loan.buffer.data());
  return absl::OkStatus();
}

absl::StatusOr<std::span<const Tensor>> Executor::RunSubgraph(size_t index,
                                                              std::span<const Tensor> inputs) {
  const Plan& subplan = current_step_->subplans[index];
  std::unique_ptr<Executor>& child = children_[&subplan];
  if (!child) {
    child = std::make_unique<Executor>(subplan, pool_, ExecutorOptions{options_.reuse_memory});
    child->budget_ = budget_;
    child->root_ = root_;
  }
  child->set_observers(observers_);
  return child->Run(inputs);
}

}  // namespace sluice
