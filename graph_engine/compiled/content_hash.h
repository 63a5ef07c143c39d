// Names for things by their content, which the compile cache's keys are made of.
#ifndef SLUICE_GRAPH_ENGINE_COMPILED_CONTENT_HASH_H_
#define SLUICE_GRAPH_ENGINE_COMPILED_CONTENT_HASH_H_

#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"
#include "runtime/base/file.h"

namespace sluice::compiled {

// A file has the hash of its bytes.
std::string ContentHash(std::string_view bytes);
absl::StatusOr<std::string> ContentHash(const InputFile& file);

// Of all that the graph's nodes and outputs use, and of the values called `also`.
std::string ContentHash(const Graph& graph, std::span<const std::string> also);

}  // namespace sluice::compiled

#endif  // SLUICE_GRAPH_ENGINE_COMPILED_CONTENT_HASH_H_
