// Single elements and short lists, as inference sees them.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ARRAY_ELEMENTS_H_
#define SLUICE_GRAPH_ENGINE_OPS_ARRAY_ELEMENTS_H_

#include <cstdint>
#include <string_view>

#include "graph_engine/ops/shapes.h"
#include "runtime/base/status.h"
#include "runtime/tensor/convert.h"

namespace sluice {

// An element of any type of number, truncated. A long double holds each exactly.
inline int64_t SaturatedInteger(const Tensor& tensor, int64_t index) {
  return Convert<int64_t>(tensor.At<long double>(index));
}

// The one number in a tensor, as an integer, or Unknown.
inline absl::StatusOr<Dim> ScalarElement(std::string_view what, const TensorType& scalar) {
  SLUICE_RETURN_IF_ERROR(CheckOneElement(what, scalar));
  if (scalar.value.has_data()) return SaturatedInteger(scalar.value, 0);
  return scalar.elements ? scalar.elements->front() : Dim::Unknown();
}

// Fails if `list` provably has more than `most` numbers. That holds even while their values are not
// known, when nothing else would check them for an input that has no axes.
inline absl::Status CheckListLength(std::string_view what, const TensorType& list, int64_t most) {
  if (!(Product(*list.dims) - most - 1).IsProvablyNonNegative()) return absl::OkStatus();
  return InvalidArgument(what, ": expected at most ", most, " numbers, found ", list.ToString());
}

// Tracks every element of `type` as `element`, if there are few enough.
inline void RepeatElement(const Dim& element, TensorType& type) {
  if (!type.StaticShape()) return;
  const Dim count = Product(*type.dims);
  if (count.is_constant() && count.value() > 0 &&
      count.value() <= TensorType::kMaxTrackedElements) {
    type.elements.emplace(count.value(), element);
  }
}

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_ARRAY_ELEMENTS_H_
