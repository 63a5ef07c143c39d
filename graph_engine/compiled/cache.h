// The compile cache: plans in ModelOptions::cache_directory, under the hash of all that they were
// made from. Any number of threads and processes may use one folder at once.
#ifndef SLUICE_GRAPH_ENGINE_COMPILED_CACHE_H_
#define SLUICE_GRAPH_ENGINE_COMPILED_CACHE_H_

#include "absl/status/statusor.h"
#include "graph_engine/compiled/model_file.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/model_options.h"
#include "graph_engine/plan/plan.h"

namespace sluice::compiled {

// Each reads the entry, or else compiles and writes it. One that cannot be read is replaced, and
// one that cannot be written is an error. Only the first names the model in its errors.
absl::StatusOr<Plan> CompileCached(const ModelFile& model);
absl::StatusOr<Plan> CompileCached(Graph graph, const ModelOptions& given);

}  // namespace sluice::compiled

#endif  // SLUICE_GRAPH_ENGINE_COMPILED_CACHE_H_
