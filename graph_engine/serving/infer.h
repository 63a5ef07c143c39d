// A request and its answer, whichever protocol carries them.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_INFER_H_
#define SLUICE_GRAPH_ENGINE_SERVING_INFER_H_

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "runtime/batching/clock.h"
#include "runtime/tensor/tensor.h"

namespace sluice::serving {

struct NamedTensor {
  std::string name;
  Tensor tensor;
  bool binary = false;  // Over HTTP, it follows the JSON.
};

using ParameterValue = std::variant<bool, int64_t, uint64_t, double, std::string>;

struct WantedOutput {
  std::string name;
  int64_t classes = 0;  // If set, only the top ones, as text.
  std::optional<bool> binary;

  // Both of these pass over a key that means nothing here.
  absl::Status SetParameter(std::string_view key, const ParameterValue& value);
};

struct InferRequest {
  std::string id;
  std::vector<NamedTensor> inputs;
  std::vector<WantedOutput> outputs;  // None means all.
  bool binary_outputs = false;
  uint64_t priority = 0;  // 1 is the highest, and 0 the default.
  uint64_t timeout_us = 0;
  std::string sequence_id;
  bool sequence_start = false;
  bool sequence_end = false;

  batching::Time deadline = batching::kNever;
  std::stop_token cancel;

  absl::Status SetParameter(std::string_view key, const ParameterValue& value);
};

struct InferResponse {
  std::string model;
  int64_t version = 0;
  std::string id;
  std::vector<NamedTensor> outputs;
};

// Fails for the parameters of a tensor that name shared memory.
absl::Status RefuseSharedMemory(std::string_view key);

// A client's text in quotes, cut short and made printable, for a message.
std::string Quote(std::string_view text);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_INFER_H_
