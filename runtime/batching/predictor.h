// What batching needs of a model. graph_engine/serving/model_cache.h makes these from ONNX.
#ifndef SLUICE_RUNTIME_BATCHING_PREDICTOR_H_
#define SLUICE_RUNTIME_BATCHING_PREDICTOR_H_

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"

namespace sluice::batching {

// An input or an output.
struct TensorSpec {
  std::string name;
  DType dtype = DType::kFloat32;
  std::optional<Shape> shape;  // A free size is -1. Absent if even the rank is free.
  // The axis that counts rows. An input without one is the same for all the rows of a batch.
  std::optional<int> batch_axis;
};

struct Signature {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  // Why rows that share a run might affect one another. Empty if they provably do not.
  std::string obstacle_to_merging;
};

// Runs one batch at a time.
class Engine {
 public:
  virtual ~Engine() = default;

  // The results own their memory. Once `stop` is set, nobody wants them.
  virtual absl::StatusOr<std::vector<Tensor>> Predict(std::span<const Tensor> inputs,
                                                      const std::atomic<bool>& stop) = 0;
};

// Thread-safe. Its engines share its weights, and do not outlive it.
class Predictor {
 public:
  virtual ~Predictor() = default;

  virtual const Signature& signature() const = 0;
  virtual std::unique_ptr<Engine> NewEngine() const = 0;
};

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_PREDICTOR_H_
