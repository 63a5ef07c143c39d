// The flags of the commands that time a model.
#ifndef SLUICE_TOOLS_CLI_TIMING_FLAGS_H_
#define SLUICE_TOOLS_CLI_TIMING_FLAGS_H_

#include "absl/status/status.h"
#include "gflags/gflags_declare.h"
#include "tools/cli/command.h"

DECLARE_double(seconds);
DECLARE_int32(runs);
DECLARE_int32(warmup);

namespace sluice::cli {

inline constexpr Flag kSecondsFlag = {"seconds", "S"};
inline constexpr Flag kRunsFlag = {"runs", "N"};
inline constexpr Flag kWarmupFlag = {"warmup", "N"};

// Keeps a list of times under a megabyte, so that it does not distort the peak memory.
inline constexpr int kMaxRuns = 100'000;

// Any error is a usage error.
absl::Status CheckTimingFlags(const Invocation& invocation);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_TIMING_FLAGS_H_
