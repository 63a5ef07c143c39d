// A model in MindSpore's terms: operators with scopes and slots, parameters and constants.
#ifndef SLUICE_GRAPH_ENGINE_TRACE_MS_GRAPH_H_
#define SLUICE_GRAPH_ENGINE_TRACE_MS_GRAPH_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph_engine/trace/ms_graph.pb.h"
#include "graph_engine/trace/source_graph.h"

namespace sluice {

// Undefined for a type that MindSpore's messages lack.
ms::DataType ToMsType(DType dtype);
std::optional<DType> FromMsType(int type);

// The tensor in a type that those messages and .npy files have, if it is of numbers: other floats
// become float32, and other integers int32.
absl::StatusOr<Tensor> InMsType(const Tensor& tensor);

// An operator's full name is its node's, without empty parts, and numbered if that is taken. The
// model's inputs and weights are parameters, whose names have "." for "/".
struct MsGraph {
  static MsGraph Of(const SourceGraph& source);

  ms::Graph message;
  std::vector<std::pair<std::string, const Node*>> operators;  // In running order.
  std::vector<std::pair<std::string, const Value*>> parameters;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_TRACE_MS_GRAPH_H_
