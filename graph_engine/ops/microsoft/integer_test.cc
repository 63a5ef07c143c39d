#include <string>

#include "absl/strings/str_replace.h"
#include "graph_engine/ops/microsoft/testing.h"

namespace sluice {
namespace {

using absl::StrCat;

// From the floats NAME_r: the integers NAME, their parameters NAME_s and NAME_z, and their numbers
// NAME_f.
std::string Quantized(std::string_view name, std::string_view scale, std::string_view zero_point) {
  return absl::StrReplaceAll(
      StrCat("$_s = ", scale, " $_z = ", zero_point, " $ = ms.QuantizeLinear($_r, $_s, $_z) ",
             "$_f = ms.DequantizeLinear($, $_s, $_z) "),
      {{"$", name}});
}

TEST(IntegerProductsTest, MatchTheProductOfTheirNumbers) {
  const std::string setup =
      StrCat(Quantized("a", "float32[] {0.01}", "uint8[] {120}"), "b_r = float32[9,3] {...} ",
             Quantized("b", "float32[3] {0.01, 0.02, 0.03}", "int8[3] {1, -2, 3}"),
             "c = float32[3] {...} p = MatMul(a_f, b_f)");
  const std::string_view inputs = "a_r: float32[5,9]";
  ExpectSame(inputs, setup, "y = ms.MatMulIntegerToFloat(a, b, a_s, b_s, a_z, b_z, c)",
             "y = Add(p, c)");
  ExpectSame(inputs, setup, "y = ms.DynamicQuantizeMatMul(a_r, b, b_s, b_z, c)",
             "q, s, z = DynamicQuantizeLinear(a_r) f = DequantizeLinear(q, s, z) "
             "y = Gemm(f, b_f, c)");
  ExpectSame(inputs, setup,
             "at = Transpose(a) bt = Transpose(b) i = int32[3] {1000, 0, -500} "
             "y = ms.QGemm(at, a_s, a_z, bt, b_s, b_z, i) {transA=1, transB=1, alpha=2.0}",
             "d = float32[3] {0.2, 0, -0.3} y = Sum(p, p, d)");
  ExpectSame(inputs, setup, "y = ms.QGemm(a, a_s, a_z, b, b_s, b_z, _, a_s, a_z)",
             "y = QLinearMatMul(a, a_s, a_z, b, b_s, b_z, a_s, a_z)");
}

TEST(QEmbeddingTest, IsThatOfItsNumbers) {
  std::string setup =
      "w_r = float32[2,9] {...} p_r = float32[3,9] {...} g_r = float32[9] {...} "
      "b_r = float32[9] {...} ";
  int step = 0;
  for (const char* name : {"w", "p", "g", "b"}) {
    ++step;
    setup += Quantized(name, StrCat("float32[] {0.0", step, "}"), StrCat("int8[] {", step, "}"));
  }
  ExpectSame("ids: int32[n,3]", setup,
             "y = ms.QEmbedLayerNormalization(ids, _, w, p, _, g, b, _, w_s, p_s, _, g_s, b_s, "
             "w_z, p_z, _, g_z, b_z)",
             "y = ms.EmbedLayerNormalization(ids, _, w_f, p_f, _, g_f, b_f)");
}

// 70 rows of 3 blocks of 16 numbers: `packed` two to a byte, `q` apart, and scales `s`.
constexpr std::string_view kBlocks = R"(
  r = float32[70,48] {...} s = float32[70,3] {...} step = float32[] {0.1} eight = uint4[] {8}
  q = QuantizeLinear(r, step, eight) wide = Cast(q) {to=1} pairs = int64[4] {70, 3, 8, 2}
  halves = Reshape(wide, pairs) places = float32[2] {1, 16} sums = MatMul(halves, places)
  packed = Cast(sums) {to=2} )";

TEST(MatMulNBitsTest, MatchesTheProductOfItsNumbers) {
  const std::string attributes = " {K=40, N=70, block_size=16}";
  const auto plain = [](std::string_view zero_points) {
    return StrCat("rows = int64[2] {70, 3} row = uint4[3] ", zero_points, " z = Expand(row, rows) ",
                  "f = DequantizeLinear(q, s, z) {block_size=16} cut = int64[2] {40, 8} ",
                  "w, rest = Split(f, cut) {axis=1} y = Gemm(a, w, b) {transB=1}");
  };
  const std::string_view inputs = "a: float32[n,40], b: float32[70]";
  ExpectSame(inputs, kBlocks, "y = ms.MatMulNBits(a, packed, s, _, _, b)" + attributes,
             plain("{8, 8, 8}"));
  for (const char* row : {"uint8[2] {33, 3} rows = int64[2] {70, 2}",
                          "float32[3] {1, 2, 3} rows = int64[2] {70, 3}"}) {
    ExpectSame(inputs, kBlocks,
               StrCat("row = ", row, " z = Expand(row, rows) ",
                      "y = ms.MatMulNBits(a, packed, s, z, _, b)", attributes),
               plain("{1, 2, 3}"));
  }
}

TEST(MatMulNBitsTest, TakesTwoBitsAndAListOfBlocks) {
  ExpectSame("", "a = float32[2] {1, 100} w = uint8[1,1,4] {7, 0, 0, 0} s = float32[1] {2}",
             "g = int32[2] {0, 0} y = ms.MatMulNBits(a, w, s, _, g) "
             "{K=2, N=1, bits=2, block_size=16}",
             "y = float32[1] {-198}");
}

TEST(GatherBlockQuantizedTest, MatchesGatherOfItsNumbers) {
  const std::string setup =
      StrCat(kBlocks, "i = int64[2,2] {0, -1, 5, 5} rows = int64[2] {70, 3} ",
             "z = Expand(eight, rows) ", "f = DequantizeLinear(q, s, z) {block_size=16}");
  ExpectSame("", setup,
             "flat = Flatten(packed) y = ms.GatherBlockQuantized(flat, i, s) {block_size=16}",
             "y = Gather(f, i)");
  ExpectSame("", setup, "y = ms.GatherBlockQuantized(q, i, s, z) {block_size=16, gather_axis=1}",
             "y = Gather(f, i) {axis=1}");
  ExpectSame("", "w = uint8[1,1] {33} s = float32[1,1] {2} i = int32[3] {1, -1, -2}",
             "y = ms.GatherBlockQuantized(w, i, s)", "y = float32[3,2] {0, 0, -14, -12, 0, 0}");
}

TEST(QLinearTest, EachMatchesItsFloatOperator) {
  const std::string_view cases[][2] = {
      {"QLinearSigmoid($A, $Y)", "Sigmoid(a_f)"},
      {"QLinearLeakyRelu($A, $Y) {alpha=0.3}", "LeakyRelu(a_f) {alpha=0.3}"},
      {"QLinearAdd($A, $B, $Y)", "Add(a_f, b_f)"},
      {"QLinearMul($B, $A, $Y)", "Mul(b_f, a_f)"},
      {"QLinearWhere(c, $A, $B, $Y)", "Where(c, a_f, b_f)"},
      {"QLinearConcat($Y, $A, $B) {axis=2}", "Concat(a_f, b_f) {axis=2}"},
      {"QLinearSoftmax($A, $Y) {opset=13, axis=1}", "Softmax(a_f) {axis=1}"},
      {"QLinearGlobalAveragePool($A, $Y)", "GlobalAveragePool(a_f)"},
      {"QLinearAveragePool($A, $Y) {kernel_shape=[3], pads=[1,1], count_include_pad=1}",
       "AveragePool(a_f) {kernel_shape=[3], pads=[1,1], count_include_pad=1}"},
  };
  const std::string setup = StrCat(Quantized("a", "float32[] {0.015625}", "int8[] {5}"),
                                   Quantized("b", "float32[] {0.011}", "int8[] {-9}"),
                                   "s = float32[] {0.0078125} z = int8[] {-3}");
  for (const auto& [fused, plain] : cases) {
    const std::string node =
        absl::StrReplaceAll(fused, {{"$A", "a, a_s, a_z"}, {"$B", "b, b_s, b_z"}, {"$Y", "s, z"}});
    ExpectSame("a_r: float32[2,3,601], b_r: float32[2,3,1], c: bool[601]", setup, "y = ms." + node,
               StrCat("f = ", plain, " y = QuantizeLinear(f, s, z)"));
  }
}

TEST(QLinearTest, PoolsTakeChannelsLast) {
  const std::string_view setup = "x = uint8[1,2,2] {1, 10, 3, 30} s = float32[] {1}";
  for (const char* pool :
       {"y = ms.QLinearGlobalAveragePool(x, s, _, s) {channels_last=1}",
        "y = ms.QLinearAveragePool(x, s, _, s) {channels_last=1, kernel_shape=[2]}"}) {
    ExpectSame("", setup, pool, "y = uint8[1,1,2] {2, 20}");
  }
}

TEST(QLinearTest, PaddingCountsToTheEndOfARoundedUpWindow) {
  ExpectSame("", "x = uint8[1,1,3] {2, 4, 8} s = float32[] {1}",
             "y = ms.QLinearAveragePool(x, s, _, s) "
             "{kernel_shape=[2], strides=[2], ceil_mode=1, count_include_pad=1}",
             "y = uint8[1,1,2] {3, 4}");
}

TEST(IntegerInferenceTest, BadOrUnsupportedOperandsAreRefused) {
  const char* const cases[][2] = {
      {"y = ms.MatMulNBits(a, w, l) {K=16, N=2, block_size=24}", "a power of 2"},
      {"y = ms.MatMulNBits(a, w, l) {K=16, N=2, block_size=16, bits=3}", "2, 4 or 8"},
      {"y = ms.MatMulNBits(a, w, l) {K=16, N=3, block_size=16}", "B: expected shape [3,1,8]"},
      {"y = ms.MatMulNBits(a, w, s) {K=16, N=2, block_size=16}", "scales: expected shape [2,1]"},
      {"y = ms.MatMulNBits(a, w, l, m) {K=16, N=2, block_size=16}", "zero_points"},
      {"g = Cast(a) {to=6} one = int32[] {1} h = Add(g, one) "
       "y = ms.MatMulNBits(a, w, l, _, h) {K=16, N=2, block_size=16}",
       "g_idx: expected 0 to 0, found 1"},
      {"i = int64[] {0} y = ms.GatherBlockQuantized(m, i, l)", "scales: expected shape [2,1]"},
      {"y = ms.MatMulIntegerToFloat(m, m, l, s)", "a list for a_scale"},
      {"y = ms.QGemm(m, s, z, m, s, z, _, s)", "both y_scale and y_zero_point"},
      {"y = ms.QLinearAdd(m, s, z, m, s, z)", "input 6 is missing"},
      {"y = ms.QLinearSigmoid(m, l, z, s)", "expected one element"},
      {"y = ms.QLinearConcat(s, z, m, s) {axis=0}", "expected 3n+2 inputs"},
      {"y = ms.QLinearConcat(s, z, m, z, z) {axis=0}", "expected uint8, float32 and uint8"},
  };
  for (const auto& [body, message] : cases) {
    ExpectRefused(
        "a: float32[16], w: uint8[2,1,8], m: uint8[2,2], l: float32[2], s: float32[], z: uint8[]",
        body, message);
  }
}

}  // namespace
}  // namespace sluice
