// What Loop and Scan share.
#ifndef SLUICE_GRAPH_ENGINE_OPS_CONTROL_BODY_H_
#define SLUICE_GRAPH_ENGINE_OPS_CONTROL_BODY_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "graph_engine/ir/graph.h"
#include "graph_engine/ops/attribute_reader.h"

namespace sluice {

struct Body {
  // The importer sets "captures" to the number of outer values that follow the node's own inputs.
  explicit Body(AttributeReader& attributes) {
    const auto graph = attributes.Require<std::shared_ptr<Graph>>("body");
    if (!graph) return;
    const int64_t captures = attributes.Int("captures", 0);
    if (captures < 0 || captures > std::ssize(graph->inputs())) {
      attributes.Fail(InvalidArgument("attribute 'captures' is out of range"));
      return;
    }
    own_inputs = std::ssize(graph->inputs()) - captures;
    for (const Graph::Output& output : graph->outputs()) {
      TensorType& type = results.emplace_back(output.value->type.dtype, output.value->type.dims);
      for (size_t i = 0; type.dims && i < type.dims->size(); ++i) {
        if (!type.dim(i).is_constant()) (*type.dims)[i] = Dim::Unknown();
      }
    }
  }

  DType ResultType(size_t index) const {
    return index < results.size() ? results[index].dtype : DType::kFloat32;
  }

  int64_t own_inputs = 0;
  std::vector<TensorType> results;  // Without the body's symbols, which mean nothing outside it.
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_CONTROL_BODY_H_
