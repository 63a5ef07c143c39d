// How far one tensor is from another.
#ifndef SLUICE_RUNTIME_TENSOR_DIFFERENCE_H_
#define SLUICE_RUNTIME_TENSOR_DIFFERENCE_H_

#include <cstdint>

#include "runtime/tensor/tensor.h"

namespace sluice {

// Equal infinities, and two NaNs, do not differ. Anything else that is not finite differs
// infinitely, as do other strings, other containers and other shapes.
struct Difference {
  int64_t elements = 0;  // That differ.
  double largest = 0;
  int64_t largest_at = 0;
  // The L2 norm of the difference over that of the finite part of the reference.
  double relative = 0;
};

// Numbers of different types are compared by value.
Difference Compare(const Tensor& tensor, const Tensor& reference);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_TENSOR_DIFFERENCE_H_
