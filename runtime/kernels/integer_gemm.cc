#include "runtime/kernels/integer_gemm.h"

#include <algorithm>
#include <array>

#include "runtime/kernels/grid.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/integer_gemm.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "runtime/kernels/quantize-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

// The sums, one row of B, one pair of A and one product must fit the registers: 24 + 4 + 2 of 32,
// or 12 + 2 + 2 of 16.
constexpr int kTileRows = 6;
constexpr int kTileVectors = HWY_REGISTERS >= 32 ? 4 : 2;
constexpr int64_t kPanel = kTileVectors * kLanes;
static_assert(kWidestBytePanel % kPanel == 0);

// A panel holds, for each two rows, the two numbers of each column side by side. Unsigned numbers
// are stored less this, which makes them signed.
constexpr int32_t kUnsignedOffset = 128;

void PackPanels(ByteMatrix matrix, DType dtype, int8_t* HWY_RESTRICT to) {
  const uint8_t flip = dtype == DType::kUint8 ? kUnsignedOffset : 0;
  for (int64_t column = 0; column < matrix.columns; column += kPanel) {
    const int64_t count = std::min(kPanel, matrix.columns - column);
    for (int64_t k = 0; k < matrix.rows; k += 2, to += 2 * kPanel) {
      // A last row on its own is given twice; A has a zero for the second.
      const uint8_t* upper = matrix.data + k * matrix.row_stride + column * matrix.column_stride;
      const uint8_t* lower = k + 1 < matrix.rows ? upper + matrix.row_stride : upper;
      const auto interleave = [&](int64_t length, int64_t step) HWY_ATTR {
        for (int64_t i = 0; i < length; ++i) {
          to[2 * i] = static_cast<int8_t>(upper[i * step] ^ flip);
          to[2 * i + 1] = static_cast<int8_t>(lower[i * step] ^ flip);
        }
      };
      if (count == kPanel && matrix.column_stride == 1) {
        interleave(kPanel, 1);
      } else {
        std::fill_n(to, 2 * kPanel, 0);
        interleave(count, matrix.column_stride);
      }
    }
  }
}

// Writes a row of A less its zero point, and returns the sum of that.
int32_t WidenRow(const IntegerGemmProblem& p, int64_t row, int16_t* HWY_RESTRICT to) {
  const ByteMatrix a = p.a;
  const uint8_t flip = p.a_rows.is_signed() ? kUnsignedOffset : 0;
  const int32_t zero_point = p.a_rows.ZeroPoint(row) + flip;
  uint32_t sum = 0;
  for (int64_t k = 0; k < a.columns; ++k) {
    to[k] = (a.data[row * a.row_stride + k * a.column_stride] ^ flip) - zero_point;
    sum += to[k];
  }
  if (a.columns % 2 != 0) to[a.columns] = 0;
  return sum;
}

template <int kRows>
void MultiplyTile(const int16_t* a, const int8_t* b, int64_t depth, int32_t* out) {
  const hn::ScalableTag<int16_t> pairs;
  const hn::Rebind<int8_t, decltype(pairs)> bytes;
  Integers sums[kRows][kTileVectors];
  for (auto& row : sums) {
    for (Integers& sum : row) sum = hn::Zero(kIntegers);
  }
  HWY_UNROLL(1)
  for (int64_t k = 0; k < depth; k += 2, b += 2 * kPanel) {
    hn::Vec<decltype(pairs)> right[kTileVectors];
    HWY_UNROLL(kTileVectors)
    for (int v = 0; v < kTileVectors; ++v) {
      right[v] = hn::PromoteTo(pairs, hn::LoadU(bytes, b + 2 * kLanes * v));
    }
    HWY_UNROLL(kTileRows)
    for (int r = 0; r < kRows; ++r) {
      int32_t pair = 0;
      hwy::CopyBytes<sizeof(pair)>(a + r * depth + k, &pair);
      const auto left = hn::BitCast(pairs, hn::Set(kIntegers, pair));
      HWY_UNROLL(kTileVectors)
      for (int v = 0; v < kTileVectors; ++v) {
        sums[r][v] = hn::Add(sums[r][v], hn::WidenMulPairwiseAdd(kIntegers, left, right[v]));
      }
    }
  }
  HWY_UNROLL(kTileRows)
  for (int r = 0; r < kRows; ++r) {
    HWY_UNROLL(kTileVectors)
    for (int v = 0; v < kTileVectors; ++v) {
      hn::Store(sums[r][v], kIntegers, out + r * kPanel + v * kLanes);
    }
  }
}

constexpr std::array kTiles = {&MultiplyTile<1>, &MultiplyTile<2>, &MultiplyTile<3>,
                               &MultiplyTile<4>, &MultiplyTile<5>, &MultiplyTile<kTileRows>};

