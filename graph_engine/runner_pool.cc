#include "graph_engine/runner_pool.h"

#include <utility>

namespace sluice {

RunnerPool::RunnerPool(Model model, ThreadPool& threads)
    : model_(std::move(model)), threads_(threads) {}

RunnerPool::~RunnerPool() { delete last_.load(); }

RunnerPool::Lease RunnerPool::Take() {
  if (Runner* last = last_.exchange(nullptr)) return {last, Return{this}};
  std::unique_ptr<Runner> runner;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    runner = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!runner) runner = std::make_unique<Runner>(model_, threads_);
  return {runner.release(), Return{this}};
}

void RunnerPool::Return::operator()(Runner* runner) const {
  Runner* earlier = pool->last_.exchange(runner);
  if (!earlier) return;
  const std::lock_guard lock(pool->mutex_);
  pool->idle_.emplace_back(earlier);
}

}  // namespace sluice
