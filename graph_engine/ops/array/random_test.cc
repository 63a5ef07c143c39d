#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

// The share of the elements that equal `value`.
double Share(const Tensor& tensor, double value) {
  double count = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) count += tensor.At<double>(i) == value;
  return count / static_cast<double>(tensor.size());
}

// Four deviations of a share among 10,000 draws.
constexpr double kMargin = 0.02;

TEST(RandomTest, ASeedGivesNumPysNumbers) {
  ASSERT_OK_AND_ASSIGN(const Tensor uniform,
                       Compute("y = RandomUniform() {shape=[2], seed=0.0, low=1.0, high=3.0}"));
  EXPECT_THAT(uniform.values<float>(), ElementsAre(testing::FloatEq(1 + 2 * 0.5488135),
                                                   testing::FloatEq(1 + 2 * 0.71518937)));
  ASSERT_OK_AND_ASSIGN(const Tensor normal, Compute(R"(
    x = float64[3] {0, 0, 0}
    y = RandomNormalLike(x) {seed=0.0, mean=1.0, scale=2.0})"));
  EXPECT_THAT(normal.values<double>(), ElementsAre(DoubleNear(1 + 2 * 1.76405235, 1e-7),
                                                   DoubleNear(1 + 2 * 0.40015721, 1e-7),
                                                   DoubleNear(1 + 2 * 0.97873798, 1e-7)));
  EXPECT_NE(Print("y = RandomNormal() {shape=[2], seed=0.1}"),
            Print("y = RandomNormal() {shape=[2], seed=0.2}"));
}

TEST(RandomTest, WithoutASeedEachRunAndEachNodeDiffers) {
  ASSERT_OK_AND_ASSIGN(const Model model, TestModel(R"(graph() {
    x = int8[4] {0, 0, 0, 0}
    a = RandomUniformLike(x) {dtype=11}
    b = RandomUniformLike(x) {dtype=11}
    return a, b })"));
  ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> first, RunOnce(model, {}));
  ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> second, RunOnce(model, {}));
  EXPECT_FALSE(Identical(first[0], first[1]));
  EXPECT_FALSE(Identical(first[0], second[0]));
}

TEST(RandomTest, DrawsFollowTheirProbabilities) {
  const std::string p = "n = int64[1] {10000} p = ConstantOfShape(n) {value=float32[1] {0.25}}";
  ASSERT_OK_AND_ASSIGN(const Tensor coins, Compute(p + "y = Bernoulli(p) {seed=1.0, dtype=9}"));
  EXPECT_EQ(coins.dtype(), DType::kBool);
  EXPECT_NEAR(Share(coins, 1), 0.25, kMargin);

  ASSERT_OK_AND_ASSIGN(const Tensor kept, Compute(p + R"(
    ratio = float32[] {0.75}
    training = bool[] {1}
    y = Dropout(p, ratio, training) {seed=1})"));
  EXPECT_NEAR(Share(kept, 1), 0.25, kMargin);
  EXPECT_NEAR(Share(kept, 0), 0.75, kMargin);

  ASSERT_OK_AND_ASSIGN(const Tensor classes, Compute(R"(
    x = float32[1,3] {1000, -inf, 1001}
    y = Multinomial(x) {sample_size=10000, seed=1.0})"));
  EXPECT_EQ(classes.TypeString(), "int32[1,10000]");
  EXPECT_EQ(Share(classes, 1), 0);
  EXPECT_NEAR(Share(classes, 0), 1 / (1 + std::exp(1)), kMargin);
}

TEST(RandomTest, RefusesWhatHasNoMeaning) {
  EXPECT_THAT(Compute("y = RandomNormal() {shape=[1], dtype=6}"), IsError("expected a float"));
  EXPECT_THAT(Compute("y = RandomNormal() {shape=[-1]}"), IsError("negative dimension"));
  EXPECT_THAT(Compute("x = float32[1,0] {} y = Multinomial(x)"), IsError("a finite maximum"));
  EXPECT_THAT(Compute("x = float32[] {1} t = bool[] {1} y = Dropout(x, x, t)"),
              IsError("ratio: expected at least 0 and less than 1, found 1"));
}

}  // namespace
}  // namespace sluice
