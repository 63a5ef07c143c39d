// ONNX's tensors.
#ifndef SLUICE_GRAPH_ENGINE_ONNX_TENSOR_PROTO_H_
#define SLUICE_GRAPH_ENGINE_ONNX_TENSOR_PROTO_H_

#include <string>

#include "absl/status/statusor.h"
#include "graph_engine/onnx/external_data.h"
#include "runtime/tensor/tensor.h"

namespace onnx {
class SparseTensorProto;
class TensorProto;
}  // namespace onnx

namespace sluice {

// Takes the proto's bytes without copying them.
absl::StatusOr<Tensor> TakeTensor(onnx::TensorProto& proto, const ExternalReader& external);
// The result is dense.
absl::StatusOr<Tensor> TakeTensor(onnx::SparseTensorProto& proto, const ExternalReader& external);

// Reads a ".pb" file that holds one tensor.
absl::StatusOr<Tensor> ReadOnnxTensor(const std::string& path);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_ONNX_TENSOR_PROTO_H_
