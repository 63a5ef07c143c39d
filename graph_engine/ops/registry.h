// The table of operators.
#ifndef SLUICE_GRAPH_ENGINE_OPS_REGISTRY_H_
#define SLUICE_GRAPH_ENGINE_OPS_REGISTRY_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/ops/attribute_reader.h"
#include "graph_engine/ops/operator.h"

namespace sluice {

// Adds an operator to the table as the program starts.
struct Registration {
  using Factory = std::function<std::unique_ptr<Operator>(AttributeReader&)>;

  // signature.h explains `signature`.
  Registration(std::string_view name, std::string_view signature, Factory factory) noexcept;
};

// The operator is made as `Op(attributes, arguments...)`.
template <typename Op, typename... Arguments>
Registration Register(std::string_view name, std::string_view signature,
                      Arguments... arguments) noexcept {
  return {name, signature, [=](AttributeReader& attributes) {
            return std::make_unique<Op>(attributes, arguments...);
          }};
}

bool IsRegistered(std::string_view op);

struct Instance {
  std::unique_ptr<Operator> op;
  std::vector<DType> output_types;
  // By input: it is a 16-bit float, which the operator can run on only once it is float32.
  std::vector<bool> widened;
};

// Checks the node's attributes, and the number and element types of its operands.
absl::StatusOr<Instance> Instantiate(const Node& node);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_REGISTRY_H_
