// Winograd's products from filters that are stored as their nine taps, and are turned into their 36
// points in registers, each time that they are used.
//
// An image of a few tiles cannot pay for fetching weights that are four times as large. This way
// four tiles take 144 multiply-adds and 60 other instructions for each input, where the definition
// takes 441 for 7x7 pixels.
//
// Weights are [vector of outputs][input][tap][lane], and a patch is [vector of
// inputs][point][lane], so that all that the loop reads lies at fixed distances from a few
// pointers.
#if defined(SLUICE_RUNTIME_KERNELS_WINOGRAD_COMPACT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_KERNELS_WINOGRAD_COMPACT_INL_H_
#undef SLUICE_RUNTIME_KERNELS_WINOGRAD_COMPACT_INL_H_
#else
#define SLUICE_RUNTIME_KERNELS_WINOGRAD_COMPACT_INL_H_
#endif

#include <algorithm>
#include <cstdint>

#include "hwy/highway.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/winograd_transforms-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

// TileOfFour with a cheaper filter: the middle tap is stored times b, and the factor of each point
// waits for the output.
struct CompactTile {
  static constexpr int kSide = 4;

  static HWY_INLINE Line<6> Input(const Line<6>& d) { return TileOfFour::Input(d); }

  static HWY_INLINE Line<6> Filter(const Line<3>& g) {
    const Vector even_a = Plus(g[2], 2, g[0]);
    const Vector even_b = Plus(g[0], 2, g[2]);
    return {g[0],
            hn::Add(even_a, g[1]),
            hn::Sub(even_a, g[1]),
            hn::Add(even_b, g[1]),
            hn::Sub(even_b, g[1]),
            g[2]};
  }

  static HWY_INLINE Line<4> Output(const Line<6>& m) {
    return TileOfFour::Output({m[0], Times(-1 / 3.F, m[1]), Times(-1 / 3.F, m[2]),
                               Times(1 / 6.F, m[3]), Times(1 / 6.F, m[4]), m[5]});
  }
};

inline constexpr int64_t kFilterFloats = 9 * kLanes;

// The sums of a row of six points, for this many tiles, fill three quarters of the registers.
inline constexpr int kCompactTiles = HWY_REGISTERS / 8;

// Each filter is read once for each row of points. This many stay in the first-level cache.
inline constexpr int64_t kCompactDepth = 32;

inline void PackCompactFilters(const float* weights, int64_t outputs, int64_t inputs, float* to) {
  for (int64_t output = 0; output < outputs; output += kLanes) {
    const int64_t lanes = std::min(kLanes, outputs - output);
    if (lanes < kLanes) std::fill_n(to, inputs * kFilterFloats, 0.F);
    Transpose(weights + output * 9 * inputs, 9 * inputs, to, kLanes, lanes, 9 * inputs);
    for (int64_t input = 0; input < inputs; ++input, to += kFilterFloats) {
      for (const int tap : {1, 3, 4, 5, 7}) {
        float* const at = to + tap * kLanes;
        Whole().Store(Times(tap == 4 ? 2 : TileOfFour::kB, Whole().Load(at)), at);
      }
    }
  }
}

// Some tiles and some inputs, for one vector of outputs.
struct CompactProduct {
  const float* filters;
  int64_t inputs;
  const float* patches;
  int64_t patch_stride;
  float* out;  // For each tile, [point][lane].
  int64_t out_stride;
  bool resume;  // Start from the sums in `out`.
};

template <int kTiles, int kRow>
HWY_INLINE void AddCompactInput(const float* filter, const float* patches, int64_t patch_stride,
                                Vector (&sums)[kTiles][6]) {
  Line<3> row;
  HWY_UNROLL(3)
  for (int x = 0; x < 3; ++x) {
    const float* const tap = filter + x * kLanes;
    row[x] = CompactTile::Filter(
        {Whole().Load(tap), Whole().Load(tap + 3 * kLanes), Whole().Load(tap + 6 * kLanes)})[kRow];
  }
  const Line<6> points = CompactTile::Filter(row);
  HWY_UNROLL(6)
  for (int x = 0; x < 6; ++x) {
    HWY_UNROLL(kTiles)
    for (int t = 0; t < kTiles; ++t) {
      const float value = patches[t * patch_stride + (kRow * 6 + x) * kLanes];
      sums[t][x] = hn::MulAdd(Splat(value), points[x], sums[t][x]);
    }
  }
}

template <int kTiles, int kRow = 0>
HWY_NOINLINE void MultiplyCompactRows(const CompactProduct& product) {
  const auto out = [&](int t, int x) {
    return product.out + t * product.out_stride + (kRow * 6 + x) * kLanes;
  };
  Vector sums[kTiles][6];
  HWY_UNROLL(6 * kTiles)
  for (int i = 0; i < 6 * kTiles; ++i) {
    sums[i / 6][i % 6] = product.resume ? Whole().Load(out(i / 6, i % 6)) : Splat(0);
  }
  // Each row fetches a sixth of the filters after the next.
  const float* ahead = product.filters + kCompactDepth * (12 + kRow) * kFilterFloats / 6;
  const float* filter = product.filters;
  for (int64_t input = 0; input < product.inputs; input += kLanes) {
    const float* patches = product.patches + input * 36;
    const float* const end = patches + std::min(kLanes, product.inputs - input);
    HWY_UNROLL(1)
    for (; patches < end; ++patches, filter += kFilterFloats, ahead += kFilterFloats / 6) {
      AddCompactInput<kTiles, kRow>(filter, patches, product.patch_stride, sums);
      for (int i = 0; i < kFilterFloats / 6; i += 16) __builtin_prefetch(ahead + i, 0, 2);
    }
  }
  HWY_UNROLL(6 * kTiles)
  for (int i = 0; i < 6 * kTiles; ++i) Whole().Store(sums[i / 6][i % 6], out(i / 6, i % 6));
  if constexpr (kRow < 5) MultiplyCompactRows<kTiles, kRow + 1>(product);
}

template <int kTiles = kCompactTiles>
void MultiplyCompact(CompactProduct product, int64_t tiles) {
  for (; tiles >= kTiles; tiles -= kTiles) {
    MultiplyCompactRows<kTiles>(product);
    product.patches += kTiles * product.patch_stride;
    product.out += kTiles * product.out_stride;
  }
  if constexpr (kTiles > 1) MultiplyCompact<kTiles - 1>(product, tiles);
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_KERNELS_WINOGRAD_COMPACT_INL_H_
