// The named constants that configure a node.
#ifndef SLUICE_GRAPH_ENGINE_IR_ATTRIBUTES_H_
#define SLUICE_GRAPH_ENGINE_IR_ATTRIBUTES_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/tensor/tensor.h"

namespace sluice {

class Graph;

using Attribute = std::variant<int64_t, float, std::string, Shape, std::vector<float>,
                               std::vector<std::string>, Tensor, std::shared_ptr<Graph>>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

// Null if the attribute is absent or of another type.
template <typename T>
const T* FindAttribute(const Attributes& attributes, std::string_view name) {
  const auto found = attributes.find(name);
  return found == attributes.end() ? nullptr : std::get_if<T>(&found->second);
}

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_IR_ATTRIBUTES_H_
