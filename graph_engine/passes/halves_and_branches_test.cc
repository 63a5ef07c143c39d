// The passes widen_halves and inline_branches, and what the others must leave alone.
#include "graph_engine/passes/testing.h"
#include "graph_engine/testing/operators.h"

namespace sluice {
namespace {

TEST(WidenHalvesTest, AChainIsCastOnlyAtItsEnds) {
  EXPECT_EQ(AfterAll(R"(graph(x: float16[n,4]) {
    w = float16[4,4] {...}
    b = float16[4] {...}
    p = MatMul(x, w)
    s = Add(p, b)
    t = Transpose(s)
    y = Softmax(t)
    return y })"),
            "Cast sluice.Linear Transpose Softmax Cast");
}

TEST(WidenHalvesTest, MovingNeedsNoCast) {
  EXPECT_EQ(AfterAll("graph(x: bfloat16[n,4]) { y = Transpose(x) return y }"), "Transpose");
}

TEST(WidenHalvesTest, ResultsAreRoundedOnceAndAModelsOwnCastIsKept) {
  const std::string_view sum = "a = float16[] {2048} b = float16[] {1} s = Add(a, b) ";
  EXPECT_EQ(Print(absl::StrCat(sum, "y = Add(s, b)")), "float16[] {2050}");
  EXPECT_EQ(Print(absl::StrCat(sum, "y = Cast(s) {to=1}")), "float32[] {2048}");
  EXPECT_EQ(Print(absl::StrCat(sum, "y = Less(b, s)")), "bool[] {1}");
}

constexpr std::string_view kBranches = R"({
    then_branch=graph(a: float32[...]) { k = float32[] {2} t = Mul(a, k) return t },
    else_branch=graph(a: float32[...]) { e = Neg(a) return e }})";

std::string BranchOnSize(std::string_view dims) {
  return absl::StrCat("graph(x: float32[", dims, R"(]) {
    five = int64[] {5}
    size = Size(x)
    c = Equal(size, five)
    y = If(c, x) )",
                      kBranches, " return y }");
}

TEST(InlineBranchesTest, AKnownConditionLeavesOneBranch) {
  EXPECT_EQ(AfterAll(BranchOnSize("5")), "Mul");
  EXPECT_EQ(AfterAll(BranchOnSize("4")), "Neg");
  EXPECT_EQ(AfterAll(BranchOnSize("n")), "Size Equal If");
}

TEST(PassesTest, OtherTypesThanFloat32AreNotFused) {
  EXPECT_EQ(AfterAll(R"(graph(x: float64[n,2]) {
    w = float64[2,2] {1, 2, 3, 4}
    p = MatMul(x, w)
    s = Sigmoid(p)
    y = Mul(p, s)
    return y })"),
            "MatMul Sigmoid Mul");
}

TEST(PassesTest, NodesThatDifferOnlyInALargeTensorAreNotMerged) {
  const auto encode = [](std::string_view result) {
    return absl::StrCat(
        result,
        R"( = "ai.onnx.ml::LabelEncoder"(x) {keys_int64s=[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16],
      values_tensor=float32[17] {...}})");
  };
  EXPECT_EQ(
      AfterAll(absl::StrCat("graph(x: int64[2]) {", encode("a"), encode("b"), "return a, b }")),
      "ai.onnx.ml::LabelEncoder ai.onnx.ml::LabelEncoder");
}

TEST(PassesTest, RandomNodesAreNeitherMergedNorFolded) {
  EXPECT_EQ(AfterAll(R"(graph(x: float32[2]) {
    a = RandomUniform() {shape=[2], seed=1.0}
    b = RandomUniform() {shape=[2], seed=1.0}
    y = Sum(x, a, b)
    return y })"),
            "RandomUniform RandomUniform Sum");
}

}  // namespace
}  // namespace sluice
