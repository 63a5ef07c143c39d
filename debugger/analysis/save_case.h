// A few nodes as a test case in ONNX's layout.
#ifndef SLUICE_DEBUGGER_ANALYSIS_SAVE_CASE_H_
#define SLUICE_DEBUGGER_ANALYSIS_SAVE_CASE_H_

#include <string>

#include "absl/status/status.h"
#include "graph_engine/trace/source_graph.h"

namespace sluice::debugger {

// Writes "model.onnx", and "input_N.pb" and "output_0.pb" in "test_data_set_0". It fails if the
// folder has a model, or a node has a subgraph.
absl::Status SaveCase(const SourceGraph::Piece& piece, const Tensor& expected,
                      const std::string& folder);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_ANALYSIS_SAVE_CASE_H_
