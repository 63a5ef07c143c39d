// What ONNX's own cases leave out.
#include <string>

#include "absl/strings/str_cat.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::HasSubstr;

// Defines `name` as random integers of ONNX's type `to`, and NAME_f as those less `zero_point`.
std::string Integers(std::string_view name, std::string_view shape, int to,
                     std::string_view zero_point) {
  return absl::StrCat(name, "_r = float32", shape, " {...} ", name, "_s = float32[] {0.008} ",  //
                      name, " = QuantizeLinear(", name, "_r, ", name, "_s) {output_dtype=", to,
                      "} ", name, "_c = Cast(", name, ") {to=1} ", name, "_z = Cast(", zero_point,
                      ") {to=1} ", name, "_f = Sub(", name, "_c, ", name, "_z) ");
}

void ExpectIdentical(const std::string& setup, std::string_view actual, std::string_view expected) {
  ASSERT_OK_AND_ASSIGN(const Tensor a, Compute(absl::StrCat(setup, actual)));
  ASSERT_OK_AND_ASSIGN(const Tensor b, Compute(absl::StrCat(setup, expected)));
  EXPECT_TRUE(Identical(a, b)) << setup << actual;
}

TEST(QuantizeTest, ParametersFollowTheirAxisAndBlocks) {
  const std::string x = "x = int8[2,3] {1, 2, 3, 4, 5, 6} ";
  EXPECT_EQ(Print(x + "s = float32[3] {1, 10, 100} y = DequantizeLinear(x, s) {axis=-1}"),
            Print("y = float32[2,3] {1, 20, 300, 4, 50, 600}"));
  EXPECT_EQ(Print(x + "s = float32[2] {1, 10} z = int8[2] {1, -1} "
                      "y = DequantizeLinear(x, s, z) {axis=0}"),
            Print("y = float32[2,3] {0, 1, 2, 50, 60, 70}"));
  EXPECT_EQ(Print(x + "s = float32[2,2] {1, 2, 3, 4} y = DequantizeLinear(x, s) {block_size=2}"),
            Print("y = float32[2,3] {1, 2, 6, 12, 15, 24}"));
  EXPECT_EQ(Print("x = int16[3,2] {1, 2, 3, 4, 5, 6} s = float32[2,2] {1, 2, 3, 4} "
                  "y = DequantizeLinear(x, s) {axis=0, block_size=2}"),
            Print("y = float32[3,2] {1, 4, 3, 8, 15, 24}"));
}

TEST(QuantizeTest, PrecisionDecidesTheQuotient) {
  const std::string x = "x = float32[1] {2049} s = float32[] {1} ";
  EXPECT_EQ(Print(x + "y = QuantizeLinear(x, s) {output_dtype=5}"), "int16[1] {2049}");
  EXPECT_EQ(Print(x + "y = QuantizeLinear(x, s) {output_dtype=5, precision=10}"),
            "int16[1] {2048}");
  EXPECT_EQ(Print(x + "h = Cast(s) {to=10} y = QuantizeLinear(x, h) {output_dtype=5}"),
            "int16[1] {2048}");
  EXPECT_EQ(Print("x = int32[2] {7, 1000} s = int32[] {2} y = QuantizeLinear(x, s)"),
            "uint8[2] {4, 255}");
}

TEST(QuantizeTest, EightBitFloatsSaturateUnlessToldNotTo) {
  const std::string x = "x = float32[1] {1000000} s = float32[] {1} q = QuantizeLinear(x, s) ";
  EXPECT_EQ(Print(x + "{output_dtype=19} y = DequantizeLinear(q, s)"),
            Print("y = float32[1] {57344}"));
  EXPECT_THAT(Print(x + "{output_dtype=19, saturate=0} y = DequantizeLinear(q, s)"),
              HasSubstr("inf"));
}

TEST(QuantizeTest, DynamicParametersOfNothingOrZerosAreHarmless) {
  EXPECT_EQ(Print("x = float32[2] {0, 0} q, y, z = DynamicQuantizeLinear(x)"),
            Print("y = float32[] {1}"));
  EXPECT_EQ(Print("x = float32[0] {} q, s, y = DynamicQuantizeLinear(x)"), "uint8[] {0}");
}

TEST(IntegerMatMulTest, MatchesTheProductOfFloats) {
  const std::string_view cases[][4] = {
      {"[2,7,33]", "uint8[] {9}", "[33,70]", "int8[] {-5}"},
      {"[2,1,2,5]", "uint8[2,1,2,1] {1, 2, 3, 4}", "[3,5,2]", "int8[3,1,2] {1, 2, 3, 4, 5, 6}"},
      {"[2,2,5]", "uint8[2,1,1] {1, 200}", "[5,3]", "int8[3] {1, -2, 3}"},
      {"[5]", "uint8[1] {3}", "[2,5,3]", "int8[] {0}"},
      {"[2,3,5]", "uint8[] {3}", "[5]", "int8[] {7}"},
      {"[2,0]", "uint8[] {3}", "[0,3]", "int8[] {7}"},
  };
  for (const auto& [a, a_zero, b, b_zero] : cases) {
    ExpectIdentical(absl::StrCat("za = ", a_zero, " zb = ", b_zero, " ", Integers("a", a, 2, "za"),
                                 Integers("b", b, 3, "zb")),
                    "y = MatMulInteger(a, b, za, zb)", "p = MatMul(a_f, b_f) y = Cast(p) {to=6}");
  }
}

