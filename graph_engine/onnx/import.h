// Turning an ONNX file into a graph.
#ifndef SLUICE_GRAPH_ENGINE_ONNX_IMPORT_H_
#define SLUICE_GRAPH_ENGINE_ONNX_IMPORT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"

namespace sluice {

// Fails only if the file is not a well-formed model. What Sluice lacks still imports, so that
// FindUnsupported can list it all: an operator keeps its name ("domain::Op" outside ONNX's own
// domain), and a tensor that cannot be held becomes a node whose operator says why.
absl::StatusOr<Graph> ImportOnnx(const std::string& path);

// The same from the file's bytes. Such a model has no folder, and so can have no external data.
absl::StatusOr<Graph> ImportOnnxBytes(std::string_view bytes);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_ONNX_IMPORT_H_
