// What each step of a model does, and which tensors are alive meanwhile.
#ifndef SLUICE_GRAPH_ENGINE_PROFILE_STEP_WORK_H_
#define SLUICE_GRAPH_ENGINE_PROFILE_STEP_WORK_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/model.h"
#include "graph_engine/runner.h"
#include "profiling/profile.h"

namespace sluice {

struct StepWork {
  // By the numbers of step_labels.h, and without times. One that did not run has no calls.
  std::vector<profiling::StepProfile> steps;
  profiling::PeakMemory memory;
};

// Watches one run. `runner` is the model's, on this many threads, and is left with no observer.
absl::StatusOr<StepWork> WatchWork(const Model& model, Runner& runner, int threads,
                                   std::span<const Tensor> inputs);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_PROFILE_STEP_WORK_H_
