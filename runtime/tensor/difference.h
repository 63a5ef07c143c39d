// How far one tensor is from another.
#ifndef SLUICE_RUNTIME_TENSOR_DIFFERENCE_H_
#define SLUICE_RUNTIME_TENSOR_DIFFERENCE_H_

#include <cstdint>

#include "runtime/tensor/tensor.h"

namespace sluice {

// The relative errors that Sluice promises to stay within, in float32 and in mixed precision.
inline constexpr double kFloatTolerance = 1e-4;
inline constexpr double kMixedTolerance = 5e-3;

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

// The same for tensors that come in pieces.
class DifferenceSum {
 public:
  // The pieces are of numbers, and equally many.
  void Add(const Tensor& piece, const Tensor& reference);
  Difference Result() const;

 private:
  Difference difference_;
  int64_t done_ = 0;
  double error_ = 0;  // A sum of squares, as is the next.
  double norm_ = 0;
};

}  // namespace sluice

#endif  // SLUICE_RUNTIME_TENSOR_DIFFERENCE_H_
