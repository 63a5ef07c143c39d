// Memory is counted in words of four bytes, each a scale or two neighbouring integers. A block of a
// row or a column is its pairs and then its scale. B is packed as [panel][block][word][column].
#include "runtime/kernels/short_gemm.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/kernels/copy.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/short_gemm.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "runtime/kernels/short_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

// The error grows with the root of this. Ending a block costs as much as 20 more of its depth.
constexpr int64_t kMaxBlockDepth = 512;
// The root of 2^31 is 46,340.9, and rounding adds at most half the root of the depth, or 11.4.
constexpr float kMaxLength = 46'300;
// A block of A takes up to a quarter of the cache.
constexpr int64_t kMaxBlockRows = kCacheFloats / 4 / (kMaxBlockDepth / 2);

struct Blocks {
  explicit Blocks(int64_t depth)
      : depth(depth),
        count(CeilDiv(depth, kMaxBlockDepth)),
        pairs(CeilDiv(depth, 2 * count)),
        stride(RoundUp(pairs + 1, 16)) {}

  Range Depths(int64_t block) const {
    return {std::min(2 * pairs * block, depth), std::min(2 * pairs * (block + 1), depth)};
  }

  int64_t depth;
  int64_t count;
  int64_t pairs;
  int64_t stride;  // Of rows of A, in whole cache lines.
};

// Writes the block for `count` numbers. Those that it lacks are zeros.
void Shorten(const float* from, int64_t count, const Blocks& blocks, float* to) {
  // As integers, magnitudes keep their order, and NaN comes after infinity.
  auto largest = hn::Zero(kWords);
  ForEachVector(count, [&](int64_t i, auto access) {
    largest = hn::Max(largest, hn::BitCast(kWords, hn::Abs(access.Load(from + i))));
  });
  const float peak = std::max(std::bit_cast<float>(hn::ReduceMax(kWords, largest)),
                              std::numeric_limits<float>::min());
  if (!(peak < 0x1p126F)) {
    std::fill_n(to, blocks.pairs, 0.F);
    to[blocks.pairs] = std::numeric_limits<float>::quiet_NaN();
    return;
  }
  // Over the peak, no square overflows or vanishes.
  const Vector unit = Splat(1 / peak);
  Vector squares[2] = {Splat(0), Splat(0)};
  ForEachVector(count, [&](int64_t i, auto access) {
    const Vector x = hn::Mul(access.Load(from + i), unit);
    squares[0] = hn::MulAdd(x, x, squares[0]);
    std::swap(squares[0], squares[1]);
  });
  const float length = std::sqrt(hn::ReduceSum(kFloats, hn::Add(squares[0], squares[1])));
  const float level = std::min<float>(INT16_MAX, kMaxLength / std::max(length, 1.F));
  const auto round = [&](Vector x) HWY_ATTR {
    return hn::NearestInt(hn::Mul(hn::Mul(x, unit), Splat(level)));
  };
  const auto store = [&](Vector low, Vector high, int64_t at) HWY_ATTR {
    const auto pairs = hn::OrderedDemote2To(kShorts, round(low), round(high));
    Whole().Store(hn::BitCast(kFloats, pairs), to + at / 2);
  };
  int64_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    store(Whole().Load(from + i), Whole().Load(from + i + kLanes), i);
  }
  const auto rest = [&](int64_t at) HWY_ATTR {
    return at < count ? Partial{count - at}.Load(from + at) : Splat(0);
  };
  for (; i < 2 * blocks.pairs; i += 2 * kLanes) store(rest(i), rest(i + kLanes), i);
  to[blocks.pairs] = peak / level;
}

absl::StatusOr<Tensor> PackShortPanels(const StridedMatrix& matrix) {
  const Panels panels(matrix.columns);
  const Blocks blocks(matrix.rows);
  const int64_t words = blocks.pairs + 1;
  SLUICE_ASSIGN_OR_RETURN(
      Tensor packed,
      Tensor::Allocate(DType::kFloat32, {PackedSize(blocks.count * words, matrix.columns)}));
  SLUICE_ASSIGN_OR_RETURN(const Tensor scratch,
                          Tensor::Allocate(DType::kFloat32, {3, panels.width, blocks.stride}));
  auto* const shortened = scratch.data<float>();
  float* const transposed = shortened + panels.width * blocks.stride;
  auto* to = packed.data<float>();
  for (int64_t panel = 0; panel < panels.count; ++panel) {
    const int64_t columns = panels.Columns(panel);
    const int64_t padded = panels.PaddedColumns(panel);
    std::fill(shortened + columns * blocks.stride, shortened + padded * blocks.stride, 0.F);
    for (int64_t block = 0; block < blocks.count; ++block, to += words * padded) {
      const Range depths = blocks.Depths(block);
      const float* from = matrix.data + panel * panels.width * matrix.column_stride +
                          depths.begin * matrix.row_stride;
      int64_t stride = matrix.column_stride;
      if (matrix.row_stride != 1) {
        stride = 2 * blocks.stride;
        Transpose(from, matrix.row_stride, transposed, stride, depths.size(), columns);
        from = transposed;
      }
      for (int64_t i = 0; i < columns; ++i) {
        Shorten(from + i * stride, depths.size(), blocks, shortened + i * blocks.stride);
      }
      Transpose(shortened, blocks.stride, to, padded, padded, words);
    }
  }
  return packed;
}

