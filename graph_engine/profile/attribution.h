// From spans to the rows of a profile.
#ifndef SLUICE_GRAPH_ENGINE_PROFILE_ATTRIBUTION_H_
#define SLUICE_GRAPH_ENGINE_PROFILE_ATTRIBUTION_H_

#include <span>
#include <vector>

#include "profiling/profile.h"
#include "profiling/trace.h"

namespace sluice {

// In all of these, the profile's steps are in the order of their numbers.

// On entry each step's time is that of its spans, and so includes its subgraphs and the reading of
// the clock. This leaves each its own time, and puts the rest of the latency in the overheads.
void SeparateTimes(double clock_ns, profiling::Profile& profile);

// Sets the steps' busy threads from whole runs, whose slices have the labels of `trace`.
void CountBusyThreads(const profiling::Trace& trace, std::span<const profiling::Slice> runs,
                      profiling::Profile& profile);

// In the order in which they began. A pass that ran several times is one stage.
std::vector<profiling::Stage> LoadingStages(const profiling::Trace& trace);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_PROFILE_ATTRIBUTION_H_
