// The passes on quantised graphs. Scales are powers of two, so that the plain graph is exact too.
#include "absl/strings/substitute.h"
#include "graph_engine/passes/testing.h"

namespace sluice {
namespace {

using absl::Substitute;
using testing::HasSubstr;
using testing::Not;

// `c` is a convolution of the bytes `q`, which stand for `d`.
std::string AfterConv(std::string_view rest, std::string_view axis = "0") {
  return AfterAll(Substitute(R"(graph(x: float32[n,2,5,4]) {
    s = float32[] {0.015625}
    t = float32[] {0.03125}
    z = int8[] {-3}
    w = int8[2,2,3,1] {127, -128, 5, 40, -77, 1, 0, 9, -100, 64, 33, -2}
    ws = float32[2] {0.0078125, 0.00390625}
    b = float32[2] {0.5, -0.25}
    q = QuantizeLinear(x, s, z)
    d = DequantizeLinear(q, s, z)
    f = DequantizeLinear(w, ws) {axis=$1}
    c = Conv(d, f, b) {pads=[1,0,1,0]}
    $0 })",
                             rest, axis));
}

TEST(QuantizedPassesTest, AConvolutionTakesInWhatFollowsIt) {
  EXPECT_EQ(AfterConv("y = Sigmoid(c) return y"),
            "QuantizeLinear Transpose sluice.QuantizedConv Transpose");
  EXPECT_EQ(AfterConv("r = Relu(c) y = QuantizeLinear(r, t, z) return y"),
            "QuantizeLinear Transpose sluice.QuantizedConv Transpose");
  EXPECT_THAT(AfterConv("r = Abs(c) y = QuantizeLinear(r, t, z) return y"),
              HasSubstr("Abs QuantizeLinear"));
}

TEST(QuantizedPassesTest, TensorsStayBytesThroughAResidualAndAPool) {
  EXPECT_THAT(AfterConv(R"(
    cq = QuantizeLinear(c, t, z)
    cd = DequantizeLinear(cq, t, z)
    e = Conv(cd, f) {pads=[1,0,1,0]}
    eq = QuantizeLinear(e, s, z)
    ed = DequantizeLinear(eq, s, z)
    sum = Add(ed, cd)
    r = Relu(sum)
    rq = QuantizeLinear(r, t, z)
    rd = DequantizeLinear(rq, t, z)
    p = MaxPool(rd) {kernel_shape=[2,2]}
    y = QuantizeLinear(p, t, z)
    return y)"),
              "QuantizeLinear Transpose sluice.QuantizedConv sluice.QuantizedConv sluice.MaxPool "
              "Transpose");
}

TEST(QuantizedPassesTest, DeclinesScalesAlongTheInputChannels) {
  EXPECT_THAT(AfterConv("return c", "1"), Not(HasSubstr("QuantizedConv")));
}

TEST(QuantizedPassesTest, FindsADynamicallyQuantisedProduct) {
  EXPECT_EQ(AfterAll(R"(graph(x: float32[n,s,3], r: float32[n,s,2]) {
    w = uint8[3,2] {255, 0, 17, 128, 90, 3}
    wz = uint8[2] {120, 7}
    ws = float32[2] {0.01, 0.02}
    b = float32[2] {...}
    q, qs, qz = DynamicQuantizeLinear(x)
    sums = MatMulInteger(q, w, qz, wz)
    floats = Cast(sums) {to=1}
    scales = Mul(qs, ws)
    p = Mul(floats, scales)
    a = Add(b, p)
    y = Add(a, r)
    return y })"),
            "DynamicQuantizeLinear sluice.QuantizedLinear");
}

TEST(QuantizedPassesTest, FindsATransposedGemm) {
  EXPECT_EQ(AfterAll(R"(graph(x: float32[n,3]) {
    s = float32[] {0.0078125}
    z = uint8[] {128}
    w = int8[2,3] {127, -128, 5, 40, -77, 1}
    q = QuantizeLinear(x, s, z)
    d = DequantizeLinear(q, s, z)
    f = DequantizeLinear(w, s)
    y = Gemm(d, f) {transB=1}
    return y })"),
            "QuantizeLinear sluice.QuantizedLinear");
}

}  // namespace
}  // namespace sluice
