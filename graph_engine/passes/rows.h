// Tensors of [batch, rows, ...], and the nodes that treat each row by itself. Those give the same
// results on any choice of the rows.
#ifndef SLUICE_GRAPH_ENGINE_PASSES_ROWS_H_
#define SLUICE_GRAPH_ENGINE_PASSES_ROWS_H_

#include <cstddef>
#include <vector>

#include "graph_engine/ir/graph.h"

namespace sluice {

// Whether their first two sizes are the same.
bool SameRows(const Value* a, const Value* b);

// The inputs that have a row for each of the result. Empty unless `node` is of that kind.
std::vector<size_t> RowInputs(const Node& node);

// For such a Reshape: a shape that holds for any number of rows.
Tensor ShapeForAnyRows(const Node& reshape);

// Whether it is the kind of node that is worth sparing rows.
bool IsLinear(const Node& node);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_PASSES_ROWS_H_
