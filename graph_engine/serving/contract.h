// What clients send to a model and get back: its config, held against the model and completed.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_CONTRACT_H_
#define SLUICE_GRAPH_ENGINE_SERVING_CONTRACT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/serving/model_config.pb.h"
#include "graph_engine/serving/model_folder.h"
#include "runtime/batching/predictor.h"
#include "runtime/batching/sequencer.h"

namespace sluice::serving {

struct WirePort {
  std::string name;
  size_t index = 0;  // Among the model's inputs or outputs.
  DType dtype = DType::kFloat32;
  std::optional<Shape> shape;  // With any batch size.
  // The model's own, if a reshape makes it differ. The free sizes of the two go together in order.
  std::optional<Shape> model_shape;
  std::vector<std::string> labels;
};

// An input that says where a request stands in its sequence.
struct ControlInput {
  size_t index = 0;
  wire::SequenceBatching::Control::Kind kind = {};
  Tensor no;  // For a sequence's id, any tensor of its type and shape.
  Tensor yes;
};

struct Contract {
  static absl::StatusOr<Contract> Make(wire::Config config, batching::Signature signature,
                                       const ModelFolder& folder);

  // Whether each request's first size counts rows.
  bool is_batched() const { return config.max_batch_size() > 0; }

  wire::Config config;
  batching::Signature signature;
  std::vector<WirePort> inputs;
  std::vector<WirePort> outputs;
  std::vector<ControlInput> controls;
  std::vector<batching::Carry> carries;
  int64_t merged_rows = 1;           // Up to which requests are merged.
  std::optional<int64_t> most_rows;  // That one request may have.
  std::vector<std::string> notes;    // For whoever runs the server.
};

// Zeros, or the bytes of a file, for a tensor that a config describes. With `rows`, that size comes
// before `dims`.
absl::StatusOr<Tensor> TensorFromConfig(wire::DataType type, std::span<const int64_t> dims,
                                        std::optional<int64_t> rows, const ModelFolder& folder,
                                        const std::string& file);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_CONTRACT_H_
