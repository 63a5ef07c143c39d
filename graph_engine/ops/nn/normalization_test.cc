// What ONNX's cases leave out of normalisation.
#include <cmath>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::HasSubstr;

// In float32, the two numbers of x would be equal.
TEST(NormalizationTest, Float64KeepsItsDigits) {
  const std::string head =
      "x = float64[1,1,2] {1e10, 10000000002} one = float64[1] {1} zero = float64[1] {0} y = ";
  for (const char* node : {"LayerNormalization(x, one) {epsilon=0.0}",
                           "InstanceNormalization(x, one, zero) {epsilon=0.0}",
                           "GroupNormalization(x, one, zero) {epsilon=0.0, num_groups=1}",
                           "BatchNormalization(x, one, zero, zero, one) "
                           "{epsilon=0.0, training_mode=1}"}) {
    EXPECT_EQ(Print(head + node), "float64[1,1,2] {-1, 1}") << node;
  }
  EXPECT_DOUBLE_EQ(Compute(head + "Softmax(x)").value().At<double>(1), 1 / (1 + std::exp(-2)));
  EXPECT_DOUBLE_EQ(Compute(head + "LogSoftmax(x)").value().At<double>(0), -std::log1p(std::exp(2)));
}

TEST(NormalizationTest, RowsNeedNotBeContiguous) {
  EXPECT_EQ(Print("x = float64[2,3] {3, 0, -1, 1, 0, 1} y = LpNormalization(x) {axis=0, p=1}"),
            "float64[2,3] {0.75, 0, -0.5, 0.25, 0, 0.5}");
}

TEST(NormalizationTest, ScaleAndBiasBroadcast) {
  const std::string head = "x = float32[2,2] {0, 2, 8, 4} ";
  const std::string node = " y = LayerNormalization(x, s, b) {epsilon=0.0}";
  EXPECT_EQ(Print(head + "s = float32[2,1] {2, 3} b = float32[] {10}" + node),
            "float32[2,2] {8, 12, 13, 7}");
  EXPECT_EQ(Print(head + "s = float32[1,1] {2} b = float32[2,2] {1, 2, 3, 4}" + node),
            "float32[2,2] {-1, 4, 5, 2}");
  EXPECT_EQ(Print(head + "s = float32[1,2] {2, 3} y = LayerNormalization(x, s, _) {epsilon=0.0}"),
            "float32[2,2] {-2, 3, 2, -3}");
}

TEST(NormalizationTest, StatisticsHaveTheStashType) {
  const std::string head =
      "x = float64[1,2] {1, 5} s = float64[] {1} n, y = LayerNormalization(x, s)";
  EXPECT_EQ(Print(head), "float32[1,1] {3}");
  EXPECT_EQ(Print(head + " {stash_type=16}"), "bfloat16[1,1] {3}");
  EXPECT_THAT(Print(head + " {stash_type=7}"), HasSubstr("stash_type: expected a float"));
}

TEST(NormalizationTest, RmsHasTheTypeOfItsScale) {
  EXPECT_EQ(Print("x = float32[2] {-4, 4} s = float64[2] {1, 3} "
                  "y = RMSNormalization(x, s) {epsilon=0.0}"),
            "float64[2] {-1, 3}");
}

TEST(NormalizationTest, BatchStatisticsHaveOtherShapesAndTypes) {
  EXPECT_EQ(Print("x = float64[2] {1, 5} s = float32[1] {2} m = float64[1] {4} "
                  "y = BatchNormalization(x, s, s, m, m) {epsilon=0.0}"),
            "float64[2] {-1, 3}");
  EXPECT_EQ(Print("x = float32[1,1,2] {1, 5} s = float32[1,2] {1, 4} "
                  "y = BatchNormalization(x, s, s, s, s) {epsilon=0.0, spatial=0}"),
            "float32[1,1,2] {1, 6}");
}

TEST(NormalizationTest, OnlyStatisticsByChannelAreFolded) {
  for (const auto& [x, s, spatial] : {std::tuple("3", "1", 1), {"2,2,3", "2,3", 0}}) {
    const Model model =
        TestModel(absl::StrCat(
                      "graph(x: float32[", x, "]) { s = float32[", s, "] {...} v = Abs(s) ",
                      "y = BatchNormalization(x, s, s, s, v) {spatial=", spatial, "} return y }"))
            .value();
    const std::vector<Tensor> inputs = RandomInputs(model);
    EXPECT_EQ(RunOnce(model, inputs).value()[0].shape(), inputs[0].shape());
  }
}

TEST(NormalizationTest, AnEvenRegionReachesFurtherForward) {
  EXPECT_EQ(Print("x = float64[1,3] {1, 1, 4} y = LRN(x) {size=2, alpha=2.0, beta=-1.0, bias=0.0}"),
            "float64[1,3] {2, 17, 64}");
}

TEST(NormalizationTest, RefusesWhatDoesNotFit) {
  const std::string_view cases[][2] = {
      {"y = GroupNormalization(x, s, s) {num_groups=2}", "3 channels do not make 2 groups"},
      {"y = GroupNormalization(x, s, s) {num_groups=0}", "num_groups: expected a number from 1"},
      {"y = InstanceNormalization(x, s, x)", "bias: expected shape [3]"},
      {"y = RMSNormalization(x, s)", "Scale: expected a shape that broadcasts"},
      {"y, m = BatchNormalization(x, s, s, s, s)", "expected 1 output without training_mode"},
      {"y = LpNormalization(x) {p=3}", "p: expected 1 or 2"},
      {"y = LRN(x)", "attribute 'size' is missing"},
  };
  for (const auto& [body, error] : cases) {
    EXPECT_THAT(Infer("x: float32[n,3,4], s: float32[3]", body), HasSubstr(error));
  }
}

TEST(GroupNormalizationTest, OldOperatorSetsScaleByGroup) {
  EXPECT_EQ(Print("x = float64[1,4] {1, 3, 8, 4} s = float64[2] {2, 3} b = float64[2] {10, 20} "
                  "y = GroupNormalization(x, s, b) {num_groups=2, epsilon=0.0, by_group=1}"),
            "float64[1,4] {8, 12, 23, 17}");
}

}  // namespace
}  // namespace sluice
