// What a model takes, returns and is made of, whether or not Sluice can run it.
#ifndef SLUICE_GRAPH_ENGINE_SUMMARY_H_
#define SLUICE_GRAPH_ENGINE_SUMMARY_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/model_options.h"

namespace sluice {

struct ModelSummary {
  std::vector<Port> inputs;
  // Their types are inferred, so one that follows from something unsupported has no rank, and its
  // element type means nothing.
  std::vector<Port> outputs;
  std::map<std::string, int64_t> operators;  // How many nodes each has, with those of subgraphs.
  int64_t weights = 0;                       // Elements of constants.
  int64_t weight_bytes = 0;
  std::vector<std::string> unsupported;  // As FindUnsupported gives them.
};

// Of the model as it was imported, less what the chosen outputs do not need. It applies the options
// to `graph`, which is then ready for Lower.
absl::StatusOr<ModelSummary> Summarize(Graph& graph, const ModelOptions& options = {});

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SUMMARY_H_
