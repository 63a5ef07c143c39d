// Laying a cache of keys and values out so that new positions go at its end.
#ifndef SLUICE_GRAPH_ENGINE_CACHE_LAYOUT_H_
#define SLUICE_GRAPH_ENGINE_CACHE_LAYOUT_H_

#include "absl/status/status.h"
#include "graph_engine/ir/graph.h"

namespace sluice {

// A cache is an input of [batch, heads, positions, size], and the output that a Concat makes of it
// and more positions. Both become [batch, positions, heads, size]. Fails if there is none.
absl::Status PutCachePositionsFirst(Graph& graph);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_CACHE_LAYOUT_H_
