// Carries a model's state from each job of a sequence to the next.
#ifndef SLUICE_RUNTIME_BATCHING_SEQUENCER_H_
#define SLUICE_RUNTIME_BATCHING_SEQUENCER_H_

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "runtime/batching/clock.h"
#include "runtime/batching/job.h"
#include "runtime/batching/predictor.h"

namespace sluice::batching {

// An output that becomes an input of the next run, by their places in the signature.
struct Carry {
  size_t input = 0;
  size_t output = 0;
  Tensor initial;

  // Without data, `initial` stands for zeros in which each free size is 1. This also gives the
  // output the input's batch axis.
  static absl::StatusOr<Carry> Find(Signature& signature, std::string_view input,
                                    std::string_view output, Tensor initial = {});

  bool operator==(const Carry& other) const {
    return input == other.input && output == other.output && Identical(initial, other.initial);
  }
};

struct SequenceStep {
  std::string id;
  bool starts = false;  // From the initial state, whether or not the sequence is under way.
  bool ends = false;
  bool may_start = false;  // It starts the sequence if that is not under way.
};

// A sequence has one job with an executor at a time, so jobs of different ones can share a batch.
// A job that fails leaves the state as it was. Thread-safe.
class Sequencer {
 public:
  struct Limits {
    Duration max_idle = std::chrono::seconds(60);  // After that a sequence is forgotten.
    size_t max_sequences = 10'000;
    size_t max_waiting = 4096;  // Jobs behind others of their sequence, in all.
  };
  // Hands a job, now with its state, to an executor.
  using Submit = absl::AnyInvocable<void(Job) &&>;

  Sequencer(std::vector<Carry> carries, Limits limits, const Clock& clock)
      : carries_(std::move(carries)), limits_(limits), clock_(clock) {}
  ~Sequencer() { AwaitIdle(); }

  const std::vector<Carry>& carries() const { return carries_; }

  // `job` has a place for each input of the model. Those of the state are overwritten.
  void Add(SequenceStep step, Job job, Submit submit);

  // Returns once it has no job.
  void AwaitIdle();

 private:
  struct Waiting {
    SequenceStep step;
    Job job;
    Submit submit;
  };
  struct Sequence {
    std::string id;
    std::vector<Tensor> state;
    std::deque<Waiting> waiting;
    bool is_open = false;  // As it will be after the jobs that wait.
    bool is_busy = false;  // It is in `busy_`, and not in `idle_`.
    // Its job is being submitted, and has been answered meanwhile.
    bool is_submitting = false;
    bool was_answered = false;
    Time last_used;
  };
  using Sequences = std::list<Sequence>;

  absl::StatusOr<Sequences::iterator> Find(const SequenceStep& step);
  // Submits the waiting jobs of a busy sequence until one stays with its executor.
  void Advance(Sequences::iterator sequence, std::unique_lock<std::mutex>& lock);
  void Keep(Sequence& sequence, Outcome& outcome) const;

  const std::vector<Carry> carries_;
  const Limits limits_;
  const Clock& clock_;
  std::mutex mutex_;
  std::condition_variable rested_;
  Sequences busy_;
  Sequences idle_;  // The longest idle first.
  absl::flat_hash_map<std::string, Sequences::iterator> by_id_;
  size_t waiting_ = 0;
};

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_SEQUENCER_H_
