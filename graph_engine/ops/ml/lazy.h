// A table that an operator builds when it first runs.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ML_LAZY_H_
#define SLUICE_GRAPH_ENGINE_OPS_ML_LAZY_H_

#include <optional>

#include "absl/base/call_once.h"

namespace sluice::ml {

// Each inference of types makes an operator afresh, and only the last one made ever runs. So work
// that grows with the model belongs here and not in a constructor. Thread-safe.
template <typename T>
class Lazy {
 public:
  template <typename Make>
  const T& Get(const Make& make) const {
    absl::call_once(once_, [&] { value_.emplace(make()); });
    return *value_;
  }

 private:
  mutable absl::once_flag once_;
  mutable std::optional<T> value_;
};

}  // namespace sluice::ml

#endif  // SLUICE_GRAPH_ENGINE_OPS_ML_LAZY_H_
