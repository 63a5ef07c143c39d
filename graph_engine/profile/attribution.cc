#include "graph_engine/profile/attribution.h"

#include <algorithm>
#include <tuple>

#include "graph_engine/executor/step_labels.h"

namespace sluice {
namespace {

using profiling::Slice;
using profiling::StepProfile;

// An outer slice comes before those within it.
std::vector<Slice> InOrder(std::span<const Slice> slices) {
  std::vector<Slice> sorted(slices.begin(), slices.end());
  std::ranges::sort(sorted, {},
                    [](const Slice& s) { return std::tuple(s.begin_ns, -s.duration_ns); });
  return sorted;
}

}  // namespace

// A span reads the clock twice. About one reading's time falls inside it, and one outside.
void SeparateTimes(double clock_ns, profiling::Profile& profile) {
  struct Owner {
    double* ns;
    double readings;
  };
  double between = profile.latency_ns;
  std::vector<Owner> owners = {{&between, 2}};
  std::vector<size_t> path = {0};
  for (StepProfile& step : profile.steps) {
    path.resize(step.depth + 1);
    *owners[path.back()].ns -= step.ns;
    owners[path.back()].readings += step.calls;
    path.push_back(owners.size());
    owners.push_back({&step.ns, step.calls});
  }
  double recording = 0;
  for (const auto& [ns, readings] : owners) {
    *ns = std::max(*ns, 0.0);
    const double cost = std::min(*ns, readings * clock_ns);
    *ns -= cost;
    recording += cost;
  }
  profile.overheads = {{"between steps", between}, {"recording", recording}};
}

void CountBusyThreads(const profiling::Trace& trace, std::span<const Slice> runs,
                      profiling::Profile& profile) {
  std::vector<double> elapsed(profile.steps.size());
  std::vector<double> extra(profile.steps.size());  // The workers' time, less the wait for them.
  std::vector<Slice> open;
  for (const Slice& slice : InOrder(runs)) {
    while (!open.empty() && open.back().begin_ns + open.back().duration_ns <= slice.begin_ns) {
      open.pop_back();
    }
    const profiling::TraceLabel& label = trace.labels[slice.label];
    const size_t owner = open.empty() ? elapsed.size() : open.back().value.value_or(0);
    if (label.category == kStepCategory && slice.value < std::ssize(elapsed)) {
      if (!open.empty()) elapsed[owner] -= slice.duration_ns;
      elapsed[slice.value.value_or(0)] += slice.duration_ns;
      open.push_back(slice);
    } else if (label.category == "threads" && !open.empty()) {
      extra[owner] += slice.thread == open.back().thread ? -slice.duration_ns : slice.duration_ns;
    }
  }
  for (size_t i = 0; i < elapsed.size(); ++i) {
    if (elapsed[i] <= 0) continue;
    profile.steps[i].busy_threads =
        std::clamp<double>(1 + extra[i] / elapsed[i], 1, profile.threads);
  }
}

std::vector<profiling::Stage> LoadingStages(const profiling::Trace& trace) {
  std::vector<profiling::Stage> stages;
  double rest = 0;
  for (const Slice& slice : InOrder(trace.slices)) {
    const profiling::TraceLabel& label = trace.labels[slice.label];
    if (label.category != "load" && label.category != "pass") continue;
    if (label.name == "load") {
      rest += slice.duration_ns;
      continue;
    }
    auto stage = std::ranges::find(stages, label.name, &profiling::Stage::name);
    if (stage == stages.end()) stage = stages.insert(stage, {label.name});
    stage->ns += slice.duration_ns;
    rest -= slice.duration_ns;
  }
  if (rest > 0) stages.push_back({"(other)", rest});
  return stages;
}

}  // namespace sluice
