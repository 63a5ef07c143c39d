#include "runtime/kernels/gemm.h"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/kernels/copy.h"
#include "runtime/tensor/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/gemm.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "runtime/kernels/gemm_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

// A block of A takes up to half of the cache; the blocks of B in use and on its way take a quarter.
constexpr int64_t kMaxBlockDepth = 512;
constexpr int64_t kMaxBlockTiles = 48;

void Pack(const StridedMatrix& matrix, float* storage) {
  const Panels panels(matrix.columns);
  for (int64_t panel = 0; panel < panels.count; ++panel) {
    const int64_t columns = panels.Columns(panel);
    const int64_t padded = panels.PaddedColumns(panel);
    const float* from = matrix.data + panel * panels.width * matrix.column_stride;
    float* to = storage + panel * panels.width * matrix.rows;
    if (matrix.column_stride == 1) {
      for (int64_t k = 0; k < matrix.rows; ++k) {
        ForEachVector(columns, [&](int64_t i, auto access) {
          Whole().Store(access.Load(from + k * matrix.row_stride + i), to + k * padded + i);
        });
      }
    } else {
      HWY_DASSERT(matrix.row_stride == 1);
      if (padded > columns) std::fill_n(to, matrix.rows * padded, 0);
      // A cache line of the panel is written in four pieces, and must stay near between them.
      constexpr int64_t kRows = 64;
      for (int64_t k = 0; k < matrix.rows; k += kRows) {
        Transpose(from + k, matrix.column_stride, to + k * padded, padded, columns,
                  std::min(kRows, matrix.rows - k));
      }
    }
  }
}

// The part of one task that fits the cache: some rows, against some panels, over some depth.
class BlockMultiplier {
 public:
  BlockMultiplier(const GemmProblem& problem, Range panel_range)
      : problem_(problem),
        panels_(problem.b.columns),
        panel_range_(panel_range),
        depth_blocks_(std::max<int64_t>(CeilDiv(problem.b.depth, kMaxBlockDepth), 1)) {}

  void Multiply(Range rows) {
    // If all of B stays in the cache, short blocks keep A in the first level and write the output
    // in order. If not, long ones fetch B less often.
    const int64_t depth = CeilDiv(problem_.b.depth, depth_blocks_);
    const int64_t budget = IsBSmall() ? 4096 : kCacheFloats / 2;
    const int64_t block_tiles = std::clamp<int64_t>(
        budget / (kMaxTileRows * std::max<int64_t>(depth, 64)), 4, kMaxBlockTiles);
    const int64_t tiles = CeilDiv(rows.size(), kMaxTileRows);
    const int64_t blocks = CeilDiv(tiles, block_tiles);
    for (int64_t block = 0; block < blocks; ++block) {
      const Range part = EvenPart(tiles, blocks, block);
      MultiplyRows({rows.begin + rows.size() * part.begin / tiles,
                    rows.begin + rows.size() * part.end / tiles});
    }
  }

 private:
  bool IsBSmall() const {
    return problem_.b.depth * panel_range_.size() * panels_.width <= kCacheFloats / 4;
  }

  Range Depths(int64_t block) const { return EvenPart(problem_.b.depth, depth_blocks_, block); }

  const float* Weights(int64_t panel, int64_t k) const {
    return problem_.b.data + panel * panels_.width * problem_.b.depth +
           k * panels_.PaddedColumns(panel);
  }

  void MultiplyRows(Range rows) {
    FindRows(problem_.a, rows, row_pointers_);
    for (int64_t block = 0; block < depth_blocks_; ++block) {
      const Range depths = Depths(block);
      for (int64_t panel = panel_range_.begin; panel < panel_range_.end; ++panel) {
        const float* next =
            panel + 1 < panel_range_.end
                ? Weights(panel + 1, depths.begin)
                : Weights(panel_range_.begin, depths.end % std::max<int64_t>(problem_.b.depth, 1));
        MultiplyPanel(rows, panel, depths, next);
      }
    }
  }

