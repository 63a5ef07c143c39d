// The lengths that the signal operators take as inputs.
#ifndef SLUICE_GRAPH_ENGINE_OPS_SIGNAL_SIZES_H_
#define SLUICE_GRAPH_ENGINE_OPS_SIGNAL_SIZES_H_

#include <string_view>

#include "graph_engine/ops/array/elements.h"
#include "runtime/base/status.h"

namespace sluice {

inline absl::Status CheckPositive(std::string_view what, const Dim& size) {
  if (!size.is_constant() || size.value() > 0) return absl::OkStatus();
  return InvalidArgument(what, ": expected at least 1, found ", size);
}

// The one element of an integer tensor, or Unknown.
inline absl::StatusOr<Dim> PositiveScalar(std::string_view what, const TensorType& scalar) {
  SLUICE_ASSIGN_OR_RETURN(Dim size, ScalarElement(what, scalar));
  SLUICE_RETURN_IF_ERROR(CheckPositive(what, size));
  return size;
}

// The bins that determine the spectrum of a real signal.
inline Dim OneSidedLength(const Dim& length) { return FloorDiv(length, 2) + 1; }

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_SIGNAL_SIZES_H_
