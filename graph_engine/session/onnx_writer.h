// The parts of an ONNX model that a GraphBuilder writes.
#ifndef SLUICE_GRAPH_ENGINE_SESSION_ONNX_WRITER_H_
#define SLUICE_GRAPH_ENGINE_SESSION_ONNX_WRITER_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "graph_engine/session/graph_builder.h"
#include "onnx/onnx_pb.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

absl::Status WriteTensor(const Tensor& tensor, onnx::TensorProto& proto);

// Any but a subgraph.
absl::Status WriteAttribute(const GraphBuilder::Attribute& attribute, onnx::AttributeProto& proto);

// A size of -1 is free.
absl::Status WriteType(DType dtype, const Shape& shape, onnx::ValueInfoProto& proto);

// The bytes of a model that imports each domain that the graph uses.
absl::StatusOr<std::string> WriteModel(onnx::GraphProto graph, int operator_set);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SESSION_ONNX_WRITER_H_
