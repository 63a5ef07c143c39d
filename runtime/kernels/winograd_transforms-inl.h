// The three linear maps of Winograd's F(m, 3), along one axis and then along both.
//
// Each follows from its points p, of which the last is infinity. With M(x) the product of x - p:
//   Input, at p:   the patch times the coefficients of M(x) / (x - p), or of M(x) at infinity;
//   Filter, at p:  (g0 + g1 p + g2 p^2) / M'(p), or g2 at infinity;
//   Output i:      the sum of p^i times the product at p, and for the last also that at infinity.
#if defined(SLUICE_RUNTIME_KERNELS_WINOGRAD_TRANSFORMS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_KERNELS_WINOGRAD_TRANSFORMS_INL_H_
#undef SLUICE_RUNTIME_KERNELS_WINOGRAD_TRANSFORMS_INL_H_
#else
#define SLUICE_RUNTIME_KERNELS_WINOGRAD_TRANSFORMS_INL_H_
#endif

#include <array>
#include <numbers>

#include "hwy/highway.h"
#include "runtime/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

template <int kCount>
using Line = std::array<Vector, kCount>;

// x + factor * y
HWY_INLINE Vector Plus(Vector x, float factor, Vector y) { return hn::MulAdd(Splat(factor), y, x); }
HWY_INLINE Vector Times(float factor, Vector x) { return hn::Mul(Splat(factor), x); }

// The points 0, 1 and -1.
struct TileOfTwo {
  static constexpr int kSide = 2;

  static HWY_INLINE Line<4> Input(const Line<4>& d) {
    return {hn::Sub(d[2], d[0]), hn::Add(d[2], d[1]), hn::Sub(d[2], d[1]), hn::Sub(d[3], d[1])};
  }

  static HWY_INLINE Line<4> Filter(const Line<3>& g) {
    const Vector even = Times(0.5F, hn::Add(g[0], g[2]));
    return {hn::Neg(g[0]), Plus(even, 0.5F, g[1]), Plus(even, -0.5F, g[1]), g[2]};
  }

  static HWY_INLINE Line<2> Output(const Line<4>& m) {
    return {hn::Add(m[0], hn::Add(m[1], m[2])), hn::Add(hn::Sub(m[1], m[2]), m[3])};
  }
};

// The points 0, a, -a, b and -b, with a^2 = 1/2 and b^2 = 2. The usual 1 and 2 give twice the
// rounding error.
struct TileOfFour {
  static constexpr int kSide = 4;
  static constexpr float kB = std::numbers::sqrt2_v<float>;
  static constexpr float kA = kB / 2;

  static HWY_INLINE Line<6> Input(const Line<6>& d) {
    const Vector even_a = Plus(d[4], -2, d[2]);
    const Vector odd_a = Plus(d[3], -2, d[1]);
    const Vector even_b = Plus(d[4], -0.5F, d[2]);
    const Vector odd_b = Plus(d[3], -0.5F, d[1]);
    return {Plus(hn::Add(d[0], d[4]), -2.5F, d[2]),
            Plus(even_a, kA, odd_a),
            Plus(even_a, -kA, odd_a),
            Plus(even_b, kB, odd_b),
            Plus(even_b, -kB, odd_b),
            Plus(hn::Add(d[1], d[5]), -2.5F, d[3])};
  }

  static HWY_INLINE Line<6> Filter(const Line<3>& g) {
    const Vector even_a = Times(-1 / 1.5F, Plus(g[0], 0.5F, g[2]));
    const Vector even_b = Times(1 / 6.F, Plus(g[0], 2, g[2]));
    return {g[0],
            Plus(even_a, -kA / 1.5F, g[1]),
            Plus(even_a, kA / 1.5F, g[1]),
            Plus(even_b, kB / 6, g[1]),
            Plus(even_b, -kB / 6, g[1]),
            g[2]};
  }

  static HWY_INLINE Line<4> Output(const Line<6>& m) {
    const Vector even_a = hn::Add(m[1], m[2]);
    const Vector odd_a = hn::Sub(m[1], m[2]);
    const Vector even_b = hn::Add(m[3], m[4]);
    const Vector odd_b = hn::Sub(m[3], m[4]);
    return {hn::Add(m[0], hn::Add(even_a, even_b)), Plus(Times(kA, odd_a), kB, odd_b),
            Plus(Times(0.5F, even_a), 2, even_b), Plus(Plus(m[5], kA / 2, odd_a), 2 * kB, odd_b)};
  }
};

// Applies `kMap` to the columns of the square that `load(y, x)` gives, and then to the rows of
// that, and hands the result to `store(y, x, vector)`.
template <int kFrom, int kTo, auto kMap, typename Load, typename Store>
HWY_INLINE void MapSquare(const Load& load, const Store& store) {
  Line<kFrom> rows[kTo];
  HWY_UNROLL(kFrom)
  for (int x = 0; x < kFrom; ++x) {
    Line<kFrom> column;
    HWY_UNROLL(kFrom)
    for (int y = 0; y < kFrom; ++y) [[clang::always_inline]]
      column[y] = load(y, x);
    const Line<kTo> mapped = kMap(column);
    HWY_UNROLL(kTo)
    for (int y = 0; y < kTo; ++y) rows[y][x] = mapped[y];
  }
  HWY_UNROLL(kTo)
  for (int y = 0; y < kTo; ++y) {
    const Line<kTo> mapped = kMap(rows[y]);
    HWY_UNROLL(kTo)
    for (int x = 0; x < kTo; ++x) [[clang::always_inline]]
      store(y, x, mapped[x]);
  }
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_KERNELS_WINOGRAD_TRANSFORMS_INL_H_
