// The tiles multiply A and B with their zero points za and zb still in them, which then come out:
//
//   (A - za) (B - zb) = A B - za * (B's column sum) - zb * (the row sum of A - za)
//
// A packed panel is its column sums, and then its numbers.
#include "runtime/kernels/integer_gemm.h"

#include <algorithm>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/integer_gemm.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "runtime/kernels/integer_output-inl.h"
#include "runtime/kernels/integer_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

constexpr int64_t kSumBytes = kPanel * sizeof(int32_t);

void PackPanels(ByteMatrix matrix, DType dtype, int8_t* HWY_RESTRICT storage) {
  const uint8_t flip = dtype == DType::kUint8 ? kTopBit : 0;
  const int64_t size = PackedDepth(matrix.rows) * kPanel;
  for (int64_t column = 0; column < matrix.columns; column += kPanel, storage += size) {
    const int64_t count = std::min(kPanel, matrix.columns - column);
    uint32_t sums[kPanel] = {};
    std::fill_n(storage, size, 0);
    for (int64_t k = 0; k < matrix.rows; ++k) {
      const uint8_t* from = matrix.data + k * matrix.row_stride + column * matrix.column_stride;
      int8_t* to = storage + kSumBytes + k / kGroup * kGroup * kPanel + k % kGroup;
      for (int64_t i = 0; i < count; ++i) {
        to[i * kGroup] = static_cast<int8_t>(from[i * matrix.column_stride] ^ flip);
        sums[i] += to[i * kGroup];
      }
    }
    hwy::CopyBytes<kSumBytes>(sums, storage);
  }
}

// At most kWidenedRows rows, against some panels.
class IntegerBlock {
 public:
  IntegerBlock(const IntegerGemmProblem& problem, Range rows, int16_t* scratch)
      : p_(problem),
        rows_(rows),
        a_(reinterpret_cast<Element*>(scratch)),
        stride_(WidenedDepth(problem.a.columns)),
        flip_(problem.a_rows.is_signed() ? kTopBit : 0),
        rows_alike_(p_.a_rows.scale_step == 0 && p_.a_rows.zero_step == 0 &&
                    p_.out_rows.scale_step == 0 && p_.out_rows.zero_step == 0 &&
                    (!p_.addend || p_.addend_row_step == 0)) {}

