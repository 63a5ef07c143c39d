#include <numbers>
#include <string>

#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

TEST(ReduceLogSumExpTest, IsStableAtTheExtremes) {
  ASSERT_OK_AND_ASSIGN(const Tensor y, Compute(R"(
    x = float64[4,2] {1000, 1000, -1000, -1000, -inf, -inf, inf, 1}
    axes = int64[1] {1}
    y = ReduceLogSumExp(x, axes))"));
  EXPECT_THAT(y.values<double>(), testing::ElementsAre(testing::DoubleEq(1000 + std::numbers::ln2),
                                                       testing::DoubleEq(-1000 + std::numbers::ln2),
                                                       -INFINITY, INFINITY));
}

TEST(ReduceTest, AResultThatFitsNeedsNoSumThatDoes) {
  const std::string large = "x = int32[3] {1073741824, 1073741824, 1073741824} ";
  EXPECT_EQ(Print(large + "y = ReduceMean(x)"), "int32[1] {1073741824}");
  EXPECT_EQ(Print(large + "y = ReduceLogSum(x)"), "int32[1] {21}");
  EXPECT_EQ(Print("x = int32[2] {30000, 40000} y = ReduceL2(x)"), "int32[1] {50000}");
  EXPECT_EQ(Print("x = int64[2] {1152921504606846977, 1152921504606846979} y = ReduceMean(x)"),
            "int64[1] {1152921504606846978}");
}

TEST(CumulativeTest, RunsEitherWayAlongAnInnerAxis) {
  const std::string x = "x = int32[3,2] {1, 2, 3, 4, 5, 6} axis = int64[] {-2}";
  EXPECT_EQ(Print(x + "y = CumSum(x, axis)"), "int32[3,2] {1, 2, 4, 6, 9, 12}");
  EXPECT_EQ(Print(x + "y = CumProd(x, axis) {reverse=1, exclusive=1}"),
            "int32[3,2] {15, 24, 5, 6, 1, 1}");
  EXPECT_THAT(Compute("x = int32[1] {1} y = CumSum(x, x)"), IsError("axis 1 is out of range"));
}

TEST(HardmaxTest, OldOperatorSetsFlattenTheLaterAxes) {
  const std::string x = "x = float32[2,2] {1, 5, 5, 2}";
  EXPECT_EQ(Print(x + "y = Hardmax(x) {axis=0}"), "float32[2,2] {0, 1, 1, 0}");
  EXPECT_EQ(Print(x + "y = Hardmax(x) {axis=0, flatten=1}"), "float32[2,2] {0, 1, 0, 0}");
}

}  // namespace
}  // namespace sluice
