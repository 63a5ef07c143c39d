#include "runtime/batching/sequencer.h"

#include <algorithm>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/batching/rows.h"

namespace sluice::batching {

absl::StatusOr<Carry> Carry::Find(Signature& signature, std::string_view input,
                                  std::string_view output, Tensor initial) {
  const auto in = std::ranges::find(signature.inputs, input, &TensorSpec::name);
  const auto out = std::ranges::find(signature.outputs, output, &TensorSpec::name);
  if (in == signature.inputs.end()) return InvalidArgument("the model has no input '", input, "'");
  if (out == signature.outputs.end()) {
    return InvalidArgument("the model has no output '", output, "'");
  }
  if (in->dtype != out->dtype) {
    return InvalidArgument("expected output '", output, "' to be ", in->dtype, ", as input '",
                           input, "' is, found ", out->dtype);
  }
  if (!initial.has_data()) {
    SLUICE_ASSIGN_OR_RETURN(initial, Zeros(*in));
  }
  SLUICE_RETURN_IF_ERROR(CheckTensors({&*in, 1}, {&initial, 1}));
  out->batch_axis = in->batch_axis;
  return Carry{static_cast<size_t>(in - signature.inputs.begin()),
               static_cast<size_t>(out - signature.outputs.begin()), std::move(initial)};
}

absl::StatusOr<Sequencer::Sequences::iterator> Sequencer::Find(const SequenceStep& step) {
  for (const Time now = clock_.Now();
       !idle_.empty() && now - idle_.front().last_used > limits_.max_idle; idle_.pop_front()) {
    by_id_.erase(idle_.front().id);
  }
  const auto found = by_id_.find(step.id);
  const bool is_known = found != by_id_.end();
  if (!step.starts && !step.may_start && !(is_known && found->second->is_open)) {
    return InvalidArgument("sequence ", step.id, " has not started, has ended or was idle for too ",
                           "long; its first request must set sequence_start");
  }
  if (is_known && found->second->is_busy && waiting_ >= limits_.max_waiting) {
    return absl::UnavailableError(absl::StrCat("the queue is full, with ", waiting_, " requests"));
  }
  if (is_known) return found->second;
  if (by_id_.size() >= limits_.max_sequences) {
    return absl::UnavailableError(
        absl::StrCat("there is no room for a sequence beside the ", by_id_.size(), " under way"));
  }
  return by_id_[step.id] = idle_.insert(idle_.end(), {.id = step.id});
}

void Sequencer::Add(SequenceStep step, Job job, Submit submit) {
  std::unique_lock lock(mutex_);
  const absl::StatusOr<Sequences::iterator> found = Find(step);
  if (!found.ok()) {
    lock.unlock();
    std::move(job.done)({found.status(), std::move(job.inputs)});
    return;
  }
  Sequence& sequence = **found;
  step.starts |= !std::exchange(sequence.is_open, !step.ends);
  sequence.waiting.push_back({std::move(step), std::move(job), std::move(submit)});
  ++waiting_;
  if (std::exchange(sequence.is_busy, true)) return;
  busy_.splice(busy_.end(), idle_, *found);
  Advance(*found, lock);
}

void Sequencer::Keep(Sequence& sequence, Outcome& outcome) const {
  std::vector<Tensor> state;
  for (const Carry& carry : carries_) {
    // A copy, since an output keeps the memory of its whole batch.
    absl::StatusOr<Tensor> copy = outcome.outputs[carry.output].Clone();
    outcome.status = copy.status();
    if (!copy.ok()) return;
    state.push_back(*std::move(copy));
  }
  sequence.state = std::move(state);
}

// A loop, and not recursion, since an executor may refuse each of many jobs on the spot.
void Sequencer::Advance(Sequences::iterator sequence, std::unique_lock<std::mutex>& lock) {
  while (!sequence->waiting.empty()) {
    Waiting next = std::move(sequence->waiting.front());
    sequence->waiting.pop_front();
    --waiting_;
    sequence->state.resize(carries_.size());
    for (size_t i = 0; i < carries_.size(); ++i) {
      if (next.step.starts) sequence->state[i] = carries_[i].initial;
      next.job.inputs[carries_[i].input] = sequence->state[i];
    }
    next.job.done = [this, sequence, done = std::move(next.job.done)](Outcome outcome) mutable {
      if (outcome.status.ok()) Keep(*sequence, outcome);
      std::unique_lock lock(mutex_);
      if (sequence->is_submitting) {
        sequence->was_answered = true;
      } else {
        Advance(sequence, lock);
      }
      lock.unlock();
      std::move(done)(std::move(outcome));
    };
    sequence->is_submitting = true;
    lock.unlock();
    std::move(next.submit)(std::move(next.job));
    lock.lock();
    sequence->is_submitting = false;
    if (!std::exchange(sequence->was_answered, false)) return;
  }
  sequence->is_busy = false;
  sequence->last_used = clock_.Now();
  if (sequence->is_open) {
    idle_.splice(idle_.end(), busy_, sequence);
  } else {
    by_id_.erase(sequence->id);
    busy_.erase(sequence);
  }
  rested_.notify_all();
}

void Sequencer::AwaitIdle() {
  std::unique_lock lock(mutex_);
  rested_.wait(lock, [&] { return busy_.empty(); });
}

}  // namespace sluice::batching
