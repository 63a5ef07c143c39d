// Choosing between the float and the double form of a computation.
#ifndef SLUICE_GRAPH_ENGINE_OPS_REAL_H_
#define SLUICE_GRAPH_ENGINE_OPS_REAL_H_

#include "runtime/tensor/dtype.h"

namespace sluice {

// VisitDType for a type that the signature word "real" has allowed.
template <typename Visitor>
decltype(auto) VisitReal(DType dtype, Visitor&& visitor) {
  if (dtype == DType::kFloat64) return visitor.template operator()<double>();
  return visitor.template operator()<float>();
}

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_REAL_H_
