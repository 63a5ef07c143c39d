// Converting numbers from one type to another, with a defined result for every input.
#ifndef SLUICE_RUNTIME_TENSOR_CONVERT_H_
#define SLUICE_RUNTIME_TENSOR_CONVERT_H_

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "absl/status/statusor.h"
#include "runtime/base/arithmetic.h"
#include "runtime/tensor/narrow.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

template <typename T>
inline constexpr bool kIsInteger = std::is_integral_v<T> && !std::is_same_v<T, bool>;

// A float that an integer cannot hold saturates, and NaN gives zero. Integers wrap.
template <typename To, typename From>
To Convert(From x) {
  if constexpr (kIsInteger<To> && std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(x)) return 0;
    if (x <= static_cast<From>(Limits::lowest())) return Limits::lowest();
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(x);  // NOLINT(bugprone-signed-char-misuse): int8 is a number here.
}

// Sets the elements of `to` in `range` from those of `from`. Each has a plain or a narrow type.
void ConvertElements(const Tensor& from, const Tensor& to, Range range, Narrowing narrowing = {});

// A new tensor, or `tensor` itself if it has that type. Fails unless both types are numbers.
absl::StatusOr<Tensor> ConvertTensor(const Tensor& tensor, DType dtype);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_TENSOR_CONVERT_H_
