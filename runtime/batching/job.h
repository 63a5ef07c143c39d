// One run's worth of inputs on its way to an engine, and what comes back.
#ifndef SLUICE_RUNTIME_BATCHING_JOB_H_
#define SLUICE_RUNTIME_BATCHING_JOB_H_

#include <cstdint>
#include <stop_token>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "runtime/batching/clock.h"
#include "runtime/tensor/tensor.h"

namespace sluice::batching {

struct Outcome {
  // Unavailable if the queue had no room, DeadlineExceeded, Cancelled, or the engine's error.
  absl::Status status;
  std::vector<Tensor> inputs;  // The job's own.
  std::vector<Tensor> outputs;
  // The last three are those of its whole batch.
  Duration queued{};
  Duration merging{};
  Duration predicting{};
  Duration splitting{};
};

struct Job {
  // As for a run of its own, in the model's order. They own their memory.
  std::vector<Tensor> inputs;
  int64_t priority = 0;  // A greater one goes first.
  // It is refused as soon as it is clear that it cannot keep to these.
  Time start_by = kNever;
  Time finish_by = kNever;
  // Only jobs of one group share a batch.
  uint64_t group = 0;
  std::stop_token cancel;
  // Called exactly once, with no lock held: by the engine's thread, or by the one that submits,
  // cancels or finds it too late.
  absl::AnyInvocable<void(Outcome) &&> done;
};

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_JOB_H_
