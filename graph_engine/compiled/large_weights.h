// Importing ONNX without passing its large weights through the parser. That would put each in a
// string on small pages, whose faults take most of the time of loading.
#ifndef SLUICE_GRAPH_ENGINE_COMPILED_LARGE_WEIGHTS_H_
#define SLUICE_GRAPH_ENGINE_COMPILED_LARGE_WEIGHTS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/onnx/external_data.h"
#include "runtime/base/file.h"

namespace sluice::compiled {

// These give what ImportOnnx and ImportOnnxBytes do. `threads` read the weights; 0 means one for
// each core.
absl::StatusOr<Graph> ImportQuickly(const InputFile& file, int threads);
absl::StatusOr<Graph> ImportQuickly(std::string_view bytes, const ExternalReader& external,
                                    int threads = 1);

}  // namespace sluice::compiled

#endif  // SLUICE_GRAPH_ENGINE_COMPILED_LARGE_WEIGHTS_H_
