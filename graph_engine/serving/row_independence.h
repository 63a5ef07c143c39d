// Proving that the rows of a batch do not affect one another, so that requests can share a run.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_ROW_INDEPENDENCE_H_
#define SLUICE_GRAPH_ENGINE_SERVING_ROW_INDEPENDENCE_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/plan/plan.h"

namespace sluice::serving {

// Absent for one that is the same for all rows.
struct BatchAxes {
  std::vector<std::optional<int>> inputs;
  std::vector<std::optional<int>> outputs;
};

// The rows are the first axis of each input where that is free. An error says what stands in the
// way, which need not mean that rows do mix.
absl::StatusOr<BatchAxes> ProveRowsIndependent(const Plan& plan);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_ROW_INDEPENDENCE_H_
