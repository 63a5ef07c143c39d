#include "tools/cli/timing_flags.h"

#include <cmath>

#include "gflags/gflags.h"

DEFINE_double(seconds, 2, "How long to keep running");
DEFINE_int32(runs, 0, "Time exactly this many runs, in place of --seconds");
DEFINE_int32(warmup, 3, "Runs to leave out, after the first");

namespace sluice::cli {

absl::Status CheckTimingFlags(const Invocation& invocation) {
  if (invocation.Has("runs") && invocation.Has("seconds")) {
    return UsageError("expected --runs or --seconds, found both");
  }
  if (invocation.Has("runs") && (FLAGS_runs < 1 || FLAGS_runs > kMaxRuns)) {
    return UsageError("--runs: expected 1 to ", kMaxRuns, ", found ", FLAGS_runs);
  }
  if (!std::isfinite(FLAGS_seconds) || FLAGS_seconds <= 0) {
    return UsageError("--seconds: expected a positive number, found ", FLAGS_seconds);
  }
  if (FLAGS_warmup < 0) return UsageError("--warmup: expected 0 or more, found ", FLAGS_warmup);
  return absl::OkStatus();
}

}  // namespace sluice::cli