  void Multiply(Range panels) {
    if (p_.window) {
      CopyPatches(*p_.window);
    } else {
      CopyRows();
    }
    for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
      MultiplyPanel(panel, panel + 1 < panels.end ? panel + 1 : panels.begin);
    }
  }

 private:
  int32_t ZeroPoint(int64_t row) const { return p_.a_rows.ZeroPoint(row) + flip_; }
  const int8_t* Panel(int64_t panel) const {
    return p_.b + panel * kPanel * PackedDepth(p_.a.columns);
  }

  void CopyRows() const {
    const ByteMatrix a = p_.a;
    for (int64_t r = 0; r < rows_.size(); ++r) {
      const uint8_t* from = a.data + (rows_.begin + r) * a.row_stride;
      Element* to = a_ + r * stride_;
      if (a.column_stride == 1) {
        CopyElements(from, a.columns, flip_, to);
      } else {
        for (int64_t k = 0; k < a.columns; ++k) to[k] = from[k * a.column_stride] ^ flip_;
      }
    }
  }

  void CopyPatches(const ImageWindow window) const {
    const auto [batch, channels, y, x] = window;
    const uint8_t* const images = p_.a.data;
    const uint8_t flip = flip_;
    const auto padding = static_cast<Element>(ZeroPoint(0));
    int64_t pixel = rows_.begin % x.output;
    int64_t line = rows_.begin / x.output % y.output;
    int64_t image = rows_.begin / x.output / y.output;
    for (int64_t r = 0; r < rows_.size(); ++r) {
      Element* to = a_ + r * stride_;
      // Taps that adjoin in the image are copied together.
      const bool whole =
          x.dilation == 1 && x.Source(pixel, 0) >= 0 && x.Source(pixel, x.taps) <= x.input;
      const int64_t step = whole ? x.taps : 1;
      for (int64_t i = 0; i < y.taps; ++i) {
        const int64_t down = y.Source(line, i);
        for (int64_t j = 0; j < x.taps; j += step, to += step * channels) {
          const int64_t across = x.Source(pixel, j);
          if (down >= 0 && down < y.input && across >= 0 && across < x.input) {
            CopyElements(images + ((image * y.input + down) * x.input + across) * channels,
                         step * channels, flip, to);
          } else {
            std::fill_n(to, step * channels, padding);
          }
        }
      }
      if (++pixel < x.output) continue;
      pixel = 0;
      if (++line < y.output) continue;
      line = 0;
      ++image;
    }
  }

  // What a row's sums need besides the products, if B's zero points are zero.
  template <typename Access>
  HWY_INLINE Integers Start(int64_t row, int64_t column, Access access) const {
    const int8_t* from = Panel(column / kPanel) + column % kPanel * sizeof(int32_t);
    const Integers start =
        hn::Mul(hn::BitCast(kIntegers, hn::LoadU(hn::ScalableTag<int8_t>(), from)),
                hn::Set(kIntegers, -ZeroPoint(row)));
    if (!p_.addend) return start;
    const int32_t* addend = p_.addend + row * p_.addend_row_step + column * p_.addend_column_step;
    return hn::Add(start, p_.addend_column_step ? hn::LoadN(kIntegers, addend, LanesOf(access))
                                                : hn::Set(kIntegers, *addend));
  }

  void MultiplyPanel(int64_t panel, int64_t next_panel) {
    const Range columns = {panel * kPanel, std::min((panel + 1) * kPanel, p_.columns)};
    HWY_ALIGN int32_t start[kPanel] = {};
    ForEachVector(rows_alike_ ? columns.size() : 0, [&](int64_t i, auto access) {
      hn::Store(Start(0, columns.begin + i, access), kIntegers, start + i);
    });
    const int64_t tiles = CeilDiv(rows_.size(), kMaxTileRows);
    IntegerTile tile = {
        .a = a_,
        .a_stride = stride_,
        .b = Panel(panel) + kSumBytes,
        .groups = CeilDiv(p_.a.columns, kGroup),
        .prefetch = Panel(next_panel),
        .prefetch_step = FetchStep(tiles, kPanel * kGroup),
        .start = start,
        .sums = sums_,
    };
    const int64_t height = rows_.size() / tiles;
    const int64_t taller = rows_.size() % tiles;
    for (int64_t i = 0; i < tiles; ++i) {
      const int64_t count = height + (i < taller);
      kIntegerKernels[count - 1][(columns.size() - 1) / kLanes](tile);
      tile.a += count * stride_;
      tile.sums += count * kPanel;
      tile.prefetch += tile.prefetch_step * tile.groups;
    }
    TakeOutZeroPointsOfB(columns);
    if (rows_alike_) return IntegerOutput(p_, rows_, columns, sums_).Write();
    for (int64_t row = rows_.begin; row < rows_.end; ++row) {
      int32_t* sums = sums_ + (row - rows_.begin) * kPanel;
      ForEachVector(columns.size(), [&](int64_t i, auto access) {
        hn::Store(hn::Add(hn::Load(kIntegers, sums + i), Start(row, columns.begin + i, access)),
                  kIntegers, sums + i);
      });
      IntegerOutput(p_, {row, row + 1}, columns, sums).Write();
    }
  }

  // Most weights have none.
  void TakeOutZeroPointsOfB(Range columns) {
    const Quantization b = p_.b_columns.From(columns.begin);
    ForEachVector(columns.size(), [&](int64_t i, auto access) {
      const Integers zero_points =
          hn::Sub(LoadZeroPoints(b, i, access), hn::Set(kIntegers, b.is_signed() ? 0 : kTopBit));
      if (hn::AllTrue(kIntegers, hn::Eq(zero_points, hn::Zero(kIntegers)))) return;
      SumRows();
      for (int64_t r = 0; r < rows_.size(); ++r) {
        int32_t* sums = sums_ + r * kPanel + i;
        const Integers excess = hn::Mul(zero_points, hn::Set(kIntegers, row_sums_[r]));
        hn::Store(hn::Sub(hn::Load(kIntegers, sums), excess), kIntegers, sums);
      }
    });
  }

  void SumRows() {
    for (; summed_rows_ < rows_.size(); ++summed_rows_) {
      const Element* row = a_ + summed_rows_ * stride_;
      row_sums_[summed_rows_] =
          static_cast<int32_t>(std::accumulate(row, row + p_.a.columns, 0U) -
                               p_.a.columns * ZeroPoint(rows_.begin + summed_rows_));
    }
  }

  const IntegerGemmProblem& p_;
  const Range rows_;
  Element* const a_;
  const int64_t stride_;
  const uint8_t flip_;
  const bool rows_alike_;
  int64_t summed_rows_ = 0;
  int32_t row_sums_[kWidenedRows];
  HWY_ALIGN int32_t sums_[kWidenedRows * kPanel];
};

void MultiplyIntegers(const IntegerGemmProblem& p, int16_t* scratch, ThreadPool& pool) {
  // Making an output costs about as much as 32 more of the depth.
  const int64_t cost =
      RoundUp(p.a.rows, kMaxTileRows) * p.columns * (p.a.columns + 32) / (kLanes * kGroup);
  ForEachBlock(p.a.rows, CeilDiv(p.columns, kPanel), cost, pool,
               [&](Range rows, Range panels, int thread) {
                 int16_t* own = scratch + thread * kWidenedRows * WidenedDepth(p.a.columns);
                 const int64_t blocks = CeilDiv(rows.size(), kWidenedRows);
                 for (int64_t block = 0; block < blocks; ++block) {
                   IntegerBlock(p, TilePart(rows, blocks, block), own).Multiply(panels);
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
  HWY_DYNAMIC_DISPATCH(PackPanels)(matrix, dtype, storage);
}

void IntegerGemm(const IntegerGemmProblem& problem, int16_t* scratch, ThreadPool& pool) {
  if (problem.a.rows > 0 && problem.columns > 0) {
    HWY_DYNAMIC_DISPATCH(MultiplyIntegers)(problem, scratch, pool);
  }
}

}  // namespace sluice::kernels
#endif  // HWY_ONCE
