// The innermost loop of ShortGemm: one tile of the output over one block of the depth.
#if defined(SLUICE_RUNTIME_KERNELS_SHORT_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_KERNELS_SHORT_TILE_INL_H_
#undef SLUICE_RUNTIME_KERNELS_SHORT_TILE_INL_H_
#else
#define SLUICE_RUNTIME_KERNELS_SHORT_TILE_INL_H_
#endif

#include <array>
#include <cstdint>
#include <utility>

#include "hwy/highway.h"
#include "runtime/kernels/gemm_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

inline constexpr hn::ScalableTag<int32_t> kWords;
inline constexpr hn::ScalableTag<int16_t> kShorts;
using Words = hn::Vec<hn::ScalableTag<int32_t>>;

// Each word of `a` and `b` is two 16-bit integers, whose two products are added to `sum`.
HWY_INLINE Words AddPairs(Words sum, Vector a, Vector b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  // Clang takes the intrinsic apart into two instructions, and then runs out of registers.
  asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
#else
  return hn::Add(sum,
                 hn::WidenMulPairwiseAdd(kWords, hn::BitCast(kShorts, a), hn::BitCast(kShorts, b)));
#endif
}

// The tile's depth counts pairs, and its rows of A are `stride` words apart.
template <int kRows, int kVectors, typename Last>
HWY_INLINE void MultiplyShortTile(const Tile& tile, const float* a, int64_t stride, Last last) {
  const auto each = [last](const auto& body)
                        __attribute__((always_inline)) { ForEachSum<kRows, kVectors>(last, body); };
  const float* weights = tile.weights;
  const char* prefetch = tile.prefetch;
  const int64_t prefetch_step = tile.prefetch_step;
  const float* ends[kRows];
  for (int r = 0; r < kRows; ++r) ends[r] = a + r * stride + tile.depth;
  Words sums[kRows][kVectors];
  each([&](int r, int v, auto /*access*/) { sums[r][v] = hn::Zero(kWords); });
  FetchResults<kRows, kVectors>(tile);
  int64_t k = -tile.depth;
  HWY_UNROLL(1)
  do {
    Vector b[kVectors];
    HWY_UNROLL(kMaxTileVectors)
    for (int v = 0; v < kVectors; ++v) b[v] = Whole().Load(weights + v * kLanes);
    HWY_UNROLL(kMaxTileRows)
    for (int r = 0; r < kRows; ++r) {
      const Vector pair = Splat(ends[r][k]);
      HWY_UNROLL(kMaxTileVectors)
      for (int v = 0; v < kVectors; ++v) sums[r][v] = AddPairs(sums[r][v], pair, b[v]);
    }
    __builtin_prefetch(prefetch, 0, 2);
    prefetch += prefetch_step;
    weights += kVectors * kLanes;
  } while (++k != 0);

  // What follows the pairs is the scales.
  static constexpr float kZeros[kMaxTileVectors * kLanes] = {};
  const float* const start = tile.resume ? tile.out : tile.bias ? tile.bias : kZeros;
  const int64_t start_stride = tile.resume ? tile.out_stride : 0;
  Sums<kRows, kVectors> results;
  each([&](int r, int v, auto access) {
    const Vector sum =
        hn::Mul(hn::ConvertTo(kFloats, sums[r][v]), Whole().Load(weights + v * kLanes));
    results[r][v] =
        hn::MulAdd(sum, Splat(*ends[r]), access.Load(start + r * start_stride + v * kLanes));
  });
  FinishTile<kRows, kVectors>(tile, results, last);
}

template <int kRows, int kVectors>
HWY_FLATTEN void ShortKernel(const Tile& tile, const float* a, int64_t stride) {
  const int64_t last_lanes = tile.columns - (kVectors - 1) * kLanes;
  if (last_lanes == kLanes) {
    MultiplyShortTile<kRows, kVectors>(tile, a, stride, Whole());
  } else {
    MultiplyShortTile<kRows, kVectors>(tile, a, stride, Partial{last_lanes});
  }
}

inline constexpr auto kShortKernels =
    KernelTable([]<int kRows, int kVectors> { return &ShortKernel<kRows, kVectors>; });

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_KERNELS_SHORT_TILE_INL_H_
