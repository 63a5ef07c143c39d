// A fork-join pool for loops that last microseconds.
//
//   ThreadPool pool(AvailableCores());
//   pool.ForEach(rows, [&](int64_t row, int thread) { Work(row, scratch[thread]); });
#ifndef SLUICE_RUNTIME_THREADS_THREAD_POOL_H_
#define SLUICE_RUNTIME_THREADS_THREAD_POOL_H_

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/base/arithmetic.h"

namespace sluice {

// Each thread starts on its own contiguous share of a loop, which keeps data in its cache from one
// loop to the next, and then takes what is left of the others' shares. So a loop never waits for a
// worker that is asleep or descheduled, unless that worker is in the middle of a task.
//
// Idle workers spin briefly and then sleep. Running a loop allocates nothing. Thread-safe: a loop
// that finds the pool busy, with another caller's loop or the one around it, runs on its caller.
// In a forked child, the first loop starts new workers.
class ThreadPool {
 public:
  using Task = absl::FunctionRef<void(int64_t index, int thread)>;

  // Marks a thread that works on something of its own, with or without loops. For each beyond the
  // first, one worker rests, so that up to threads() of them never keep more cores busy than that.
  class Caller {
   public:
    explicit Caller(ThreadPool& pool) : pool_(pool) { ++pool_.callers_; }
    Caller(const Caller&) = delete;
    Caller& operator=(const Caller&) = delete;
    ~Caller() {
      if (--pool_.callers_ > 0) pool_.callers_.notify_all();
    }

   private:
    ThreadPool& pool_;
  };

  // `threads` counts the caller, so a pool of one starts no thread.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // A shared pool of one.
  static ThreadPool& Serial();

  int threads() const { return static_cast<int>(shares_.size()); }

  // Calls `task` once for each index in [0, count), and returns when all calls have. Within one
  // loop, calls that overlap in time have different `thread`s, each below threads().
  void ForEach(int64_t count, Task task);

  // Covers [0, count) with ranges of nearly equal size. `cost` is roughly the number of array
  // elements that one item touches; it keeps a small job from being split at all.
  void ForRanges(int64_t count, int64_t cost, absl::FunctionRef<void(Range, int thread)> task);

  // How many equal tasks to make of work that touches `cost` elements in all.
  int64_t TaskCount(int64_t cost) const;

 private:
  struct alignas(64) Share {
    std::atomic<int64_t> next = 0;
    int64_t end = 0;
  };

  void WorkerLoop(int thread);
  void RunTasks(int thread);

  static constexpr uint32_t kClosed = 1U << 31;

  std::vector<Share> shares_;
  std::vector<std::thread> workers_;
  const Task* task_ = nullptr;
  std::atomic<bool> busy_ = false;
  std::atomic<bool> stopping_ = false;
  alignas(64) std::atomic<int> callers_ = 0;
  // Counts the loops started; idle workers watch it.
  alignas(64) std::atomic<uint32_t> epoch_ = 0;
  // The number of workers inside the loop, plus kClosed when no more may enter.
  alignas(64) std::atomic<uint32_t> gate_ = kClosed;
};

}  // namespace sluice

#endif  // SLUICE_RUNTIME_THREADS_THREAD_POOL_H_
