#include "tools/cli/shared_flags.h"

#include <cmath>

#include "gflags/gflags.h"

DEFINE_string(data, "",
              "A MindRecord data set or a capture; to score, also a folder of images, or a CSV, "
              "JSON Lines, Parquet, .npy or TFRecord file");
DEFINE_double(tolerance, 0, "The relative L2 error that a tensor may have");

namespace sluice::cli {

absl::StatusOr<std::optional<double>> ReadToleranceFlag(const Invocation& invocation) {
  if (!invocation.Has("tolerance")) return std::nullopt;
  if (std::isfinite(FLAGS_tolerance) && FLAGS_tolerance >= 0) return FLAGS_tolerance;
  return UsageError("--tolerance: expected a number that is not negative, found ", FLAGS_tolerance);
}

}  // namespace sluice::cli
