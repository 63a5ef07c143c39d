// Linear models and support vector machines.
#include <cmath>
#include <string>

#include "absl/strings/str_replace.h"
#include "graph_engine/ops/ml/testing.h"

namespace sluice::ml {
namespace {

using testing::HasSubstr;

TEST(LinearRegressorTest, HasAVectorForEachTarget) {
  const std::string_view weights = "coefficients=[1.0,2,3,4], targets=2, intercepts=[10.0,20]";
  EXPECT_EQ(Print(Apply("LinearRegressor", "int32[2,2] {1, 0, 1, 1}", weights)),
            "float32[2,2] {11, 23, 13, 27}");
  EXPECT_THAT(Print(Apply("LinearRegressor", "float32[3] {1, 0, 1}", weights)),
              HasSubstr("expected 2 features, found float32[3]"));
  EXPECT_THAT(Print(Apply("LinearRegressor", "float32[1] {1}", "coefficients=[1.0], targets=0")),
              HasSubstr("expected 0 vectors of one length, found 1 numbers"));
}

TEST(LinearRegressorTest, TransformsEachRow) {
  const auto transformed = [](std::string_view name) {
    return Apply(
        "LinearRegressor", "float32[1] {1}",
        absl::StrCat("coefficients=[0.2,0,0.7], targets=3, post_transform=\"", name, "\""));
  };
  EXPECT_THAT(transformed("LOGISTIC"), GivesAbout(Numbers{0.550, 0.5, 0.668}));
  EXPECT_THAT(transformed("SOFTMAX"), GivesAbout(Numbers{0.288, 0.236, 0.475}));
  EXPECT_THAT(transformed("SOFTMAX_ZERO"), GivesAbout(Numbers{0.378, 0, 0.622}));
  EXPECT_THAT(Apply("LinearRegressor", "float32[2,1] {0.2, 0.7}",
                    R"(coefficients=[1.0], post_transform="PROBIT")"),
              GivesAbout(Numbers{-0.842, 0.524}));
}

TEST(LinearClassifierTest, PicksTheLargestScore) {
  const std::string_view weights =
      R"(coefficients=[1.0,0,-1], intercepts=[0.0,0.5,0], classlabels_strings=["a","b","c"])";
  EXPECT_EQ(Print(Apply("LinearClassifier", "float64[3,1] {-1, 0, 1}", weights, "y, scores")),
            R"(string[3] {"c", "b", "a"})");
  EXPECT_EQ(Infer("x: float32[n,f]",
                  absl::StrCat(R"(label, y = "ai.onnx.ml::LinearClassifier"(x) {)", weights, "}")),
            "float32[n,3]");
}

TEST(LinearClassifierTest, TwoClassesMayShareOneScore) {
  const std::string_view x = "float32[2,1] {0, 1}";
  const std::string weights = "coefficients=[0.5], intercepts=[-0.1], classlabels_ints=[5,7]";
  EXPECT_EQ(Print(Apply("LinearClassifier", x, weights, "y, scores")), "int64[2] {5, 7}");
  EXPECT_THAT(Apply("LinearClassifier", x, weights, "label, y"),
              GivesAbout(Numbers{1.1, -0.1, 0.6, 0.4}));
  EXPECT_THAT(Apply("LinearClassifier", x, weights + R"(, post_transform="LOGISTIC")", "label, y"),
              GivesAbout(Numbers{0.525, 0.475, 0.401, 0.599}));
}

TEST(SvmRegressorTest, HasFourKernels) {
  const auto with = [](std::string_view kernel, std::string_view more = "") {
    return Apply(
        "SVMRegressor", "float32[2] {1, 2}",
        absl::StrCat("n_supports=2, support_vectors=[1.0,0,0,1], coefficients=[1.0,-2], ",
                     "rho=[0.5], kernel_params=[0.5,1,4], kernel_type=\"", kernel, "\"", more));
  };
  EXPECT_THAT(with("LINEAR"), GivesAbout(Numbers{-2.5}));
  EXPECT_THAT(with("POLY"), GivesAbout(Numbers{std::pow(1.5, 4) - 32 + 0.5}));
  EXPECT_THAT(with("RBF"), GivesAbout(Numbers{std::exp(-2) - 2 * std::exp(-1) + 0.5}));
  EXPECT_THAT(with("SIGMOID"), GivesAbout(Numbers{std::tanh(1.5) - 2 * std::tanh(2) + 0.5}));
  EXPECT_THAT(with("LINEAR", ", one_class=1"), GivesAbout(Numbers{-1}));
  EXPECT_THAT(Apply("SVMRegressor", "float32[2] {1, 2}", "coefficients=[3.0,4], rho=[0.5]"),
              GivesAbout(Numbers{11.5}));
}

// The margins of the three pairs are x, 2x and 3x, less 1.
std::string ThreeClasses(std::string_view more, std::string_view outputs) {
  return Apply(
      "SVMClassifier", "float32[2,1] {0, 1}",
      absl::StrCat("classlabels_ints=[4,5,6], vectors_per_class=[1,1,1], rho=[-1.0,-1,-1], ",
                   "support_vectors=[1.0,1,0], coefficients=[1.0,0,9,2,3,9]", more),
      outputs);
}

TEST(SvmClassifierTest, PairsOfClassesVote) {
  EXPECT_EQ(Print(ThreeClasses("", "label, y")), "float32[2,3] {-1, -1, -1, 0, 1, 2}");
  EXPECT_EQ(Print(ThreeClasses("", "y, scores")), "int64[2] {6, 5}");
  EXPECT_THAT(Apply("SVMClassifier", "float32[1] {1}",
                    "classlabels_ints=[5,7], vectors_per_class=[1,1], rho=[0.1], "
                    "support_vectors=[1.0,2], coefficients=[0.5,-0.1]",
                    "label, y"),
              GivesAbout(Numbers{-0.4, 0.4}));
}

TEST(SvmClassifierTest, CouplesTheChancesOfPairs) {
  // The odds of 1:2, 1:4 and 2:4 agree with one another.
  EXPECT_THAT(ThreeClasses(", prob_a=[0.0,0,0], prob_b=[0.693147,1.386294,0.693147]", "label, y"),
              GivesAbout(Numbers{1 / 7., 2 / 7., 4 / 7., 1 / 7., 2 / 7., 4 / 7.}));
}

TEST(SvmClassifierTest, WithoutSupportVectorsIsLinear) {
  const std::string_view weights = "classlabels_ints=[4,5,6], coefficients=[1.0,3,2], rho=[0.5]";
  EXPECT_EQ(Print(Apply("SVMClassifier", "int64[1] {2}", weights, "label, y")),
            "float32[1,3] {2.5, 6.5, 4.5}");
  EXPECT_EQ(Print(Apply("SVMClassifier", "int64[1] {2}", weights, "y, scores")), "int64[1] {5}");
}

TEST(SvmClassifierTest, RefusesListsThatDisagree) {
  const std::string_view cases[][3] = {
      {"class=[1,1,1]", "class=[2,1]", "vectors_per_class: expected a length of 3, found 2"},
      {"class=[1,1,1]", "class=[1,-1,3]", "found -1 after 1"},
      {"class=[1,1,1]", "class=[1,9223372036854775807,1]", "add up to at most 6"},
      {"rho=[-1.0,-1,-1]", "rho=[-1.0]", "rho: expected a length of 3, found 1"},
      {"2,3,9]", "2,3]", "coefficients: expected a length of 6, found 5"},
      {"vectors=[1.0,1,0]", "vectors=[1.0,1]", "support_vectors: expected 3 vectors"},
      {"rho=", "prob_a=[1.0,1,1], rho=", "prob_b: expected a length of 3, found 0"},
      {"classlabels_ints=[4,5,6],", "", "classlabels_strings, found neither"},
  };
  for (const auto& [good, bad, message] : cases) {
    EXPECT_THAT(Print(absl::StrReplaceAll(ThreeClasses("", "label, y"), {{good, bad}})),
                HasSubstr(message));
  }
}

}  // namespace
}  // namespace sluice::ml
