// A plan as the layers of a network: its inputs, its steps, and its outputs.
#ifndef SLUICE_GRAPH_ENGINE_TIMELINE_LAYERS_H_
#define SLUICE_GRAPH_ENGINE_TIMELINE_LAYERS_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graph_engine/plan/plan.h"
#include "profiling/external/feed.h"

namespace sluice::timeline {

struct StepPlace {
  uint32_t layer = 0;
  uint32_t depth = 0;  // The number of subgraphs around it.
};

using StepPlaces = absl::flat_hash_map<const Step*, StepPlace>;

// The steps of a subgraph follow the step that owns it, and take their inputs from that.
std::vector<external::Layer> LayersOf(const Plan& plan, StepPlaces& places);

}  // namespace sluice::timeline

#endif  // SLUICE_GRAPH_ENGINE_TIMELINE_LAYERS_H_
