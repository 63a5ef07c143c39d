#include "graph_engine/profile/profiler.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>
#include <vector>

#include "graph_engine/profile/attribution.h"
#include "graph_engine/profile/span_log.h"
#include "graph_engine/profile/step_work.h"
#include "graph_engine/runner.h"
#include "runtime/base/status.h"
#include "runtime/base/stopwatch.h"
#include "runtime/spans/recording.h"

namespace sluice {
namespace {

using profiling::Profile;
using profiling::StepProfile;

// 32 MB. Beyond this, the profile is of the latest runs.
constexpr size_t kMaxStepTimes = 4'000'000;

struct Turn {
  double recorded_ns = 0;
  double unrecorded_ns = 0;
  SpanLog::Stretch spans;
};

// The slices of one recorded run.
struct TracedRun {
  double ns = 0;
  size_t first_slice = 0;
  size_t end_slice = 0;
};

double ClockReadingNs() {
  constexpr int kReadings = 1000;
  double least = INFINITY;
  for (int trial = 0; trial < 20; ++trial) {
    const Stopwatch watch;
    for (int i = 0; i < kReadings; ++i) ReadTicks();
    least = std::min(least, watch.ns() / kReadings);
  }
  return least;
}

// A run that the system interrupted does not count, nor as many of the fastest.
std::ranges::subrange<std::deque<Turn>::iterator> MiddleHalf(std::deque<Turn>& turns,
                                                             double Turn::* ns) {
  std::ranges::sort(turns, {}, ns);
  const ptrdiff_t quarter = turns.size() == 3 ? 1 : std::ssize(turns) / 4;
  return {turns.begin() + quarter, turns.end() - quarter};
}

void SetMeanTimes(std::deque<Turn>& turns, Profile& profile) {
  const auto unrecorded = MiddleHalf(turns, &Turn::unrecorded_ns);
  const double count = unrecorded.size();
  for (const Turn& turn : unrecorded) profile.unrecorded_latency_ns += turn.unrecorded_ns / count;
  for (const Turn& turn : MiddleHalf(turns, &Turn::recorded_ns)) {
    profile.latency_ns += turn.recorded_ns / count;
    for (size_t i = 0; i < profile.steps.size(); ++i)
      profile.steps[i].ns += turn.spans.step_ns[i] / count;
  }
}

// Also sets the steps' busy threads, from the half of `runs` that are nearest to the latency.
profiling::Trace TypicalRun(const profiling::Trace& trace, std::vector<TracedRun> runs,
                            Profile& profile) {
  profiling::Trace typical = {trace.process_name, trace.process, trace.thread_names, trace.labels};
  std::ranges::sort(runs, {},
                    [&](const TracedRun& run) { return std::abs(run.ns - profile.latency_ns); });
  runs.resize((runs.size() + 1) / 2);
  std::vector<profiling::Slice> slices;
  for (const TracedRun& run : runs) {
    slices.insert(slices.end(), trace.slices.begin() + run.first_slice,
                  trace.slices.begin() + run.end_slice);
    if (typical.slices.empty()) typical.slices = slices;
  }
  CountBusyThreads(trace, slices, profile);
  return typical;
}

}  // namespace

Profiler::Profiler()
    : log_(std::make_unique<SpanLog>()), recording_(std::make_unique<Recording>(*log_)) {}
Profiler::~Profiler() = default;

absl::StatusOr<Measurement> Profiler::Measure(const Model& model, ThreadPool& pool,
                                              std::span<const Tensor> inputs,
                                              const ProfilerOptions& options) {
  Runner runner(model, pool);
  const auto time_run = [&](bool recorded) -> absl::StatusOr<double> {
    recording_->SetPaused(!recorded);
    const Stopwatch watch;
    SLUICE_RETURN_IF_ERROR(runner.Run(inputs).status());
    return watch.ns();
  };
  SLUICE_RETURN_IF_ERROR(runner.Prepare(inputs));
  recording_->SetPaused(true);
  SLUICE_ASSIGN_OR_RETURN(StepWork work, WatchWork(model, runner, pool.threads(), inputs));
  Profile profile = {.model = model.name(),
                     .threads = pool.threads(),
                     .steps = std::move(work.steps),
                     .memory = std::move(work.memory)};
  for (size_t i = 0; i < inputs.size(); ++i) {
    profile.inputs.push_back(
        {model.inputs()[i].name, inputs[i].TypeString(), inputs[i].byte_size()});
  }
  recording_->Flush();
  log_->EndStretch(profile.steps.size());
  for (int i = 0; i < options.warmup; ++i) SLUICE_RETURN_IF_ERROR(time_run(false).status());

  std::deque<Turn> turns;
  std::vector<TracedRun> traced;
  const Stopwatch watch;
  do {
    // Each kind is the first after the flush as often as the other.
    Turn& turn = turns.emplace_back();
    for (const bool recorded : {profile.runs % 2 == 1, profile.runs % 2 == 0}) {
      double& ns = recorded ? turn.recorded_ns : turn.unrecorded_ns;
      SLUICE_ASSIGN_OR_RETURN(ns, time_run(recorded));
    }
    recording_->Flush();
    turn.spans = log_->EndStretch(profile.steps.size());
    if (turn.spans.end_slice > turn.spans.first_slice) {
      traced.push_back({turn.recorded_ns, turn.spans.first_slice, turn.spans.end_slice});
    }
    if (turns.size() > 1 && turns.size() * profile.steps.size() > kMaxStepTimes) turns.pop_front();
  } while (++profile.runs < options.runs && watch.seconds() < options.seconds);
  recording_.reset();

  SetMeanTimes(turns, profile);
  SeparateTimes(ClockReadingNs(), profile);
  profile.dropped_events = log_->dropped();
  profile.loading = LoadingStages(log_->trace());
  profiling::Trace typical = TypicalRun(log_->trace(), std::move(traced), profile);
  std::erase_if(profile.steps,
                [](const StepProfile& step) { return step.calls == 0 && step.ns == 0; });
  return Measurement{std::move(profile), std::move(log_->trace()), std::move(typical)};
}

}  // namespace sluice
