// Turning the nodes of an ONNX model into those of a graph.
#ifndef SLUICE_GRAPH_ENGINE_ONNX_IMPORT_GRAPH_H_
#define SLUICE_GRAPH_ENGINE_ONNX_IMPORT_GRAPH_H_

#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/onnx/external_data.h"
#include "onnx/onnx_pb.h"

namespace sluice {

// Takes the weights out of `model`.
absl::StatusOr<Graph> ImportGraph(onnx::ModelProto& model, const ExternalReader& external);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_ONNX_IMPORT_GRAPH_H_