int64_t ThreadWords(int64_t rows, int64_t depth) {
  return std::min(rows, kMaxBlockRows) * Blocks(depth).stride;
}

// One task: some rows against some panels.
class ShortMultiplier {
 public:
  ShortMultiplier(const GemmProblem& problem, Range panel_range, float* scratch)
      : problem_(problem),
        panels_(problem.b.columns),
        blocks_(problem.b.depth),
        panel_range_(panel_range),
        scratch_(scratch) {}

  void Multiply(Range rows) {
    // If all of B stays in the cache, short blocks keep A in the first level.
    const bool b_is_small =
        blocks_.depth / 2 * panel_range_.size() * panels_.width <= kCacheFloats / 4;
    const int64_t most = b_is_small ? 4 * kMaxTileRows : kMaxBlockRows;
    const int64_t parts = CeilDiv(rows.size(), most);
    for (int64_t i = 0; i < parts; ++i) {
      const Range part = EvenPart(rows.size(), parts, i);
      MultiplyRows({rows.begin + part.begin, rows.begin + part.end});
    }
  }

 private:
  const float* Weights(int64_t panel, int64_t block) const {
    return problem_.b.data +
           (panel * panels_.width * blocks_.count + block * panels_.PaddedColumns(panel)) *
               (blocks_.pairs + 1);
  }

  void MultiplyRows(Range rows) {
    const float* pointers[kMaxBlockRows];
    FindRows(problem_.a, rows, pointers);
    for (int64_t block = 0; block < blocks_.count; ++block) {
      const Range depths = blocks_.Depths(block);
      for (int64_t i = 0; i < rows.size(); ++i) {
        Shorten(pointers[i] + depths.begin, depths.size(), blocks_, scratch_ + i * blocks_.stride);
      }
      for (int64_t panel = panel_range_.begin; panel < panel_range_.end; ++panel) {
        MultiplyPanel(rows, panel, block,
                      panel + 1 < panel_range_.end
                          ? Weights(panel + 1, block)
                          : Weights(panel_range_.begin, (block + 1) % blocks_.count));
      }
    }
  }

  void MultiplyPanel(Range rows, int64_t panel, int64_t block, const float* next_weights) const {
    const Epilogue& epilogue = problem_.epilogue;
    const int64_t column = panel * panels_.width;
    const int64_t padded = panels_.PaddedColumns(panel);
    const int64_t tiles = CeilDiv(rows.size(), kMaxTileRows);
    const bool last = block + 1 == blocks_.count;
    Tile tile = {
        .depth = blocks_.pairs,
        .weights = Weights(panel, block),
        .prefetch = reinterpret_cast<const char*>(next_weights),
        .prefetch_step = FetchStep(tiles, padded * sizeof(float)),
        .columns = panels_.Columns(panel),
        .out_stride = problem_.out_stride,
        .resume = block > 0,
        .fetch_results = HasLargeResults(problem_),
        .bias = epilogue.bias ? epilogue.bias + column : nullptr,
        .clamp = last ? epilogue.activation.ClampPart() : Activation(),
    };
    for (int64_t i = 0, row = 0; i < tiles; ++i) {
      const int64_t count = rows.size() / tiles + (i < rows.size() % tiles);
      const int64_t offset = (rows.begin + row) * problem_.out_stride + column;
      tile.out = problem_.out + offset;
      tile.residual = last && epilogue.residual ? epilogue.residual + offset : nullptr;
      kShortKernels[count - 1][padded / kLanes - 1](tile, scratch_ + row * blocks_.stride,
                                                    blocks_.stride);
      if (last && epilogue.activation.kind != Activation::Kind::kClamp) {
        Activate(epilogue.activation, tile.out, tile.out, tile.columns, count, tile.out_stride);
      }
      tile.prefetch += tile.prefetch_step * tile.depth;
      row += count;
    }
  }

  const GemmProblem& problem_;
  const Panels panels_;
  const Blocks blocks_;
  const Range panel_range_;
  float* const scratch_;
};

void MultiplyShorts(const GemmProblem& problem, float* scratch, ThreadPool& pool) {
  const int64_t rows = problem.a.rows();
  const int64_t cost =
      RoundUp(rows, kMaxTileRows) * problem.b.columns * problem.b.depth / (2 * kLanes);
  ForEachBlock(rows, Panels(problem.b.columns).count, cost, pool,
               [&](Range part, Range panels, int thread) {
                 float* own = scratch + thread * ThreadWords(rows, problem.b.depth);
                 ShortMultiplier(problem, panels, own).Multiply(part);
               });
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::kernels {

HWY_EXPORT(PackShortPanels);
HWY_EXPORT(ThreadWords);
HWY_EXPORT(MultiplyShorts);

absl::StatusOr<Tensor> PackShorts(const StridedMatrix& matrix) {
  return HWY_DYNAMIC_DISPATCH(PackShortPanels)(matrix);
}

int64_t ShortGemmScratchBytes(int64_t rows, int64_t depth, int threads) {
  return HWY_DYNAMIC_DISPATCH(ThreadWords)(rows, depth) * threads * int64_t{sizeof(float)};
}

void ShortGemm(const GemmProblem& problem, float* scratch, ThreadPool& pool) {
  if (problem.a.rows() > 0) HWY_DYNAMIC_DISPATCH(MultiplyShorts)(problem, scratch, pool);
}

}  // namespace sluice::kernels
#endif  // HWY_ONCE
