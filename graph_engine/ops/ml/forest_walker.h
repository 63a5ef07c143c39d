// Scoring rows with a forest.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ML_FOREST_WALKER_H_
#define SLUICE_GRAPH_ENGINE_OPS_ML_FOREST_WALKER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graph_engine/ops/ml/forest.h"
#include "runtime/tensor/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::ml {

// In the order of their numbers in TreeEnsemble.
enum class Aggregate : uint8_t { kAverage, kSum, kMin, kMax };

// Immutable. A row's weights are combined in the order of the trees, whatever the other rows.
class ForestWalker {
 public:
  // By target, for one row.
  struct Scores {
    std::span<double> values;
    std::span<bool> reached;  // Where no leaf gave a weight, the value is 0.
  };
  using Sink = absl::FunctionRef<void(int64_t row, const Scores& scores)>;

  // Compares and adds in double if the input is float64, and otherwise in float.
  static absl::StatusOr<std::unique_ptr<ForestWalker>> Make(const Trees& trees, Aggregate aggregate,
                                                            DType input);
  virtual ~ForestWalker() = default;

  // Fails if `x` lacks a feature that a tree tests.
  virtual absl::StatusOr<int64_t> ScratchBytes(const Tensor& x, int threads) const = 0;

  // Calls `sink` once for each row, on any of the pool's threads.
  virtual void Score(const Tensor& x, std::byte* scratch, ThreadPool& pool, Sink sink) const = 0;
};

}  // namespace sluice::ml

#endif  // SLUICE_GRAPH_ENGINE_OPS_ML_FOREST_WALKER_H_
