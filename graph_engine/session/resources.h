// What the graphs of a session share.
#ifndef SLUICE_GRAPH_ENGINE_SESSION_RESOURCES_H_
#define SLUICE_GRAPH_ENGINE_SESSION_RESOURCES_H_

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "graph_engine/model_options.h"
#include "graph_engine/session/session.h"
#include "graph_engine/session/variables.h"
#include "runtime/threads/cores.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

// Each graph holds these, so a run can finish after its session has closed. Thread-safe.
class SessionResources {
 public:
  using SharedCallback = std::shared_ptr<const Session::Callback>;

  explicit SessionResources(const ModelOptions& options)
      : thread_count_(options.threads), variables_(options.variable_memory_limit) {}

  Variables& variables() { return variables_; }

  // The first call starts them.
  ThreadPool& threads() {
    const std::lock_guard lock(mutex_);
    if (!threads_) threads_.emplace(thread_count_ > 0 ? thread_count_ : AvailableCores());
    return *threads_;
  }

  // Returns the one that it replaces. Either may be null.
  SharedCallback SetCallback(const std::string& key, SharedCallback callback) {
    const std::lock_guard lock(mutex_);
    return std::exchange(callbacks_[key], std::move(callback));
  }

  SharedCallback FindCallback(const std::string& key) {
    const std::lock_guard lock(mutex_);
    return callbacks_[key];
  }

 private:
  const int thread_count_;
  Variables variables_;
  std::mutex mutex_;
  std::optional<ThreadPool> threads_;
  std::map<std::string, SharedCallback> callbacks_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SESSION_RESOURCES_H_
