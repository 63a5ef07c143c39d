// The text form of a graph, for dumps and tests:
//
//   graph(x: float32[batch,2]) {
//     w = float32[2,2] {1, 0, 0, 1}
//     y = MatMul(x, w)  # float32[batch,2] from matmul_1
//     z = Softmax(y) {axis=1}
//     return z
//   }
//
// A name with other characters than letters, digits and "_./" is quoted, and "_" is an input left
// out. Large constants show "{...}". A comment gives the inferred types and the node's origins.
#ifndef SLUICE_GRAPH_ENGINE_IR_PRINTER_H_
#define SLUICE_GRAPH_ENGINE_IR_PRINTER_H_

#include <string>

#include "graph_engine/ir/graph.h"

namespace sluice {

std::string PrintGraph(const Graph& graph);

// "int64[2] {1, 2}"
std::string PrintTensor(const Tensor& tensor);

// "{axis=1, perm=[0,2,1]}", or nothing if there are none. Floats keep all their digits.
std::string PrintAttributes(const Attributes& attributes);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_IR_PRINTER_H_
