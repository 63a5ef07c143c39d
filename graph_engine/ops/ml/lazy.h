// A table that an operator builds when it first runs.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ML_LAZY_H_
#define SLUICE_GRAPH_ENGINE_OPS_ML_LAZY_H_

#include <atomic>
#include <mutex>
#include <optional>

#include "runtime/base/fork_delay.h"

namespace sluice::ml {

// Each inference of types makes an operator afresh, and only the last one made ever runs. So work
// that grows with the model belongs here and not in a constructor. Thread-safe.
template <typename T>
class Lazy {
 public:
  template <typename Make>
  const T& Get(const Make& make) const {
    if (!is_made_) {
      const ForkDelay delay;  // A child would wait for ever on a table that is half made.
      const std::lock_guard lock(mutex_);
      if (!value_) value_.emplace(make());
      is_made_ = true;
    }
    return *value_;
  }

 private:
  mutable std::atomic<bool> is_made_ = false;
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

}  // namespace sluice::ml

#endif  // SLUICE_GRAPH_ENGINE_OPS_ML_LAZY_H_
