// The innermost loop of Gemm: one tile of the output, held in registers.
#if defined(SLUICE_RUNTIME_KERNELS_GEMM_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_RUNTIME_KERNELS_GEMM_TILE_INL_H_
#undef SLUICE_RUNTIME_KERNELS_GEMM_TILE_INL_H_
#else
#define SLUICE_RUNTIME_KERNELS_GEMM_TILE_INL_H_
#endif

#include <algorithm>
#include <cstdint>

#include "hwy/highway.h"
#include "runtime/kernels/gemm.h"
#include "runtime/kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

// How the columns are cut. Six vectors make panels of 3 and 3, as 4 and 2 would run slower.
struct Panels {
  explicit Panels(int64_t columns, int64_t max_vectors = kMaxTileVectors)
      : columns(columns),
        count(CeilDiv(columns, max_vectors * kLanes)),
        width(CeilDiv(CeilDiv(columns, kLanes), count) * kLanes) {}

  int64_t Columns(int64_t panel) const { return std::min(width, columns - panel * width); }
  int64_t PaddedColumns(int64_t panel) const { return RoundUp(Columns(panel), kLanes); }

  int64_t columns;
  int64_t count;
  int64_t width;
};

inline void FindRows(const RowSource& a, Range rows, const float** pointers) {
  int64_t pixel = rows.begin % a.pixels.count;
  int64_t line = rows.begin / a.pixels.count % a.lines.count;
  int64_t image = rows.begin / a.pixels.count / a.lines.count;
  for (int64_t i = 0; i < rows.size(); ++i) {
    pointers[i] = a.data + image * a.images.step + line * a.lines.step + pixel * a.pixels.step;
    if (++pixel < a.pixels.count) continue;
    pixel = 0;
    if (++line < a.lines.count) continue;
    line = 0;
    ++image;
  }
}

struct Tile {
  const RowSource* source;
  const float* const* rows;
  // Where in each row to start, and how far to go.
  int64_t outer_run, inner_run, run_position;
  int64_t depth;

  const float* weights;
  // This tile's share of what is needed next, and the bytes to fetch for each step.
  const char* prefetch;
  int64_t prefetch_step;

  float* out;
  int64_t columns;
  int64_t out_stride;
  bool resume;  // Start from the sums in `out`, and not from the bias.
  bool fetch_results;
  const float* bias;
  const float* residual;
  Activation clamp;
};

template <int kRows, int kVectors>
using Sums = Vector[kRows][kVectors];

template <int kRows, int kVectors>
HWY_INLINE void Accumulate(const Tile& tile, Sums<kRows, kVectors>& sums) {
  const RowSource& source = *tile.source;
  const float* weights = tile.weights;
  const char* prefetch = tile.prefetch;
  const int64_t prefetch_step = tile.prefetch_step;
  int64_t outer = tile.outer_run;
  int64_t inner = tile.inner_run;
  for (int64_t left = tile.depth, position = tile.run_position; left > 0; position = 0) {
    const int64_t length = std::min(left, source.run_length - position);
    const int64_t end =
        outer * source.outer_runs.step + inner * source.inner_runs.step + position + length;
    const float* rows[kRows];
    for (int r = 0; r < kRows; ++r) rows[r] = tile.rows[r] + end;
    HWY_UNROLL(1)
    for (int64_t k = -length; k != 0; ++k) {
      Vector b[kVectors];
      HWY_UNROLL(kMaxTileVectors)
      for (int v = 0; v < kVectors; ++v) b[v] = hn::LoadU(kFloats, weights + v * kLanes);
      HWY_UNROLL(kMaxTileRows)
      for (int r = 0; r < kRows; ++r) {
        const Vector a = Splat(rows[r][k]);
        HWY_UNROLL(kMaxTileVectors)
        for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::MulAdd(a, b[v], sums[r][v]);
      }
      __builtin_prefetch(prefetch, 0, 2);
      prefetch += prefetch_step;
      weights += kVectors * kLanes;
    }
    left -= length;
    if (++inner == source.inner_runs.count) {
      inner = 0;
      ++outer;
    }
  }
}

// Whether a product's results leave the second-level cache.
inline bool HasLargeResults(const GemmProblem& problem) {
  return problem.a.rows() * problem.b.columns > kCacheFloats / 2;
}

// Fetches the results and the residual of the next tile down. On Zen 4 that makes a product of
// 3136 x 64 x 256 a quarter faster, as a store that misses holds up the sums behind it.
template <int kRows, int kVectors>
HWY_INLINE void FetchResults(const Tile& tile) {
  if (!tile.fetch_results) return;
  const auto fetch = [stride = tile.out_stride](const float* first) {
    for (int r = kRows; r < 2 * kRows; ++r) {
      for (int i = 0; i < kVectors * kLanes; i += 16) {
        __builtin_prefetch(first + r * stride + i, 0, 2);
      }
    }
  };
  fetch(tile.out);
  if (tile.residual) fetch(tile.residual);
}

// Adds the residual, clamps and stores.
template <int kRows, int kVectors, typename Last>
HWY_INLINE void FinishTile(const Tile& tile, Sums<kRows, kVectors>& sums, Last last) {
  float* const out = tile.out;
  const int64_t stride = tile.out_stride;
  if (const float* const residual = tile.residual) {
    ForEachSum<kRows, kVectors>(last, [&](int r, int v, auto access) {
      sums[r][v] = hn::Add(sums[r][v], access.Load(residual + r * stride + v * kLanes));
    });
  }
  const Vector low = Splat(tile.clamp.alpha);
  const Vector high = Splat(tile.clamp.beta);
  ForEachSum<kRows, kVectors>(last, [&](int r, int v, auto access) {
    access.Store(Clamp(sums[r][v], low, high), out + r * stride + v * kLanes);
  });
}

template <int kRows, int kVectors, typename Last>
HWY_INLINE void MultiplyTile(const Tile& tile, Last last) {
  float* const out = tile.out;
  const auto offset = [stride = tile.out_stride](int r, int v) { return r * stride + v * kLanes; };
  const auto each = [last](const auto& body)
                        __attribute__((always_inline)) { ForEachSum<kRows, kVectors>(last, body); };

  Sums<kRows, kVectors> sums;
  if (tile.resume) {
    each([&](int r, int v, auto access) { sums[r][v] = access.Load(out + offset(r, v)); });
  } else if (tile.bias) {
    each([&](int r, int v, auto access) { sums[r][v] = access.Load(tile.bias + v * kLanes); });
  } else {
    each([&](int r, int v, auto /*access*/) { sums[r][v] = Splat(0); });
  }

  FetchResults<kRows, kVectors>(tile);
  Accumulate<kRows, kVectors>(tile, sums);
  FinishTile<kRows, kVectors>(tile, sums, last);
}

template <int kRows, int kVectors>
HWY_FLATTEN void TileKernel(const Tile& tile) {
  const int64_t last_lanes = tile.columns - (kVectors - 1) * kLanes;
  if (last_lanes == kLanes) {
    MultiplyTile<kRows, kVectors>(tile, Whole());
  } else {
    MultiplyTile<kRows, kVectors>(tile, Partial{last_lanes});
  }
}

inline constexpr auto kTileKernels =
    KernelTable([]<int kRows, int kVectors> { return &TileKernel<kRows, kVectors>; });

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SLUICE_RUNTIME_KERNELS_GEMM_TILE_INL_H_