// `products` still lack B's zero points, each of which counts `row_sum` times.
void FinishRow(const IntegerGemmProblem& p, int64_t row, int64_t column, const int32_t* products,
               int32_t row_sum) {
  const Quantization b = p.b_columns.From(column);
  const Integers offset = hn::Set(kIntegers, b.is_signed() ? 0 : kUnsignedOffset);
  const int32_t* addend =
      p.addend ? p.addend + row * p.addend_row_step + column * p.addend_column_step : nullptr;
  const auto sums = [&](int64_t i, auto access) {
    const Integers zero_points = hn::Sub(LoadZeroPoints(b, i, access), offset);
    const Integers sum = hn::Sub(hn::Load(kIntegers, products + i),
                                 hn::Mul(zero_points, hn::Set(kIntegers, row_sum)));
    if (!addend) return sum;
    return hn::Add(sum, p.addend_column_step ? hn::LoadN(kIntegers, addend + i, LanesOf(access))
                                             : hn::Set(kIntegers, *addend));
  };
  const Vector a_scale = Splat(p.a_rows.Scale(row));
  const int64_t count = std::min(kPanel, p.columns - column);
  const int64_t first = row * p.out_stride + column;

  if (p.out_rows.dtype == DType::kInt32) {
    int32_t* out = reinterpret_cast<int32_t*>(p.out) + first;
    ForEachVector(count, [&](int64_t i, auto access) {
      hn::StoreN(sums(i, access), kIntegers, out + i, LanesOf(access));
    });
  } else if (p.out_rows.dtype == DType::kFloat32) {
    float* out = reinterpret_cast<float*>(p.out) + first;
    ForEachVector(count, [&](int64_t i, auto access) {
      const Vector x = hn::Mul(hn::ConvertTo(kFloats, sums(i, access)),
                               hn::Mul(a_scale, LoadScales(b, i, access)));
      access.Store(p.bias ? hn::Add(x, access.Load(p.bias + column + i)) : x, out + i);
    });
  } else {
    uint8_t* out = reinterpret_cast<uint8_t*>(p.out) + first;
    const IntegerLimits limits = LimitsOf(p.out_rows.dtype);
    const Vector out_scale = Splat(p.out_rows.Scale(row));
    const Integers zero_point = hn::Set(kIntegers, p.out_rows.ZeroPoint(row));
    ForEachVector(count, [&](int64_t i, auto access) {
      const Vector factor = hn::Div(hn::Mul(a_scale, LoadScales(b, i, access)), out_scale);
      StoreRounded(hn::Mul(hn::ConvertTo(kFloats, sums(i, access)), factor), zero_point, limits,
                   out + i, access);
    });
  }
}

// At most kWidenedRows rows, against some panels.
void MultiplyBlock(const IntegerGemmProblem& p, Range rows, Range panels, int16_t* widened) {
  const int64_t depth = RoundUp(p.a.columns, 2);
  int32_t row_sums[kWidenedRows];
  for (int64_t r = 0; r < rows.size(); ++r) {
    row_sums[r] = WidenRow(p, rows.begin + r, widened + r * depth);
  }
  HWY_ALIGN int32_t products[kTileRows * kPanel];
  for (int64_t column = panels.begin * kPanel; column < panels.end * kPanel; column += kPanel) {
    for (int64_t top = 0; top < rows.size(); top += kTileRows) {
      const int64_t height = std::min<int64_t>(kTileRows, rows.size() - top);
      kTiles[height - 1](widened + top * depth, p.b + column * depth, depth, products);
      for (int64_t r = 0; r < height; ++r) {
        FinishRow(p, rows.begin + top + r, column, products + r * kPanel, row_sums[top + r]);
      }
    }
  }
}

void MultiplyIntegers(const IntegerGemmProblem& p, int16_t* scratch, ThreadPool& pool) {
  const int64_t depth = RoundUp(p.a.columns, 2);
  const int64_t cost = RoundUp(p.a.rows, kTileRows) * p.columns * depth / kLanes;
  const Grid grid = Grid::Split(CeilDiv(p.a.rows, kTileRows), CeilDiv(p.columns, kPanel),
                                pool.TaskCount(cost), pool.threads());
  pool.ForEach(grid.tasks(), [&](int64_t task, int thread) {
    const Range tiles = grid.Rows(task);
    const int64_t end = std::min(tiles.end * kTileRows, p.a.rows);
    for (int64_t row = tiles.begin * kTileRows; row < end; row += kWidenedRows) {
      MultiplyBlock(p, {row, std::min(row + kWidenedRows, end)}, grid.Columns(task),
                    scratch + thread * kWidenedRows * depth);
    }
  });
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::kernels {

HWY_EXPORT(PackPanels);
HWY_EXPORT(MultiplyIntegers);

void PackBytes(const ByteMatrix& matrix, DType dtype, int8_t* storage) {
  if (matrix.rows > 0) HWY_DYNAMIC_DISPATCH(PackPanels)(matrix, dtype, storage);
}

void IntegerGemm(const IntegerGemmProblem& problem, int16_t* scratch, ThreadPool& pool) {
  if (problem.a.rows > 0 && problem.columns > 0) {
    HWY_DYNAMIC_DISPATCH(MultiplyIntegers)(problem, scratch, pool);
  }
}

}  // namespace sluice::kernels
#endif  // HWY_ONCE
