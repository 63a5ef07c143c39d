#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "runtime/kernels/byte_pool.h"
#include "runtime/kernels/integer_gemm.h"
#include "runtime/kernels/quantize.h"
#include "runtime/kernels/testing.h"
#include "runtime/kernels/window_testing.h"

namespace sluice::kernels {
namespace {

using testing::Each;
using testing::ElementsAre;

std::vector<uint8_t> Bytes(Random& random, int64_t count) {
  std::vector<uint8_t> bytes(count);
  for (uint8_t& byte : bytes) byte = random.Integer(0, 255);
  return bytes;
}

template <typename T>
std::vector<T> Multiply(IntegerGemmProblem p, const ByteMatrix& b, ThreadPool& pool) {
  std::vector<int8_t> packed(PackedDepth(b.rows) * RoundUp(b.columns, kWidestBytePanel));
  std::vector<int16_t> scratch(pool.threads() * kWidenedRows * WidenedDepth(b.rows));
  std::vector<T> out(p.a.rows * b.columns);
  PackBytes(b, p.b_columns.dtype, packed.data());
  p.b = packed.data();
  p.columns = p.out_stride = b.columns;
  p.out = reinterpret_cast<std::byte*>(out.data());
  p.out_rows.dtype = DTypeOf<T>();
  IntegerGemm(p, scratch.data(), pool);
  return out;
}

SLUICE_KERNEL_TEST_SUITE(IntegerTest);

TEST_P(IntegerTest, ProductsMatchThePlainLoopExactly) {
  for (int trial = 0; trial < 40; ++trial) {
    const int64_t rows = random.Integer(1, trial % 4 == 0 ? 110 : 14);
    const int64_t depth = trial == 0 ? 0 : random.Integer(1, 70);
    const int64_t columns = random.Integer(1, 140);
    const auto a = Bytes(random, rows * depth);
    const auto b = Bytes(random, depth * columns);
    const auto zero_points = Bytes(random, 140);
    const std::vector<float> scales = random.Floats(140);
    std::vector<int32_t> addend(rows * columns);
    for (int32_t& x : addend) x = random.Integer(-1000, 1000);
    const auto some_matrix = [&](const uint8_t* data, int64_t height, int64_t width) {
      return random.Integer(0, 1) ? ByteMatrix{data, height, width, width, 1}
                                  : ByteMatrix{data, height, width, 1, height};
    };
    const auto some_quantization = [&] {
      return Quantization{random.Integer(0, 1) ? DType::kInt8 : DType::kUint8, scales.data(),
                          random.Integer(0, 1), zero_points.data(), random.Integer(0, 1)};
    };
    const ByteMatrix right = some_matrix(b.data(), depth, columns);
    const float out_scale = 100;
    const IntegerGemmProblem p = {.a = some_matrix(a.data(), rows, depth),
                                  .a_rows = some_quantization(),
                                  .b_columns = some_quantization(),
                                  .addend = addend.data(),
                                  .addend_row_step = columns,
                                  .addend_column_step = random.Integer(0, 1),
                                  .bias = scales.data(),
                                  .out_rows = {DType::kUint8, &out_scale, 0, zero_points.data()}};
    const auto integers = Multiply<int32_t>(p, right, pool);
    const auto floats = Multiply<float>(p, right, pool);
    const auto bytes = Multiply<uint8_t>(p, right, pool);
    for (int64_t i = 0; i < rows * columns; ++i) {
      const int64_t r = i / columns;
      const int64_t c = i % columns;
      int32_t sum = addend[r * columns + c * p.addend_column_step];
      for (int64_t k = 0; k < depth; ++k) {
        sum += (p.a_rows.Integer(a[r * p.a.row_stride + k * p.a.column_stride]) -
                p.a_rows.ZeroPoint(r)) *
               (p.b_columns.Integer(b[k * right.row_stride + c * right.column_stride]) -
                p.b_columns.ZeroPoint(c));
      }
      const float scale = p.a_rows.Scale(r) * p.b_columns.Scale(c);
      ASSERT_EQ(integers[i], sum) << "trial " << trial;
      ASSERT_EQ(floats[i], sum * scale + scales[c]);
      const float quotient = sum * (scale / out_scale) + scales[c] / out_scale;
      ASSERT_EQ(bytes[i], std::clamp<float>(std::rint(quotient) + zero_points[0], 0, 255));
    }
  }
}

TEST_P(IntegerTest, PatchesArePaddedWithTheZeroPoint) {
  for (int trial = 0; trial < 30; ++trial) {
    const ImageWindow w = RandomWindow(random, random.Integer(1, 70));
    const int64_t depth = w.y.taps * w.x.taps * w.channels;
    const auto images = Bytes(random, InputSize(w));
    const auto weights = Bytes(random, depth * 3);
    const auto zero_point = Bytes(random, 1);
    std::vector<uint8_t> patches(Pixels(w) * depth, zero_point[0]);
    for (int64_t pixel = 0; pixel < Pixels(w); ++pixel) {
      ForEachTap(w, pixel, [&](int64_t source, int64_t tap) {
        std::copy_n(&images[source * w.channels], w.channels,
                    &patches[pixel * depth + tap * w.channels]);
      });
    }
    const auto product = [&](const uint8_t* a, const ImageWindow* window) {
      const Quantization q = {.dtype = trial % 2 ? DType::kInt8 : DType::kUint8,
                              .zero_points = zero_point.data()};
      return Multiply<int32_t>({.a = {a, Pixels(w), depth, depth}, .window = window, .a_rows = q},
                               {weights.data(), depth, 3, 3}, pool);
    };
    ASSERT_EQ(product(images.data(), &w), product(patches.data(), nullptr));
  }
}

TEST_P(IntegerTest, AResidualIsAddedToTheQuantisedProductAndThenClamped) {
  constexpr int64_t kColumns = 70;
  const auto a = Bytes(random, 9);
  const auto b = Bytes(random, kColumns);
  const auto residual = Bytes(random, 9 * kColumns);
  const float scales[] = {64, 16, 128};
  const uint8_t zero_point = 200;
  const auto of = [&](int i) { return Quantization{DType::kUint8, scales + i, 0, &zero_point}; };
  const auto quantize = [&](float x, int i) {
    return std::clamp<float>(std::rint(x / scales[i]) + zero_point, 0, 255);
  };
  const auto out = Multiply<uint8_t>({.a = {a.data(), 9, 1, 1},
                                      .b_columns = {DType::kInt8},
                                      .byte_residual = {residual.data(), of(1), of(0)},
                                      .activation = {.alpha = -9000},
                                      .out_rows = of(2)},
                                     {b.data(), 1, kColumns, kColumns}, pool);
  for (int64_t i = 0; i < std::ssize(out); ++i) {
    const float product = quantize(a[i / kColumns] * static_cast<int8_t>(b[i % kColumns]), 0);
    const float sum = (product - zero_point) * scales[0] + (residual[i] - zero_point) * scales[1];
    ASSERT_EQ(out[i], quantize(std::max(sum, -9000.F), 2));
  }
}

TEST_P(IntegerTest, PoolingFindsTheLargestByte) {
  for (int trial = 0; trial < 20; ++trial) {
    const ImageWindow w = RandomWindow(random, random.Integer(1, 70));
    const Quantization q = {trial % 2 ? DType::kInt8 : DType::kUint8};
    const auto in = Bytes(random, InputSize(w));
    std::vector<uint8_t> out(Pixels(w) * w.channels);
    MaxPoolBytes(w, q.is_signed(), in.data(), out.data(), pool);
    for (int64_t i = 0; i < std::ssize(out); ++i) {
      int32_t largest = LimitsOf(q.dtype).lowest;
      ForEachTap(w, i / w.channels, [&](int64_t source, int64_t /*tap*/) {
        largest = std::max(largest, q.Integer(in[source * w.channels + i % w.channels]));
      });
      ASSERT_EQ(q.Integer(out[i]), largest);
    }
  }
}

TEST_P(IntegerTest, TheLargestProductsDoNotSaturate) {
  const std::vector<uint8_t> a(1000, 255);
  const std::vector<uint8_t> b(3000, 128);
  EXPECT_THAT(Multiply<int32_t>({.a = {a.data(), 1, 1000, 1000}, .b_columns = {DType::kInt8}},
                                {b.data(), 1000, 3, 3}, pool),
              Each(255 * -128 * 1000));
}

TEST_P(IntegerTest, QuantizingRoundsToEvenAndSaturates) {
  const std::vector<float> in = {1, 3, 5, -1, -3, 1e30F, -kInf, kNan, 12};
  const float scale = 2;
  const uint8_t zero_point = 1;
  std::vector<int8_t> out(in.size());
  auto* bytes = reinterpret_cast<uint8_t*>(out.data());
  Quantize(in.data(), {DType::kInt8, &scale, 0, &zero_point}, bytes, in.size());
  EXPECT_THAT(out, ElementsAre(1, 3, 3, 1, -1, 127, -128, -128, 7));
  Quantize(in.data(), {DType::kUint2, &scale}, bytes, in.size());
  EXPECT_THAT(out, ElementsAre(0, 2, 2, 0, 0, 3, 0, 0, 3));
}

TEST_P(IntegerTest, QuantizingUndoesDequantizing) {
  for (const DType dtype : {DType::kInt8, DType::kUint8}) {
    for (int64_t count = 1; count < 40; ++count) {
      const auto in = Bytes(random, count);
      const auto zero_points = Bytes(random, count);
      const std::vector<float> scales = random.Floats(count);
      const Quantization q = {dtype, scales.data(), 1, zero_points.data(), 1};
      std::vector<float> floats(count);
      Dequantize(in.data(), q, floats.data(), count);
      for (int64_t i = 0; i < count; ++i) {
        ASSERT_EQ(floats[i], (q.Integer(in[i]) - q.ZeroPoint(i)) * scales[i]);
      }
      std::vector<uint8_t> again(count);
      Quantize(floats.data(), q, again.data(), count);
      ASSERT_EQ(again, in);
    }
  }
}

TEST_P(IntegerTest, ExtremesIncludeZeroAndNotNan) {
  std::vector<float> in(37, 2);
  in[3] = kNan;
  in[36] = 5;
  const Extremes found = FindExtremes(in.data(), in.size());
  EXPECT_EQ(found.least, 0);
  EXPECT_EQ(found.greatest, 5);
}

TEST_P(IntegerTest, PackedBlocksMatchTheirNumbersOneByOne) {
  for (const int bits : {2, 4, 8}) {
    const auto data = Bytes(random, 5 * 32 * bits / 8);
    const auto zero_points = Bytes(random, 5);
    const std::vector<float> scales = random.Floats(5);
    std::vector<float> out(5 * 32);
    DequantizeBlocks({data.data(), bits, 32, 5, scales.data(), zero_points.data()}, out.data());
    for (int64_t i = 0; i < std::ssize(out); ++i) {
      const int32_t zero_point = PackedNumber(zero_points.data(), bits, i / 32);
      ASSERT_EQ(out[i], (PackedNumber(data.data(), bits, i) - zero_point) * scales[i / 32]);
    }
  }
  const uint8_t byte = 0x4E;
  EXPECT_EQ(PackedNumber(&byte, 4, 0), 14);
  EXPECT_EQ(PackedNumber(&byte, 2, 3), 1);
}

}  // namespace
}  // namespace sluice::kernels
