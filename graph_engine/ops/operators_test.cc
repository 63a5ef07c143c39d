// What ONNX's own cases, in //tests/conformance, leave out: symbolic sizes, bad input and the edges
// of integer arithmetic.
#include <limits>
#include <string>

#include "absl/strings/str_cat.h"
#include "graph_engine/ops/inference.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(InferenceTest, FreeSizesPassThroughOperators) {
  EXPECT_EQ(Infer("x: float32[n,s,8], w: float32[8,2]", "y = MatMul(x, w)"), "float32[n,s,2]");
  EXPECT_EQ(Infer("x: float32[n,s,8]", "y = Flatten(x) {axis=2}"), "float32[n*s,8]");
  EXPECT_EQ(Infer("x: float32[n,s,8]", "k = int64[3] {0, -1, 2} y = Reshape(x, k)"),
            "float32[n,4*s,2]");
  EXPECT_EQ(Infer("a: int64[n,p], b: int64[n,s]", "y = Concat(a, b) {axis=1}"), "int64[n,s+p]");
  EXPECT_EQ(Infer("x: float32[n,3,h,8], w: float32[4,3,3,3]", "y = Conv(x, w)"),
            "float32[n,4,h-2,6]");
}

TEST(InferenceTest, FollowsArithmeticOnShapes) {
  EXPECT_EQ(Infer("x: float32[n,s]", R"(
    zero = int64[] {0}
    one = int64[] {1}
    shape = Shape(x)
    length = Gather(shape, one)
    limit = Add(length, one)
    y = Range(zero, limit, one))"),
            "int64[s+1]");
}

TEST(InferenceTest, AnErrorNamesTheNodeAndWhatWasExpected) {
  const std::string_view cases[][3] = {
      {"a: float32[2], b: float32[3]", "y = Add(a, b)",
       "(Add): shapes [2] and [3] do not broadcast"},
      {"a: float32[2], b: int64[2]", "y = Add(a, b)", "expected float32 like the input before it"},
      {"a: float32[n,3]", "y = Add(a)", "expected at least 2 inputs, found 1"},
      {"a: float32[2,3]", "y = MatMul(a, a)", "the inner sizes are 3 and 2"},
      {"a: float32[2,3]", "y = Softmax(a) {axis=2}", "axis 2 is out of range for 2 dimensions"},
      {"a: float32[2,3]", "y = Softmax(a) {axis=1.0}", "attribute 'axis' has the wrong type"},
      {"a: float32[2,3]", "y = Concat(a, a)", "attribute 'axis' is missing"},
      {"a: float32[2,3]", "y = Transpose(a) {perm=[0,0]}", "perm: expected an order of the axes"},
      {"a: float32[2,3]", "k = int64[1] {4} y = Reshape(a, k)", "cannot reshape [2,3] to [4]"},
      {"x: float32[1,3,4,4], w: float32[2,2,1,1]", "y = Conv(x, w)",
       "expected 2 channels, found 3"},
      {"x: float32[1,1,2,2], w: float32[1,1,3,3]", "y = Conv(x, w)", "[3,3] does not fit"},
      {"x: float32[1,1,2]", "y = MaxPool(x) {kernel_shape=[1], strides=[0]}", "strides: expected"},
      {"", "k = int64[2] {4294967296, 4294967296} y = ConstantOfShape(k)",
       "[4294967296,4294967296]"},
  };
  for (const auto& [inputs, body, message] : cases) {
    EXPECT_THAT(Infer(inputs, body), testing::AllOf(HasSubstr("node 'y'"), HasSubstr(message)));
  }
}

TEST(InferenceTest, AnImpossibleSizeIsNotLeftForOthersToUse) {
  Graph graph = TestGraph(
      "graph() { s = int64[2] {-1, 9223372036854775807} y = ConstantOfShape(s) return y }");
  EXPECT_THAT(InferTypes(graph), IsError("negative dimension"));
  EXPECT_FALSE(graph.Find("y")->type.has_rank());
}

TEST(InferenceTest, ListsAllThatIsUnsupportedAtOnce) {
  Graph graph = TestGraph(R"(graph(x: float32[2], i: bool[2,2], c: bool[]) {
    a = Frobnicate(x)
    b = Frobnicate(a)
    d = MatMul(i, i)
    e = Relu(x) {slope=1}
    f = If(c, x) {then_branch=graph(x: float32[2]) { g = Twiddle(x) return g },
                  else_branch=graph(x: float32[2]) { return x }}
    return b, d, e, f })");
  ASSERT_OK_AND_ASSIGN(const std::vector<std::string> lines, FindUnsupported(graph));
  EXPECT_THAT(lines, ElementsAre("Frobnicate: 2 nodes, first 'a'",
                                 "MatMul (input 0: expected a number, found bool): node 'd'",
                                 "Relu (attribute 'slope' is not supported): node 'e'",
                                 "Twiddle: node 'g'"));
}

TEST(OperatorsTest, BadValuesAreErrorsAndNotCrashes) {
  EXPECT_THAT(Compute("a = int32[2] {1, 0} y = Div(a, a)"), IsError("divided by zero"));
  EXPECT_THAT(Compute("a = float32[2] {1, 2} i = int64[] {-3} y = Gather(a, i)"),
              IsError("node 'y' (Gather): expected an index from -2 to 1, found -3"));
}

TEST(OperatorsTest, IntegersWrapAndCastsSaturate) {
  constexpr int32_t kLeast = std::numeric_limits<int32_t>::min();
  constexpr int32_t kMost = std::numeric_limits<int32_t>::max();
  ASSERT_OK_AND_ASSIGN(const Tensor quotient,
                       Compute("a = int32[] {-2147483648} b = int32[] {-1} y = Div(a, b)"));
  EXPECT_THAT(quotient.values<int32_t>(), ElementsAre(kLeast));
  ASSERT_OK_AND_ASSIGN(const Tensor cast,
                       Compute("a = float32[4] {1e20, -inf, nan, -1.9} y = Cast(a) {to=6}"));
  EXPECT_THAT(cast.values<int32_t>(), ElementsAre(kMost, kLeast, 0, -1));
  ASSERT_OK_AND_ASSIGN(const Tensor power,
                       Compute("a = int64[] {3} b = int64[] {39} y = Pow(a, b)"));
  EXPECT_THAT(power.values<int64_t>(), ElementsAre(4052555153018976267));
}

}  // namespace
}  // namespace sluice
