#include "debugger/core/tensor_view.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "runtime/testing/test.h"

namespace sluice::debugger {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

TensorData Floats(const Shape& shape, const std::vector<float>& values) {
  return TensorData(Tensor::From(shape, values));
}

Plane PlaneOf(std::string_view slice, const Shape& shape) {
  return *Slice::Parse(slice)->PlaneOf(shape);
}

TEST(TensorViewTest, CountsFiniteElementsInBinsAndFindsTheFirstOther) {
  const auto summary = TensorView(Floats({7}, {0, 1, 1.5, kInfinity, 3, 4, NAN})).Summarize(4);
  ASSERT_TRUE(summary.ok());
  EXPECT_THAT(summary->histogram, ElementsAre(1, 2, 0, 2));
  EXPECT_EQ(summary->first_not_finite, 3);
}

TEST(TensorViewTest, BinsAConstantAndTheWidestSpan) {
  EXPECT_THAT(TensorView(Floats({2}, {5, 5})).Summarize(2)->histogram, ElementsAre(2, 0));
  constexpr double kMost = std::numeric_limits<double>::max();
  const TensorView wide(TensorData(Tensor::From<double>({3}, {-kMost, kMost, kMost / 2})));
  EXPECT_THAT(wide.Summarize(2)->histogram, ElementsAre(1, 2));
}

TEST(TensorViewTest, AHeatMapLosesNoOutlier) {
  std::vector<float> values(400 * 400, 1);
  values[0] = -7;
  values[399] = NAN;
  values[400 + 399] = kInfinity;
  values[399 * 400] = -kInfinity;
  const auto map = TensorView(Floats({400, 400}, values)).Map(PlaneOf("", {400, 400}), 2, 2);
  ASSERT_TRUE(map.ok());
  EXPECT_THAT(map->cells, ElementsAre(-7, IsNan(), -kInfinity, 1));
}

TEST(TensorViewTest, APlaneMayLieOnAnyAxesAndRunBackwards) {
  std::vector<float> values(24);
  std::iota(values.begin(), values.end(), 0.0F);
  const TensorView view(Floats({2, 3, 4}, values));
  EXPECT_THAT(view.Map(PlaneOf("[:, 1, ::-2]", view.shape()), 9, 9)->cells,
              ElementsAre(7, 5, 19, 17));
  EXPECT_THAT(view.Map(PlaneOf("[1, :, 2]", view.shape()), 9, 9)->cells, ElementsAre(14, 18, 22));
  EXPECT_THAT(view.Map(PlaneOf("[1, 2, 3]", view.shape()), 9, 9)->cells, ElementsAre(23));
  EXPECT_THAT(view.Map(PlaneOf("[1, 2:2, :]", view.shape()), 9, 9)->cells, ElementsAre());
  EXPECT_FALSE(Slice::Parse("")->PlaneOf(view.shape()).ok());
}

TEST(TensorViewTest, LikeValuesThatAreNotFiniteDoNotDiffer) {
  const auto view = TensorView::Difference(Floats({4}, {NAN, kInfinity, 3, NAN}),
                                           Floats({4}, {NAN, kInfinity, 1, 0}));
  ASSERT_TRUE(view.ok());
  EXPECT_THAT(view->Map(PlaneOf("", {4}), 9, 9)->cells, ElementsAre(0, 0, 2, IsNan()));
  EXPECT_EQ(view->Summarize(2)->first_not_finite, 3);
  EXPECT_THAT(TensorView::Difference(Floats({1}, {0}), Floats({2}, {0, 0})).status().message(),
              HasSubstr("the shapes differ"));
}

}  // namespace

}  // namespace sluice::debugger
