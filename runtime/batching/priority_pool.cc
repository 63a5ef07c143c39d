#include "runtime/batching/priority_pool.h"

#include <pthread.h>

#include <utility>

namespace sluice::batching {

PriorityPool::PriorityPool(int threads, std::function<void()> start) : start_(std::move(start)) {
  Resize(threads);
}

PriorityPool::~PriorityPool() {
  std::unique_lock lock(mutex_);
  closing_ = true;
  changed_.notify_all();
  thread_ended_.wait(lock, [&] { return working_.empty(); });
  while (!tasks_.empty()) RunNext(lock);
  for (std::thread& thread : ended_) thread.join();
}

void PriorityPool::Push(int64_t priority, Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.emplace(priority, std::move(task));
  changed_.notify_one();
}

void PriorityPool::Resize(int threads) {
  const std::lock_guard lock(mutex_);
  for (; !ended_.empty(); ended_.pop_front()) ended_.front().join();
  wanted_ = threads;
  while (std::ssize(working_) < wanted_) {
    const auto self = working_.emplace(working_.end());
    *self = std::thread([this, self] { Work(self); });
  }
  changed_.notify_all();
}

int PriorityPool::threads() const {
  const std::lock_guard lock(mutex_);
  return wanted_;
}

void PriorityPool::RunNext(std::unique_lock<std::mutex>& lock) {
  Task task = std::move(tasks_.extract(tasks_.begin()).mapped());
  lock.unlock();
  std::move(task)();
  task = nullptr;
  lock.lock();
}

void PriorityPool::Work(std::list<std::thread>::iterator self) {
  pthread_setname_np(pthread_self(), "sluice-batching");
  if (start_) start_();
  std::unique_lock lock(mutex_);
  while (std::ssize(working_) <= wanted_ && !(closing_ && tasks_.empty())) {
    if (tasks_.empty()) {
      changed_.wait(lock);
    } else {
      RunNext(lock);
    }
  }
  ended_.splice(ended_.end(), working_, self);
  // This thread may have been woken for a task.
  changed_.notify_one();
  thread_ended_.notify_all();
}

}  // namespace sluice::batching
