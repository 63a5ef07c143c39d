// ONNX's types.
#ifndef SLUICE_GRAPH_ENGINE_ONNX_TYPE_PROTO_H_
#define SLUICE_GRAPH_ENGINE_ONNX_TYPE_PROTO_H_

#include "absl/status/statusor.h"
#include "graph_engine/ir/tensor_type.h"
#include "onnx/onnx_pb.h"

namespace sluice {

// The shapes of a container's items are dropped.
absl::StatusOr<TensorType> ImportType(const onnx::TypeProto& proto);
// Of the sizes, only constants are kept.
onnx::TypeProto ExportType(const TensorType& type);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_ONNX_TYPE_PROTO_H_
