// The passes that make one node of several.
#include "absl/strings/substitute.h"
#include "graph_engine/passes/testing.h"

namespace sluice {
namespace {

using absl::Substitute;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kGelu = R"(graph(x: float32[n,4]) {
  root = float32[] {$0}
  one = float32[] {1}
  half = float32[] {0.5}
  a = Div(x, root)
  b = Erf(a)
  gate = Add(b, one)
  $1
  return y })";

TEST(FuseActivationsTest, FindsGeluWithItsFactorsInAnyOrder) {
  for (const char* product :
       {"c = Mul(x, gate) y = Mul(c, half)", "c = Mul(half, x) y = Mul(gate, c)",
        "c = Mul(gate, half) y = Mul(x, c)"}) {
    EXPECT_EQ(After({FuseActivations}, Substitute(kGelu, "1.4142135", product)), "Gelu");
  }
}

TEST(FuseActivationsTest, DeclinesAnotherConstant) {
  EXPECT_EQ(
      After({FuseActivations}, Substitute(kGelu, "1.414", "c = Mul(x, gate) y = Mul(c, half)")),
      "Div Erf Add Mul Mul");
}

TEST(FuseActivationsTest, FindsTheTanhGeluAndSilu) {
  EXPECT_EQ(After({FuseActivations}, R"(graph(x: float32[n]) {
    three = float32[] {3}
    small = float32[] {0.044715}
    root = float32[] {0.7978846}
    one = float32[] {1}
    half = float32[] {0.5}
    a = Pow(x, three)
    b = Mul(a, small)
    c = Add(x, b)
    d = Mul(c, root)
    e = Tanh(d)
    f = Add(e, one)
    g = Mul(x, half)
    h = Mul(g, f)
    s = Sigmoid(h)
    y = Mul(h, s)
    return y })"),
            "Gelu sluice.Silu");
}

constexpr std::string_view kLayerNorm = R"(graph(x: float32[6,6]) {
  axes = int64[1] {$0}
  two = float32[] {2}
  epsilon = float32[] {0.01}
  scale = float32[6] {...}
  bias = float32[$1] {...}
  mean = ReduceMean(x, axes)
  d = Sub(x, mean)
  square = Pow(d, two)
  variance = ReduceMean(square, axes)
  sum = Add(variance, epsilon)
  deviation = Sqrt(sum)
  unit = Div(d, deviation)
  scaled = Mul(unit, scale)
  y = Add(scaled, bias)
  return y })";

TEST(FuseLayerNormTest, TakesInTheScaleAndABiasAlongTheRow) {
  EXPECT_EQ(After({FuseLayerNorm}, Substitute(kLayerNorm, -1, "6")), "LayerNormalization");
  EXPECT_EQ(After({FuseLayerNorm}, Substitute(kLayerNorm, 1, "6,1")), "LayerNormalization Add");
}

TEST(FuseLayerNormTest, FindsTheRootMeanSquareInEachSpelling) {
  for (const char* unit : {"unit = Div(x, root)", "r = Reciprocal(root) unit = Mul(r, x)",
                           "r = Div(one, root) unit = Mul(x, r)"}) {
    EXPECT_EQ(After({FuseLayerNorm}, Substitute(R"(graph(x: float32[n,6]) {
      axes = int64[1] {-1}
      one = float32[] {1}
      scale = float32[6] {...}
      square = Mul(x, x)
      mean = ReduceMean(square, axes)
      sum = Add(mean, one)
      root = Sqrt(sum)
      $0
      y = Mul(scale, unit)
      return y })",
                                                unit)),
              "RMSNormalization");
  }
}

TEST(FuseLayerNormTest, DeclinesAnotherAxis) {
  EXPECT_THAT(After({FuseLayerNorm}, Substitute(kLayerNorm, 0, "6")), Not(HasSubstr("LayerNorm")));
}

