// The operands of IntegerGemm as its innermost loop wants them, and that loop. Numbers of A are
// made unsigned and those of B signed, by flipping their top bits.
#if defined(SLUICE_RUNTIME_KERNELS_INTEGER_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_KERNELS_INTEGER_TILE_INL_H_
#undef SLUICE_RUNTIME_KERNELS_INTEGER_TILE_INL_H_
#else
#define SLUICE_RUNTIME_KERNELS_INTEGER_TILE_INL_H_
#endif

#include <cstdint>

#include "hwy/highway.h"
#include "runtime/kernels/integer_gemm.h"
#include "runtime/kernels/quantize-inl.h"
#include "runtime/kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

inline constexpr int64_t kPanel = kMaxTileVectors * kLanes;
static_assert(kWidestBytePanel % kPanel == 0);

inline constexpr uint8_t kTopBit = 128;

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
using Element = uint8_t;  // Of A.

HWY_INLINE auto ToElements(hn::Vec<hn::ScalableTag<uint8_t>> bytes) { return bytes; }
HWY_INLINE Integers LoadGroups(const int8_t* b) {
  return hn::BitCast(kIntegers, hn::LoadU(hn::ScalableTag<int8_t>(), b));
}
HWY_INLINE Integers AddGroups(Integers sum, Integers a, Integers b) {
  // Clang moves the sum of the intrinsic between registers, and then runs out of them.
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
}
#else
using Element = int16_t;
inline constexpr hn::ScalableTag<int16_t> kPairs;

template <typename Bytes>
HWY_INLINE auto ToElements(Bytes bytes) {
  return hn::PromoteTo(kPairs, bytes);
}
HWY_INLINE Integers LoadGroups(const int8_t* b) {
  return hn::BitCast(kIntegers, ToElements(hn::LoadU(hn::Rebind<int8_t, decltype(kPairs)>(), b)));
}
HWY_INLINE Integers AddGroups(Integers sum, Integers a, Integers b) {
  return hn::Add(
      sum, hn::WidenMulPairwiseAdd(kIntegers, hn::BitCast(kPairs, a), hn::BitCast(kPairs, b)));
}
#endif

inline constexpr hn::ScalableTag<Element> kElements;
// The numbers of one row or column that share a lane.
inline constexpr int64_t kGroup = sizeof(int32_t) / sizeof(Element);

// Writes `count` numbers of A, and up to a vector of rubbish after them.
HWY_INLINE void CopyElements(const uint8_t* from, int64_t count, uint8_t flip, Element* to) {
  constexpr hn::Rebind<uint8_t, decltype(kElements)> kSource;
  constexpr int64_t kStep = kLanes * kGroup;
  const auto store = [&](auto bytes, int64_t i) HWY_ATTR {
    hn::StoreU(ToElements(hn::Xor(bytes, hn::Set(kSource, flip))), kElements, to + i);
  };
  int64_t i = 0;
  HWY_UNROLL(1)
  for (; i + kStep <= count; i += kStep) store(hn::LoadU(kSource, from + i), i);
  if (i < count) store(hn::LoadN(kSource, from + i, count - i), i);
}

struct IntegerTile {
  const Element* a;
  int64_t a_stride;
  const int8_t* b;  // [groups][kPanel][kGroup]
  int64_t groups;
  // This tile's share of the weights that are needed next, and the bytes to fetch for each step.
  const int8_t* prefetch;
  int64_t prefetch_step;
  const int32_t* start;  // Of the sums of each column.
  int32_t* sums;         // Rows are kPanel apart.
};

template <int kRows, int kVectors>
HWY_FLATTEN void IntegerKernel(const IntegerTile& tile) {
  const auto each = [](const auto& body) __attribute__((always_inline)) {
    ForEachSum<kRows, kVectors>(Whole(), body);
  };
  Integers sums[kRows][kVectors];
  each([&](int r, int v, Whole) { sums[r][v] = hn::Load(kIntegers, tile.start + v * kLanes); });
  const Element* ends[kRows];
  for (int r = 0; r < kRows; ++r) ends[r] = tile.a + r * tile.a_stride + tile.groups * kGroup;
  const int8_t* weights = tile.b;
  const int8_t* prefetch = tile.prefetch;
  const int64_t prefetch_step = tile.prefetch_step;
  HWY_UNROLL(1)
  for (int64_t k = -tile.groups; k != 0; ++k) {
    Integers b[kVectors];
    HWY_UNROLL(kMaxTileVectors)
    for (int v = 0; v < kVectors; ++v) b[v] = LoadGroups(weights + v * kLanes * kGroup);
    HWY_UNROLL(kMaxTileRows)
    for (int r = 0; r < kRows; ++r) {
      int32_t group = 0;
      hwy::CopyBytes<sizeof(group)>(ends[r] + k * kGroup, &group);
      const Integers a = hn::Set(kIntegers, group);
      HWY_UNROLL(kMaxTileVectors)
      for (int v = 0; v < kVectors; ++v) sums[r][v] = AddGroups(sums[r][v], a, b[v]);
    }
    __builtin_prefetch(prefetch, 0, 2);
    prefetch += prefetch_step;
    weights += kPanel * kGroup;
  }
  int32_t* const out = tile.sums;
  each([&](int r, int v, Whole) {
    hn::Store(sums[r][v], kIntegers, out + r * kPanel + v * kLanes);
  });
}

inline constexpr auto kIntegerKernels =
    KernelTable([]<int kRows, int kVectors> { return &IntegerKernel<kRows, kVectors>; });

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_KERNELS_INTEGER_TILE_INL_H_
