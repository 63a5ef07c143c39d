// Running one model from many threads at once.
//
//   const RunnerPool::Lease runner = runners.Take();
//   SLUICE_ASSIGN_OR_RETURN(std::span<const Tensor> outputs, runner->Run(inputs));
#ifndef SLUICE_GRAPH_ENGINE_RUNNER_POOL_H_
#define SLUICE_GRAPH_ENGINE_RUNNER_POOL_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "graph_engine/model.h"
#include "graph_engine/runner.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

// Holds as many Runners as there have been runs at one time. Thread-safe.
class RunnerPool {
 public:
  struct Return {
    RunnerPool* pool;
    void operator()(Runner* runner) const;
  };
  // It must not outlive the pool.
  using Lease = std::unique_ptr<Runner, Return>;

  // `threads` must outlive the pool.
  RunnerPool(Model model, ThreadPool& threads);
  ~RunnerPool();

  // The Runner that was returned last, whose memory is the likeliest to be in the cache.
  Lease Take();

  const Model& model() const { return model_; }

 private:
  const Model model_;
  ThreadPool& threads_;
  // An idle Runner, or null. Runs that do not overlap use only this, and take no lock.
  std::atomic<Runner*> last_ = nullptr;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Runner>> idle_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_RUNNER_POOL_H_
