// Arithmetic on single elements that is defined for every input, unlike C++'s own.
#ifndef SLUICE_GRAPH_ENGINE_OPS_SCALAR_H_
#define SLUICE_GRAPH_ENGINE_OPS_SCALAR_H_

#include <cmath>
#include <type_traits>

#include "runtime/tensor/convert.h"

namespace sluice {

// The type in which T is added and multiplied, so that integers wrap.
template <typename T>
using Wrapping = std::conditional_t<std::is_floating_point_v<T>, T, uint64_t>;

inline constexpr auto kPlus = []<typename T>(T a, T b) -> T {
  return Convert<Wrapping<T>>(a) + Convert<Wrapping<T>>(b);
};
inline constexpr auto kMinus = []<typename T>(T a, T b) -> T {
  return Convert<Wrapping<T>>(a) - Convert<Wrapping<T>>(b);
};
inline constexpr auto kTimes = []<typename T>(T a, T b) -> T {
  return Convert<Wrapping<T>>(a) * Convert<Wrapping<T>>(b);
};
inline constexpr auto kAbs = []<typename T>(T a) -> T {
  if constexpr (std::is_floating_point_v<T>) return std::abs(a);
  return a > T{0} ? a : kMinus(T{0}, a);
};

// Both give NaN if either operand is.
inline constexpr auto kMax = []<typename T>(T a, T b) -> T {
  return a < b || std::isnan(b) ? b : a;
};
inline constexpr auto kMin = []<typename T>(T a, T b) -> T {
  return b < a || std::isnan(b) ? b : a;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_SCALAR_H_