// $0 is the keys' number of heads, $1 the axis of the softmax and $2 more outputs.
constexpr std::string_view kAttention = R"(
graph(q: float32[n,s,2,4], k: float32[n,s,$0,4], v: float32[n,s,2,3], mask: float32[n,1,1,s]) {
  root = float32[] {2}
  queries = Transpose(q) {perm=[0,2,1,3]}
  keys = Transpose(k) {perm=[0,2,3,1]}
  values = Transpose(v) {perm=[0,2,1,3]}
  a = MatMul(queries, keys)
  b = Div(a, root)
  c = Add(b, mask)
  p = Softmax(c) {axis=$1}
  d = MatMul(p, values)
  y = Transpose(d) {perm=[0,2,1,3]}
  return y $2 })";

TEST(FuseAttentionTest, LeavesNoTranspose) {
  EXPECT_EQ(AfterAll(Substitute(kAttention, 2, -1, "")), "sluice.Attention");
}

TEST(FuseAttentionTest, DeclinesSharedKeysAnotherAxisAndWeightsInUse) {
  for (const std::string& text :
       {Substitute(kAttention, 1, -1, ""), Substitute(kAttention, 2, 2, ""),
        Substitute(kAttention, 2, -1, ", p")}) {
    EXPECT_THAT(AfterAll(text), HasSubstr("MatMul Div Add Softmax MatMul"));
  }
}

TEST(FuseAttentionTest, KeepsPyTorchsZerosForAFullyMaskedRow) {
  EXPECT_EQ(After({FuseAttention}, R"(graph(q: float32[n,1,2,2]) {
    mask = float32[2,2] {0, 0, -inf, -inf}
    zero = float32[] {0}
    a = MatMul(q, q)
    b = Add(a, mask)
    p = Softmax(b)
    bad = IsNaN(p)
    safe = Where(bad, zero, p)
    y = MatMul(safe, q)
    return y })"),
            "Transpose Transpose Transpose sluice.Attention Transpose");
}

TEST(ReadHeadsInPlaceTest, ReadsACacheOfSharedHeadsWithoutACopy) {
  EXPECT_EQ(AfterAll(R"(graph(q: float32[n,4,1,3], k: float32[n,2,s,3]) {
    axis = int64[1] {2}
    copies = int64[5] {1, 1, 2, 1, 1}
    heads = int64[4] {0, 4, -1, 3}
    a = Unsqueeze(k, axis)
    b = Expand(a, copies)
    values = Reshape(b, heads)
    keys = Transpose(values) {perm=[0,1,3,2]}
    scores = MatMul(q, keys)
    p = Softmax(scores)
    c = MatMul(p, values)
    y = Transpose(c) {perm=[0,2,1,3]}
    return y })"),
            "sluice.Attention");
}

TEST(FuseEpiloguesTest, ReachesAGemmBetweenReshapes) {
  EXPECT_EQ(AfterAll(R"(graph(x: float32[n,3,4]) {
    w = float32[4,4] {...}
    flat = int64[2] {-1, 4}
    tall = int64[3] {-1, 3, 4}
    a = Reshape(x, flat)
    b = Gemm(a, w)
    c = Reshape(b, tall)
    y = Add(c, x)
    return y })"),
            "sluice.Linear");
}

std::string AfterProduct(std::string_view rest) {
  return After({UseLinear, FuseEpilogues}, Substitute(R"(graph(x: float32[n,4], row: float32[4]) {
    w = float32[4,4] {...}
    c = float32[4] {...}
    p = MatMul(x, w)
    $0 })",
                                                      rest));
}

TEST(FuseEpiloguesTest, TakesInBiasScaleResidualAndActivation) {
  EXPECT_EQ(AfterProduct("a = Add(c, p) b = Mul(a, c) d = Add(x, b) y = Gelu(d) return y"),
            "sluice.Linear");
}

TEST(FuseEpiloguesTest, KeepsTheOrderOfOperations) {
  EXPECT_EQ(AfterProduct("a = Relu(p) y = Add(a, x) return y"), "sluice.Linear Add");
  EXPECT_EQ(AfterProduct("a = Add(p, x) y = Mul(a, c) return y"), "sluice.Linear Mul");
}

TEST(FuseEpiloguesTest, DeclinesABroadcastResidualAndAProductInUse) {
  EXPECT_EQ(AfterProduct("y = Add(p, row) return y"), "sluice.Linear Add");
  EXPECT_EQ(AfterProduct("y = Relu(p) return y, p"), "sluice.Linear Relu");
}

}  // namespace
}  // namespace sluice