TEST(IntegerMatMulTest, AListOfParametersGoesWithTheRowsOfA) {
  EXPECT_EQ(Print("a = int8[2,1] {4, 4} sa = float32[2] {1, 2} za = int8[2] {0, 1} "
                  "b = uint8[1,2] {3, 3} sb = float32[2] {1, 10} zb = uint8[] {0} "
                  "sy = float32[] {1} zy = int8[] {-1} "
                  "y = QLinearMatMul(a, sa, za, b, sb, zb, sy, zy)"),
            "int8[2,2] {11, 119, 17, 127}");
}

TEST(IntegerConvTest, MatchesTheConvolutionOfFloats) {
  const std::string_view cases[][3] = {
      {"[2,4,9,8]", "[6,2,3,3]", "{group=2, pads=[1,2,0,1], strides=[2,1], dilations=[1,2]}"},
      {"[1,3,40,37]", "[3,1,3,3]", "{group=3, auto_pad=\"SAME_LOWER\"}"},
      {"[1,2,11]", "[3,2,4]", "{strides=[3], pads=[7,6]}"},
      {"[1,2,3,4,5]", "[2,2,2,1,3]", "{pads=[3,0,1,0,1,1]}"},
  };
  for (const auto& [x, w, attributes] : cases) {
    ExpectIdentical(absl::StrCat("zx = uint8[] {100} zw = int8[] {-3} ", Integers("x", x, 2, "zx"),
                                 Integers("w", w, 3, "zw")),
                    absl::StrCat("y = ConvInteger(x, w, zx, zw) ", attributes),
                    absl::StrCat("p = Conv(x_f, w_f) ", attributes, " y = Cast(p) {to=6}"));
  }
}

TEST(IntegerConvTest, EachFilterHasItsOwnParametersAndBias) {
  EXPECT_EQ(Print("x = int8[1,2,2] {1, 2, 3, 4} s = float32[] {1} z = int8[] {0} "
                  "w = int8[2,1,1] {2, 2} sw = float32[2] {1, 10} zw = int8[2] {0, 1} "
                  "b = int32[2] {5, -1} y = QLinearConv(x, s, z, w, sw, zw, s, z, b) {group=2}"),
            "int8[1,2,2] {7, 9, 20, 30}");
}

TEST(QuantizedInferenceTest, FreeSizesPassThrough) {
  EXPECT_EQ(Infer("a: uint8[n,s,8], b: int8[8,2]", "y = MatMulInteger(a, b)"), "int32[n,s,2]");
  EXPECT_EQ(Infer("x: uint8[n,3,h,8], w: int8[4,3,3,3]", "y = ConvInteger(x, w)"),
            "int32[n,4,h-2,6]");
  EXPECT_EQ(Infer("x: int4[n,k], s: float16[k]", "y = DequantizeLinear(x, s)"), "float16[n,k]");
}

TEST(QuantizedInferenceTest, BadOperandsAreRefused) {
  const std::string_view cases[][3] = {
      {"x: float32[2,3], s: float32[2]", "y = QuantizeLinear(x, s)", "expected shape [3]"},
      {"x: float32[3], s: float32[3]", "y = QuantizeLinear(x, s)", "axis 1 is out of range"},
      {"x: float32[2,5], s: float32[2,2]", "y = QuantizeLinear(x, s) {block_size=2}", "[2,3]"},
      {"x: int8[2,3], s: float32[], z: int8[3]", "y = DequantizeLinear(x, s, z)", "one element"},
      {"x: int8[2,3], s: float32[3], z: int8[]", "y = DequantizeLinear(x, s, z)", "zero point"},
      {"x: float32[2], s: float32[]", "y = QuantizeLinear(x, s) {output_dtype=8}", "found string"},
      {"x: float32[2], s: float32[], z: int8[]", "y = QuantizeLinear(x, s, z) {output_dtype=2}",
       "expected uint8, found int8"},
      {"x: int8[2], s: float32[]", "y = DequantizeLinear(x, s) {output_dtype=7}", "found int64"},
      {"a: uint8[2,3], b: int8[4,5]", "y = MatMulInteger(a, b)", "cannot multiply"},
      {"a: uint8[2,3], b: int8[3,5], z: uint8[3]", "y = MatMulInteger(a, b, z)", "shape [2]"},
      {"a: uint8[2,3], b: int8[3,5], z: int8[3,1]", "y = MatMulInteger(a, b, _, z)", "shape [5]"},
      {"x: uint8[1,4,5], w: int8[2,3,1]", "y = ConvInteger(x, w)", "expected 3 channels, found 4"},
      {"x: uint8[1,4,5], w: int8[3,2,1]", "y = ConvInteger(x, w) {group=2}", "2 groups"},
  };
  for (const auto& [inputs, body, message] : cases) {
    EXPECT_THAT(Infer(inputs, body), HasSubstr(message)) << body;
  }
}

}  // namespace
}  // namespace sluice
