// Attributes that are lists, which hold all the weights of a classical model.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ML_LISTS_H_
#define SLUICE_GRAPH_ENGINE_OPS_ML_LISTS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "graph_engine/ops/attribute_reader.h"
#include "runtime/tensor/tensor.h"

namespace sluice::ml {

// Each gives a one-dimensional tensor, which is empty if the attribute is absent. The attribute may
// itself be such a tensor, which is then shared and not copied.
Tensor ReadInts(AttributeReader& attributes, std::string_view name);
Tensor ReadFloats(AttributeReader& attributes, std::string_view name);
Tensor ReadStrings(AttributeReader& attributes, std::string_view name);

// A tensor attribute as a list. ReadNumbers refuses strings.
Tensor ReadTensor(AttributeReader& attributes, std::string_view name);
Tensor ReadNumbers(AttributeReader& attributes, std::string_view name);

// Whichever of the two has elements. Exactly one must.
Tensor ReadIntsOrStrings(AttributeReader& attributes, std::string_view ints,
                         std::string_view strings);

absl::Status CheckLength(std::string_view name, const Tensor& list, int64_t expected);
// Also passes an empty list.
absl::Status CheckLengthIfGiven(std::string_view name, const Tensor& list, int64_t expected);

// Fails unless `index` is in [0, count).
absl::Status CheckIndex(std::string_view what, int64_t index, int64_t count);

}  // namespace sluice::ml

#endif  // SLUICE_GRAPH_ENGINE_OPS_ML_LISTS_H_
