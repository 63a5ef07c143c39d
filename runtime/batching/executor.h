// Runs jobs on a model's engines, in batches, on threads that it shares with other executors.
#ifndef SLUICE_RUNTIME_BATCHING_EXECUTOR_H_
#define SLUICE_RUNTIME_BATCHING_EXECUTOR_H_

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "runtime/batching/batch.h"
#include "runtime/batching/clock.h"
#include "runtime/batching/cost_model.h"
#include "runtime/batching/job.h"
#include "runtime/batching/job_queue.h"
#include "runtime/batching/predictor.h"
#include "runtime/batching/priority_pool.h"

namespace sluice::batching {

struct ExecutorOptions {
  static constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

  int engines = 1;  // Batches at one time. An engine is made when it is first needed.
  // Jobs are merged up to this many rows, along the signature's batch axes. 1 merges nothing.
  int64_t max_batch_size = 1;
  // How long a job may keep an idle engine waiting for a batch of `enough_rows`.
  Duration batch_timeout{};
  int64_t enough_rows = kNoLimit;

  // A job is refused if those that wait have reached one of these.
  int64_t max_queue_size = kNoLimit;
  int64_t max_queue_bytes = kNoLimit;
  Duration max_wait = kForever;  // By estimate, of those that would go before it.

  std::function<void(const RunRecord&)> on_run;  // Called on the engine's thread.
};

// A batch is chosen at the moment that a thread and an engine are free. Thread-safe.
class Executor {
 public:
  // While one exists, no job waits for its batch to fill.
  class Rush {
   public:
    explicit Rush(Executor& executor) : executor_(executor) { executor_.ChangeRush(1); }
    Rush(const Rush&) = delete;
    Rush& operator=(const Rush&) = delete;
    ~Rush() { executor_.ChangeRush(-1); }

   private:
    Executor& executor_;
  };

  // `signature` is the predictor's, but for any batch axes that the caller asserts. `pool` and
  // `clock` must outlive the executor.
  Executor(std::shared_ptr<const Predictor> predictor, Signature signature, ExecutorOptions options,
           PriorityPool& pool, Clock& clock);
  // Waits until every job is done.
  ~Executor();

  // No batch begins with only some of `jobs` in the queue.
  void Submit(std::span<Job> jobs);
  void Submit(Job job) { Submit({&job, 1}); }

  const Signature& signature() const { return signature_; }
  const ExecutorOptions& options() const { return options_; }
  int64_t queue_size() const;

 private:
  absl::Status Admit(Entry& entry, Time now);
  // Asks the pool for a turn if there is use for one, and sets the alarm.
  void Schedule(Time now);
  void TakeTurn(int64_t priority);
  void Run(Batch& batch, Time start, std::unique_lock<std::mutex>& lock);
  void Cancel(Entry& entry);
  void ChangeRush(int change);
  void Expire(std::unique_lock<std::mutex>& lock);
  // Gives each entry its outcome, with the lock released meanwhile.
  void Finish(Entries entries, std::span<Outcome> outcomes, std::unique_lock<std::mutex>& lock);

  const std::shared_ptr<const Predictor> predictor_;
  const Signature signature_;
  const ExecutorOptions options_;
  PriorityPool& pool_;
  Clock& clock_;

  mutable std::mutex mutex_;
  std::condition_variable settled_;
  JobQueue queue_;
  CostModel costs_;
  std::vector<std::unique_ptr<Engine>> idle_engines_;
  std::vector<const Batch*> running_;
  std::multiset<int64_t> turns_;  // The priorities of those that wait in the pool.
  int64_t unfinished_ = 0;        // Jobs and turns.
  uint64_t next_number_ = 0;
  int rush_ = 0;
  Time alarm_time_ = kNever;
  Clock::Alarm alarm_;  // Last, so that it is the first to go.
};

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_EXECUTOR_H_
