// Running captured requests again, and comparing the answers.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_REPLAY_H_
#define SLUICE_GRAPH_ENGINE_SERVING_REPLAY_H_

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/model_options.h"
#include "runtime/tensor/difference.h"

namespace sluice::serving {

struct ReplayOptions {
  std::string model;
  std::string capture;
  std::string name;  // Whose requests to take. It may be empty if the capture has one model's.
  ModelOptions model_options;        // These override those of the capture.
  std::set<std::string> overridden;  // Keys that do so too, even at their defaults.
  int threads = 1;
  // A relative L2 error. Unset, bits must be the same wherever the conditions are.
  std::optional<double> tolerance;
  size_t worst = 10;
};

struct Mismatch {
  int64_t row = 0;
  std::string id;
  int64_t version = 0;
  // Its worst output, or else why it did not run.
  std::string output;
  Difference difference;
  std::string error;
};

struct ReplayReport {
  std::string name;
  int64_t requests = 0;
  int64_t identical = 0;
  int64_t within_tolerance = 0;
  int64_t different = 0;
  int64_t failed = 0;
  double tolerance = 0;           // The greatest that was used.
  std::set<std::string> changes;  // In the conditions: "instruction set: AVX2, now AVX3".
  // The worst first, among those that are not identical.
  std::vector<Mismatch> worst;
};

absl::StatusOr<ReplayReport> Replay(const ReplayOptions& options);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_REPLAY_H_
