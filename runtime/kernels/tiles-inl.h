// What the matrix products share: the size of a tile of registers, and cutting work into tiles.
#if defined(SLUICE_RUNTIME_KERNELS_TILES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_KERNELS_TILES_INL_H_
#undef SLUICE_RUNTIME_KERNELS_TILES_INL_H_
#else
#define SLUICE_RUNTIME_KERNELS_TILES_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "hwy/highway.h"
#include "runtime/kernels/grid.h"
#include "runtime/kernels/simd-inl.h"
#include "runtime/threads/thread_pool.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

// The sums, one row of B and one element of A must fit the registers: 24 + 4 + 1 of 32, or
// 12 + 2 + 1 of 16. Two multiply-add units with a latency of four need at least 8 sums.
inline constexpr int kMaxTileRows = 6;
inline constexpr int kMaxTileVectors = HWY_REGISTERS >= 32 ? 4 : 2;

// Blocks are sized for a second-level cache of 512 KiB, or 1 MiB where vectors have 16 lanes.
inline constexpr int64_t kCacheFloats = kLanes >= 16 ? 256 << 10 : 128 << 10;

// Calls `body(row, vector, access)` over the tile. One call left out of line would keep the sums in
// memory, and cost two thirds of the speed.
template <int kRows, int kVectors, typename Last, typename Body>
HWY_INLINE void ForEachSum(Last last, const Body& body) {
  HWY_UNROLL(kMaxTileRows)
  for (int r = 0; r < kRows; ++r) {
    HWY_UNROLL(kMaxTileVectors)
    for (int v = 0; v < kVectors - 1; ++v) [[clang::always_inline]]
      body(r, v, Whole());
    [[clang::always_inline]] body(r, kVectors - 1, last);
  }
}

// While tiles work through a block of weights, they share the fetching of the next. These are the
// bytes that each of their steps moves on. A lone tile is faster with only the CPU's own fetching.
inline int64_t FetchStep(int64_t tiles, int64_t row_bytes) {
  return tiles == 1 ? 0 : std::min<int64_t>(CeilDiv(row_bytes, tiles), 64);
}

// What `pick` gives for each shape of tile, indexed by its rows and its vectors, each less one.
template <typename Pick>
constexpr auto KernelTable(Pick pick) {
  const auto row = [=]<int kRows, int... kVector>(std::integer_sequence<int, kVector...>) {
    return std::array{pick.template operator()<kRows, kVector + 1>()...};
  };
  return [=]<int... kRow>(std::integer_sequence<int, kRow...>) {
    constexpr auto kVectors = std::make_integer_sequence<int, kMaxTileVectors>();
    return std::array{row.template operator()<kRow + 1>(kVectors)...};
  }(std::make_integer_sequence<int, kMaxTileRows>());
}

// One of `parts` nearly equal parts of `rows`. All but the last are whole tiles.
inline Range TilePart(Range rows, int64_t parts, int64_t part) {
  const Range tiles = EvenPart(CeilDiv(rows.size(), kMaxTileRows), parts, part);
  return {rows.begin + tiles.begin * kMaxTileRows,
          std::min(rows.begin + tiles.end * kMaxTileRows, rows.end)};
}

// Divides a product that takes `cost` vector instructions among the threads, and calls
// `task(rows, panels, thread)` for each part.
template <typename Task>
void ForEachBlock(int64_t rows, int64_t panels, int64_t cost, ThreadPool& pool, const Task& task) {
  const int64_t tiles = CeilDiv(rows, kMaxTileRows);
  const int64_t tasks = pool.TaskCount(cost);
  // With fewer tiles to a thread, fetching the weights takes longer than working with them.
  const bool few_weights = cost / tiles / kMaxTileRows * kLanes <= 2 * kCacheFloats;
  const bool by_rows = pool.threads() > 1 && tasks >= pool.threads() &&
                       tiles >= pool.threads() * int64_t{few_weights ? 4 : 8};
  const Grid grid =
      (by_rows ? Grid::SplitByRows : Grid::Split)(tiles, panels, tasks, pool.threads());
  pool.ForEach(grid.tasks(), [&](int64_t index, int thread) {
    const Range part = grid.Rows(index);
    task(Range{rows * part.begin / tiles, rows * part.end / tiles}, grid.Columns(index), thread);
  });
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_KERNELS_TILES_INL_H_
