// Reading a plane of any rank between its elements.
#ifndef SLUICE_GRAPH_ENGINE_OPS_NN_STENCIL_H_
#define SLUICE_GRAPH_ENGINE_OPS_NN_STENCIL_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

namespace sluice {

// How much an element at `distance` counts in linear interpolation.
inline double LinearWeight(double distance) { return std::max(1 - std::abs(distance), 0.0); }

// The same in Keys's cubic interpolation, whose slope at a distance of 1 is `a`.
inline double CubicWeight(double distance, double a) {
  const double x = std::abs(distance);
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (x - 1) * (x - 2) * (x - 2) : 0;
}

// Moves a coordinate into a range that is safe to make an integer of. NaN goes far to the left.
inline double Bounded(double coordinate) {
  constexpr double kFar = int64_t{1} << 50;
  return coordinate > -kFar ? std::min(coordinate, kFar) : -kFar;
}

// A weighted sum of elements, which is built an axis at a time and then applied to many planes.
class Stencil {
 public:
  struct Term {
    int64_t offset;
    double weight;
  };

  // The most terms for a plane of `shape`, with up to `taps` different indices along each axis.
  static int64_t Capacity(std::span<const int64_t> shape, int64_t taps) {
    int64_t capacity = 1;
    for (const int64_t size : shape) capacity *= std::clamp<int64_t>(size, 1, taps);
    return capacity;
  }

  // Starts again, with no axes.
  void Reset(Term* storage, double weight) {
    terms_ = storage;
    terms_[0] = {0, weight};
    count_ = 1;
  }

  // Adds the next axis, which has `size` elements. `taps` are different indices along it.
  void Extend(int64_t size, std::span<const Term> taps) {
    for (int64_t i = count_; i-- > 0;) {
      const Term outer = terms_[i];
      Term* to = terms_ + i * taps.size();
      for (const Term& tap : taps) {
        *to++ = {outer.offset * size + tap.offset, outer.weight * tap.weight};
      }
    }
    count_ *= std::ssize(taps);
  }

  std::span<const Term> terms() const { return {terms_, static_cast<size_t>(count_)}; }

  template <typename T>
  double Apply(const T* plane) const {
    double sum = 0;
    for (const Term& term : terms()) sum += term.weight * plane[term.offset];
    return sum;
  }

 private:
  Term* terms_ = nullptr;
  int64_t count_ = 0;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_NN_STENCIL_H_
