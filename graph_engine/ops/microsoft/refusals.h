// Refusing by name what an operator's definition allows and Sluice lacks.
#ifndef SLUICE_GRAPH_ENGINE_OPS_MICROSOFT_REFUSALS_H_
#define SLUICE_GRAPH_ENGINE_OPS_MICROSOFT_REFUSALS_H_

#include <cstddef>
#include <initializer_list>
#include <string_view>

#include "graph_engine/ops/attribute_reader.h"
#include "graph_engine/ops/operator.h"

namespace sluice {

// Each of these integer attributes must be absent or 0.
inline void RefuseFlags(AttributeReader& attributes,
                        std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (attributes.Flag(name)) {
      attributes.Fail(Unimplemented("attribute '", name, "' is not supported"));
    }
  }
}

// `names` are those of the inputs from `first` on, which must be left out.
inline absl::Status RefuseInputs(InputTypes in, size_t first,
                                 std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (in.has(first++)) return Unimplemented("input '", name, "' is not supported");
  }
  return absl::OkStatus();
}

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_MICROSOFT_REFUSALS_H_
