// Weights that lie in files beside a model.
#ifndef SLUICE_GRAPH_ENGINE_ONNX_EXTERNAL_DATA_H_
#define SLUICE_GRAPH_ENGINE_ONNX_EXTERNAL_DATA_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

// Gives `bytes` bytes, as uint8, from `offset` in the file that the model calls `location`. They
// are only read. Empty for a model that can have no external data.
using ExternalReader = std::function<absl::StatusOr<Tensor>(const std::string& location,
                                                            uint64_t offset, uint64_t bytes)>;

// Reads files in or under the model's folder. A link may lead only there, or beside the file that
// the model itself links to, as in Hugging Face's cache.
ExternalReader FolderReader(const std::string& model_path);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_ONNX_EXTERNAL_DATA_H_
