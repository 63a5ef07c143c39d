// Turning an ONNX file into a graph.
#ifndef SLUICE_GRAPH_ENGINE_ONNX_IMPORT_H_
#define SLUICE_GRAPH_ENGINE_ONNX_IMPORT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/onnx/external_data.h"

namespace sluice {

// Expands the model's functions, and those of the standard that Sluice has no operator for.
//
// Fails only if the file is not a well-formed model. What Sluice lacks still imports, so that
// FindUnsupported can list it all: an operator keeps its name ("domain::Op" outside ONNX's own
// domain), and a tensor that cannot be held becomes a node whose operator says why.
absl::StatusOr<Graph> ImportOnnx(const std::string& path);

// The same from the file's bytes.
absl::StatusOr<Graph> ImportOnnxBytes(std::string_view bytes, const ExternalReader& external = {});

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_ONNX_IMPORT_H_