  void MultiplyPanel(Range rows, int64_t panel, Range depths, const float* next_weights) {
    const RowSource& a = problem_.a;
    const Epilogue& epilogue = problem_.epilogue;
    const int64_t column = panel * panels_.width;
    const int64_t padded = panels_.PaddedColumns(panel);
    const int64_t tiles = CeilDiv(rows.size(), kMaxTileRows);
    const bool last = depths.end == problem_.b.depth;
    const int64_t run = depths.begin == 0 ? 0 : depths.begin / a.run_length;
    Tile tile = {
        .source = &a,
        .rows = row_pointers_,
        .outer_run = run / a.inner_runs.count,
        .inner_run = run % a.inner_runs.count,
        .run_position = depths.begin - run * a.run_length,
        .depth = depths.size(),
        .weights = Weights(panel, depths.begin),
        .prefetch = reinterpret_cast<const char*>(next_weights),
        .prefetch_step = FetchStep(tiles, padded * sizeof(float)),
        .columns = panels_.Columns(panel),
        .out_stride = problem_.out_stride,
        .resume = depths.begin > 0,
        .fetch_results = HasLargeResults(problem_),
        .bias = epilogue.bias ? epilogue.bias + column : nullptr,
        .clamp = last ? epilogue.activation.ClampPart() : Activation(),
    };
    if (IsBSmall() && tiles > 1) {
      // Then it is the next block of A that needs fetching, which mostly follows this one.
      const int64_t steps =
          ((panel - panel_range_.begin) * problem_.b.depth + depths.begin) * tiles;
      tile.prefetch_step = CeilDiv(kMaxTileRows * sizeof(float), panel_range_.size());
      tile.prefetch = reinterpret_cast<const char*>(row_pointers_[rows.size() - 1] + a.run_length) +
                      steps * tile.prefetch_step;
    }
    // 49 rows make tiles of 6 and 5, and none of 1, which could not hide the latency of an add.
    const int64_t height = rows.size() / tiles;
    const int64_t taller = rows.size() % tiles;
    int64_t offset = rows.begin * problem_.out_stride + column;
    for (int64_t i = 0; i < tiles; ++i) {
      const int64_t count = height + (i < taller);
      tile.out = problem_.out + offset;
      tile.residual = last && epilogue.residual ? epilogue.residual + offset : nullptr;
      kTileKernels[count - 1][padded / kLanes - 1](tile);
      if (last && epilogue.activation.kind != Activation::Kind::kClamp) {
        Activate(epilogue.activation, tile.out, tile.out, tile.columns, count, tile.out_stride);
      }
      tile.rows += count;
      tile.prefetch += tile.prefetch_step * tile.depth;
      offset += count * problem_.out_stride;
    }
  }

  const GemmProblem& problem_;
  const Panels panels_;
  const Range panel_range_;
  const int64_t depth_blocks_;
  const float* row_pointers_[kMaxBlockTiles * kMaxTileRows];
};

void Multiply(const GemmProblem& problem, ThreadPool& pool) {
  const int64_t rows = problem.a.rows();
  // Fewer rows than a tile cost as much as a whole one, in fetching B.
  const int64_t cost = RoundUp(rows, kMaxTileRows) * problem.b.columns * problem.b.depth / kLanes;
  ForEachBlock(rows, Panels(problem.b.columns).count, cost, pool,
               [&](Range part, Range panels, int /*thread*/) {
                 BlockMultiplier(problem, panels).Multiply(part);
               });
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::kernels {

HWY_EXPORT(Pack);
HWY_EXPORT(Multiply);

int64_t PackedSize(int64_t depth, int64_t columns) {
  return depth * RoundUp(columns, kAlignment / sizeof(float));
}

PackedMatrix PackMatrix(const StridedMatrix& matrix, float* storage) {
  if (matrix.rows > 0 && matrix.columns > 0) HWY_DYNAMIC_DISPATCH(Pack)(matrix, storage);
  return {storage, matrix.rows, matrix.columns};
}

void Gemm(const GemmProblem& problem, ThreadPool& pool) {
  if (problem.a.rows() > 0 && problem.b.columns > 0) HWY_DYNAMIC_DISPATCH(Multiply)(problem, pool);
}

}  // namespace sluice::kernels
#endif  // HWY_ONCE
