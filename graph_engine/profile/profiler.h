// Measuring where a model's time and memory go.
//
//   Profiler profiler;
//   SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(path));
//   SLUICE_ASSIGN_OR_RETURN(const Measurement measured, profiler.Measure(model, pool, inputs));
#ifndef SLUICE_GRAPH_ENGINE_PROFILE_PROFILER_H_
#define SLUICE_GRAPH_ENGINE_PROFILE_PROFILER_H_

#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "graph_engine/model.h"
#include "profiling/profile.h"
#include "profiling/trace.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

class Recording;
class SpanLog;

struct ProfilerOptions {
  int warmup = 3;  // Runs to leave out, after the first.
  // It stops at whichever comes first, but records at least one run.
  int64_t runs = 100'000;
  double seconds = 2;
};

struct Measurement {
  profiling::Profile profile;  // Without a machine.
  profiling::Trace trace;      // Loading, and as many of the recorded runs as fit.
  profiling::Trace typical_run;
};

// It records from its construction, so as to see the model load. One thread does all of it.
class Profiler {
 public:
  Profiler();
  ~Profiler();

  // For one call. Recorded runs take turns with unrecorded ones, and the profile is the mean of
  // those whose latency is in the middle half.
  absl::StatusOr<Measurement> Measure(const Model& model, ThreadPool& pool,
                                      std::span<const Tensor> inputs,
                                      const ProfilerOptions& options = {});

 private:
  std::unique_ptr<SpanLog> log_;
  std::unique_ptr<Recording> recording_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_PROFILE_PROFILER_H_
