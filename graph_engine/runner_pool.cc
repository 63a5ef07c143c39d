#include "graph_engine/runner_pool.h"

#include <utility>

namespace sluice {

RunnerPool::RunnerPool(Model model, ThreadPool& threads)
    : model_(std::move(model)), threads_(threads) {}

RunnerPool::Lease RunnerPool::Take() {
  std::unique_ptr<Runner> runner;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    runner = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!runner) runner = std::make_unique<Runner>(model_, threads_);
  return {runner.release(), Return{this}};
}

void RunnerPool::Return::operator()(Runner* runner) const {
  const std::lock_guard lock(pool->mutex_);
  pool->idle_.emplace_back(runner);
}

}  // namespace sluice
