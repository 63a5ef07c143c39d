#include "runtime/base/fork_delay.h"

#include <pthread.h>

#include <atomic>
#include <mutex>

namespace sluice {
namespace {

// A fork holds it, which keeps new delays from starting.
constinit std::mutex gate;
constinit std::atomic<int> delaying_threads = 0;
constinit thread_local int depth = 0;

void BeforeFork() noexcept {
  gate.lock();
  while (const int count = delaying_threads) delaying_threads.wait(count);
}

void AfterFork() noexcept { gate.unlock(); }

// A fork calls the earliest handler last. So this one closes the gate only after the others have
// waited for work of their own, which may need to pass it.
[[maybe_unused]] const int kRegistered = pthread_atfork(BeforeFork, AfterFork, AfterFork);

}  // namespace

ForkDelay::ForkDelay() {
  if (depth++ > 0) return;
  const std::lock_guard lock(gate);
  ++delaying_threads;
}

ForkDelay::~ForkDelay() {
  if (--depth == 0 && --delaying_threads == 0) delaying_threads.notify_all();
}

}  // namespace sluice
