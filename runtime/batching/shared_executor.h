// What the sessions of one model and one set of batching settings have in common.
#ifndef SLUICE_RUNTIME_BATCHING_SHARED_EXECUTOR_H_
#define SLUICE_RUNTIME_BATCHING_SHARED_EXECUTOR_H_

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/batching/clock.h"
#include "runtime/batching/executor.h"
#include "runtime/batching/priority_pool.h"
#include "runtime/batching/sequencer.h"
#include "runtime/batching/session_desc.h"

namespace sluice::batching {

// Thread-safe.
class SharedExecutor {
 public:
  // Checks `desc`. `pool` and `clock` must outlive the executor.
  static absl::StatusOr<std::shared_ptr<SharedExecutor>> Create(const SessionDesc& desc,
                                                                PriorityPool& pool, Clock& clock);

  // Whether either would do the other's work.
  bool IsLike(const SharedExecutor& other) const;

  Executor& executor() { return executor_; }
  const std::vector<Carry>& carries() const { return carries_; }
  PriorityPool& pool() const { return pool_; }
  Clock& clock() const { return clock_; }

  // Back-pressure: waits until there is room, or returns false at `deadline`. The test comes before
  // the counting, so a request of any size gets in. With `force` there is no test.
  bool Admit(int64_t samples, Time deadline, bool force);
  void Release(int64_t samples);

 private:
  SharedExecutor(const SessionDesc& desc, Signature signature, std::vector<Carry> carries,
                 PriorityPool& pool, Clock& clock);

  const Predictor* const model_;
  const Strategy strategy_;
  const std::vector<Carry> carries_;
  PriorityPool& pool_;
  Clock& clock_;
  Executor executor_;

  std::mutex mutex_;
  std::condition_variable room_;
  int64_t samples_ = 0;
  int64_t requests_ = 0;
};

// Waits on `changed` until `is_done`, and then returns true, or until the clock reaches `deadline`.
bool WaitUntil(Clock& clock, Time deadline, std::unique_lock<std::mutex>& lock,
               std::condition_variable& changed, absl::FunctionRef<bool()> is_done);

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_SHARED_EXECUTOR_H_
