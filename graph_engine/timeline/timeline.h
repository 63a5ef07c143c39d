// Shows models and their runs to an external profiler (docs/external_profiling.md).
#ifndef SLUICE_GRAPH_ENGINE_TIMELINE_TIMELINE_H_
#define SLUICE_GRAPH_ENGINE_TIMELINE_TIMELINE_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "graph_engine/executor/observer.h"
#include "graph_engine/model_options.h"
#include "graph_engine/plan/plan.h"

namespace sluice::timeline {

// The runs of one Runner. For one thread at a time.
class Inferences {
 public:
  virtual ~Inferences() = default;

  // Returns what must see the steps of the run that now begins, or null if nobody is looking.
  virtual StepObserver* Begin() = 0;
  // After every Begin, whether or not the run succeeded.
  virtual void End() = 0;
};

// A model, which counts as loaded until this is destroyed. Thread-safe.
class Network {
 public:
  // Null unless `options` ask for external profiling. `plan` must outlive the result.
  static absl::StatusOr<std::shared_ptr<const Network>> Load(std::string_view name,
                                                             const Plan& plan,
                                                             const ModelOptions& options);
  virtual ~Network() = default;

  // The network must outlive the result.
  virtual std::unique_ptr<Inferences> NewInferences() const = 0;
};

}  // namespace sluice::timeline

#endif  // SLUICE_GRAPH_ENGINE_TIMELINE_TIMELINE_H_
