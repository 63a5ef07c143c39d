// Random numbers for one run of one operator.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ARRAY_RANDOM_SOURCE_H_
#define SLUICE_GRAPH_ENGINE_OPS_ARRAY_RANDOM_SOURCE_H_

#include <cstdint>
#include <optional>
#include <random>

#include "absl/status/statusor.h"

namespace sluice {

// A seed gives the numbers of NumPy's RandomState, and so those of ONNX's reference evaluator. The
// standard library's distributions would differ from one library to the next.
class RandomSource {
 public:
  // Without a seed it asks the system for one, so that forked processes differ too.
  static absl::StatusOr<RandomSource> Create(std::optional<uint32_t> seed);

  // From 0 up to, but not including, 1.
  double Uniform();
  // With mean 0 and deviation 1.
  double Normal();

 private:
  explicit RandomSource(const std::mt19937& engine) : engine_(engine) {}

  std::mt19937 engine_;
  std::optional<double> spare_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_ARRAY_RANDOM_SOURCE_H_
