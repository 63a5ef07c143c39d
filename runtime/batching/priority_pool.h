// Threads that run tasks, the most urgent first.
#ifndef SLUICE_RUNTIME_BATCHING_PRIORITY_POOL_H_
#define SLUICE_RUNTIME_BATCHING_PRIORITY_POOL_H_

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "absl/functional/any_invocable.h"

namespace sluice::batching {

// A greater priority goes first, and equal ones in the order of their coming. A task that has begun
// is never interrupted. Thread-safe.
class PriorityPool {
 public:
  using Task = absl::AnyInvocable<void() &&>;

  // Each thread begins by calling `start`.
  explicit PriorityPool(int threads, std::function<void()> start = nullptr);
  PriorityPool(const PriorityPool&) = delete;
  PriorityPool& operator=(const PriorityPool&) = delete;
  // Runs all the tasks that are left, and those that they add.
  ~PriorityPool();

  void Push(int64_t priority, Task task);

  // With no threads, tasks wait. Surplus threads end once they are between tasks.
  void Resize(int threads);
  int threads() const;

 private:
  void RunNext(std::unique_lock<std::mutex>& lock);
  void Work(std::list<std::thread>::iterator self);

  const std::function<void()> start_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable thread_ended_;
  std::multimap<int64_t, Task, std::greater<>> tasks_;
  std::list<std::thread> working_;
  std::list<std::thread> ended_;
  int wanted_ = 0;
  bool closing_ = false;
};

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_PRIORITY_POOL_H_
