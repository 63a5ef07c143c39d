#include "runtime/threads/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <new>
#include <system_error>

#include "hwy/cache_control.h"
#include "runtime/spans/span.h"
#include "runtime/threads/float_mode.h"

namespace sluice {
namespace {

// Waking a sleeping thread takes 20 to 50 microseconds, so it pays to spin across the gaps between
// a model's steps. The bound keeps an idle pool from burning a core.
constexpr std::chrono::microseconds kSpinTime(500);

// A task this small takes about a microsecond, as does handing it to another core.
constexpr int64_t kMinTaskCost = 8192;

// More tasks than threads let the fast threads make up for a slow one.
constexpr int64_t kTasksPerThread = 4;

// A worker's part in one loop, with the number of its tasks, and a caller with none left to take.
constexpr SpanLabel kTasks = {"threads", "tasks"};
constexpr SpanLabel kWait = {"threads", "wait for workers"};

// Returns the first value of `word` that is not `old`.
uint32_t AwaitChange(const std::atomic<uint32_t>& word, uint32_t old) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int spin = 0; spin < 256; ++spin) {
      if (const uint32_t now = word.load(std::memory_order_acquire); now != old) return now;
      hwy::Pause();
    }
    // With more threads than cores, the one that we wait for may be queued behind us.
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  word.wait(old);
  return word.load();
}

// A forked child has none of its parent's workers, and none of the threads that were in a loop.
// This holds each pool that has workers, with the function that makes it forget them.
struct ForkHandlers {
  // A fork holds it, and so does a pool that is starting its workers.
  std::mutex mutex;
  std::map<ThreadPool*, void (*)(ThreadPool&)> resets;
};

ForkHandlers& Forks() {
  static ForkHandlers& handlers = *[] {
    auto* made = new ForkHandlers;
    pthread_atfork([] { Forks().mutex.lock(); }, [] { Forks().mutex.unlock(); },
                   [] {
                     for (const auto& [pool, reset] : Forks().resets) reset(*pool);
                     Forks().mutex.unlock();
                   });
    return made;
  }();
  return handlers;
}

}  // namespace

ThreadPool::ThreadPool(int threads) : shares_(std::max(threads, 1)) {
  if (threads <= 1) return;
  {
    const std::lock_guard lock(Forks().mutex);
    Forks().resets[this] = [](ThreadPool& pool) {
      // These can be neither joined nor detached.
      for (std::thread& worker : pool.workers_) new (&worker) std::thread;
      pool.workers_.clear();
      pool.busy_ = false;
      pool.callers_ = 0;
      pool.gate_ = kClosed;
    };
  }
  // A loop starts the workers, here and again in a forked child.
  ForEach(threads, [](int64_t, int) {});
}

ThreadPool::~ThreadPool() {
  if (threads() > 1) {
    const std::lock_guard lock(Forks().mutex);
    Forks().resets.erase(this);
  }
  stopping_ = true;
  ++epoch_;
  epoch_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

ThreadPool& ThreadPool::Serial() {
  static ThreadPool pool(1);
  return pool;
}

void ThreadPool::ForEach(int64_t count, Task task) {
  if (count <= 1 || threads() == 1 || busy_.exchange(true, std::memory_order_acquire)) {
    for (int64_t index = 0; index < count; ++index) task(index, 0);
    return;
  }
  if (workers_.empty()) {
    const std::lock_guard lock(Forks().mutex);
    for (int thread = 1; thread < threads(); ++thread) {
      try {
        workers_.emplace_back([this, thread] { WorkerLoop(thread); });
      } catch (const std::system_error&) {
        break;  // The system allows no more threads. Those that there are take all the shares.
      }
    }
  }
  task_ = &task;
  for (int thread = 0; thread < threads(); ++thread) {
    const Range share = EvenPart(count, threads(), thread);
    shares_[thread].next.store(share.begin, std::memory_order_relaxed);
    shares_[thread].end = share.end;
  }
  gate_ &= ~kClosed;
  ++epoch_;
  epoch_.notify_all();

  RunTasks(0);

  if (uint32_t gate = gate_ |= kClosed; gate != kClosed) {
    const Span span(kWait);
    while (gate != kClosed) gate = AwaitChange(gate_, gate);
  }
  busy_.store(false, std::memory_order_release);
}

int64_t ThreadPool::TaskCount(int64_t cost) const {
  const int64_t worthwhile = std::max<int64_t>(cost / kMinTaskCost, 1);
  if (threads() == 1 || worthwhile < threads()) return std::min<int64_t>(worthwhile, threads());
  return threads() * std::min(worthwhile / threads(), kTasksPerThread);
}

void ThreadPool::ForRanges(int64_t count, int64_t cost, absl::FunctionRef<void(Range, int)> task) {
  const int64_t parts = std::min(count, TaskCount(count * cost));
  ForEach(parts, [&](int64_t part, int thread) { task(EvenPart(count, parts, part), thread); });
}

void ThreadPool::RunTasks(int thread) {
  Span span(kTasks);
  int64_t done = 0;
  for (int offset = 0; offset < threads(); ++offset) {
    Share& share = shares_[(thread + offset) % threads()];
    // Looking before taking leaves the cache line of a finished share unwritten.
    while (share.next.load(std::memory_order_relaxed) < share.end) {
      const int64_t index = share.next.fetch_add(1, std::memory_order_relaxed);
      if (index >= share.end) break;
      (*task_)(index, thread);
      ++done;
    }
  }
  span.set_value(done);
  if (thread == 0 || done == 0) span.Cancel();
}

void ThreadPool::WorkerLoop(int thread) {
  pthread_setname_np(pthread_self(), "sluice-worker");
  const ScopedFloatMode float_mode;
  for (uint32_t epoch = 0; epoch = AwaitChange(epoch_, epoch), !stopping_;) {
    if ((gate_++ & kClosed) == 0) RunTasks(thread);
    if (--gate_ == kClosed) gate_.notify_one();
    for (int callers = callers_; callers + thread > threads(); callers = callers_) {
      callers_.wait(callers);
    }
  }
}

}  // namespace sluice
