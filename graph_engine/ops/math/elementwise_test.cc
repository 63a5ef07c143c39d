#include <cmath>
#include <numbers>
#include <utility>

#include "graph_engine/ops/inference.h"
#include "graph_engine/ops/math/activation.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::HasSubstr;

TEST(ModTest, TakesItsSignFromTheDivisorUnlessTruncating) {
  const std::string operands = "a = int32[4] {-7, 7, -6, -2147483648} b = int32[4] {3, -3, 3, -1}";
  EXPECT_EQ(Print(operands + " y = Mod(a, b)"), "int32[4] {2, -2, 0, 0}");
  EXPECT_EQ(Print(operands + " y = Mod(a, b) {fmod=1}"), "int32[4] {-1, 1, 0, 0}");
  EXPECT_EQ(Print("a = float32[2] {-1.5, 1.5} b = float32[2] {2, -2} y = Mod(a, b)"),
            "float32[2] {0.5, -0.5}");
  EXPECT_THAT(Compute("a = int64[2] {1, 0} y = Mod(a, a)"), IsError("divided by zero"));
}

TEST(BitShiftTest, ACountOutsideTheWidthShiftsOutEveryBit) {
  const std::string operands = "a = int8[4] {-8, -8, 65, 65} b = int8[4] {1, 8, 1, -1}";
  EXPECT_EQ(Print(operands + R"( y = BitShift(a, b) {direction="RIGHT"})"),
            "int8[4] {-4, -1, 32, 0}");
  EXPECT_EQ(Print(operands + R"( y = BitShift(a, b) {direction="LEFT"})"),
            "int8[4] {-16, 0, -126, 0}");
  EXPECT_THAT(Print(operands + " y = BitShift(a, b)"), HasSubstr("'direction' is missing"));
}

TEST(ElementwiseTest, TakesOtherTypesThanFloat32) {
  EXPECT_EQ(Print("x = int64[2] {-3, 9007199254740993} y = Relu(x)"),
            "int64[2] {0, 9007199254740993}");
  EXPECT_EQ(Print("x = int8[3] {-128, 0, 5} y = Sign(x)"), "int8[3] {-1, 0, 1}");
  EXPECT_EQ(Print("x = int8[2] {-128, 5} y = Neg(x)"), "int8[2] {-128, -5}");
  EXPECT_EQ(Print("x = int32[3] {-5, 1, 5} y = Shrink(x) {bias=2.0, lambd=1.5}"),
            "int32[3] {-3, 0, 3}");
  const std::string small = "x = float8_e5m2[3] {1, nan, 2} n = IsNaN(x) i = IsInf(x)";
  EXPECT_EQ(Print(small + " b = Xor(n, i) y = Cast(b) {to=6}"), "int32[3] {0, 1, 0}");
}

TEST(ElementwiseTest, ACastShowsOnlyTheStartOfALongText) {
  EXPECT_THAT(
      Print(absl::StrCat("x = string[1] {\"", std::string(999, 'a'), "\"} y = Cast(x) {to=1}")),
      testing::EndsWith(absl::StrCat("found '", std::string(80, 'a'), "'")));
}

TEST(ElementwiseTest, MeanBroadcastsAllItsInputs) {
  EXPECT_EQ(Print("a = float64[] {3} b = float64[2] {0, 3} c = float64[2,1] {0, 6}"
                  "y = Mean(a, b, c)"),
            "float64[2,2] {1, 2, 3, 4}");
}

TEST(ElementwiseTest, SoftplusAndMishDoNotOverflow) {
  EXPECT_EQ(Print("x = float32[2] {1000, -1000} y = Softplus(x)"), "float32[2] {1000, 0}");
  EXPECT_EQ(Print("x = float32[] {1000} y = Mish(x)"), "float32[] {1000}");
}

TEST(ActivationTest, Float64KeepsAllItsDigits) {
  const double x = -0.3;
  const std::pair<std::string_view, double> cases[] = {
      {"Relu(x)", 0},
      {"Exp(x)", std::exp(x)},
      {"Erf(x)", std::erf(x)},
      {"Tanh(x)", std::tanh(x)},
      {"Sigmoid(x)", (1 + std::tanh(x / 2)) / 2},
      {"Gelu(x)", x * (1 + std::erf(x / std::numbers::sqrt2)) / 2},
      {"LeakyRelu(x) {alpha=0.25}", -0.075},
      {"HardSigmoid(x) {alpha=0.25}", 0.425},
      {"HardSwish(x)", -0.135},
      {"Elu(x) {alpha=2.0}", 2 * (std::exp(x) - 1)},
  };
  for (const auto& [call, expected] : cases) {
    ASSERT_OK_AND_ASSIGN(const Tensor y, Compute(absl::StrCat("x = float64[] {-0.3} y = ", call)));
    EXPECT_NEAR(y.At<double>(0), expected, 1e-15) << call;
  }
}

TEST(ActivationTest, OnlyFloat32CanBeFused) {
  for (const std::string_view type : {"float32", "float64", "int32"}) {
    Graph graph = TestGraph(GraphText(absl::StrCat("x: ", type, "[2]"), "y = Relu(x)"));
    ASSERT_OK(InferTypes(graph));
    EXPECT_EQ(AsActivation(graph.nodes().front()).has_value(), type == "float32") << type;
  }
}

// The shape that `body` computes as k, from s = [n,m] and the constants one, two and six.
std::string ComputedShape(std::string_view body) {
  return Infer("x: float32[n,m]", absl::StrCat("one = int64[] {1} two = int64[] {2}"
                                               "six = int64[] {6} s = Shape(x) ",
                                               body, " y = ConstantOfShape(k)"));
}

TEST(ShapeArithmeticTest, FollowsRemaindersExtremesAndSigns) {
  EXPECT_EQ(ComputedShape("a = Mul(s, six) b = Add(a, one) c = Mod(a, two) k = Add(b, c)"),
            "float32[6*n+1,6*m+1]");
  EXPECT_EQ(ComputedShape("a = Add(s, two) k = Max(a, one, s)"), "float32[n+2,m+2]");
  EXPECT_EQ(ComputedShape("k = Min(s, six)"), "float32[min(n,6),min(m,6)]");
  EXPECT_EQ(ComputedShape("a = Neg(s) k = Sub(one, a)"), "float32[n+1,m+1]");
  EXPECT_EQ(ComputedShape("k = ReduceProd(s)"), "float32[m*n]");
  EXPECT_EQ(ComputedShape("c = bool[2] {1, 0} k = Where(c, s, two)"), "float32[n,2]");
  EXPECT_THAT(ComputedShape("a = Sub(s, six) k = Min(a, one)"), testing::Not(HasSubstr("min(")));
}

TEST(ShapeArithmeticTest, FollowsPyTorchsExpand) {
  EXPECT_EQ(ComputedShape(R"(
    rank = Shape(s)
    ones = ConstantOfShape(rank) {value=int64[1] {1}}
    minus = Neg(one)
    free = Expand(minus, rank)
    is_free = Equal(s, free)
    k = Where(is_free, ones, s))"),
            "float32[n,m]");
}

}  // namespace
}  // namespace sluice
