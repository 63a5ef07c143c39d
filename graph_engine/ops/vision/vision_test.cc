// What ONNX's cases leave out of resizing, sampling and regions.
#include <string>

#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::HasSubstr;

TEST(ResizeTest, KeepsSizesSymbolic) {
  EXPECT_EQ(Infer("x: float32[n,3,h,10]", "s = float32[4] {1, 1, 2, 0.7} y = Resize(x, _, s)"),
            "float32[n,3,2*h,7]");
  EXPECT_EQ(Infer("x: float32[n,3,4], z: float32[n,3,t]",
                  "e = float32[0] {} s = Shape(z) y = Resize(x, e, e, s)"),
            "float32[n,3,t]");
}

TEST(ResizeTest, AlignsTheCornersOfTheRoundedLengthOrRefuses) {
  const auto resize = [](std::string_view scale) {
    return Print(
        absl::StrCat("x = float32[3] {0, 3, 6} s = float32[1] {", scale, "} y = Resize(x, _, s)",
                     R"({mode="linear", coordinate_transformation_mode="align_corners"})"));
  };
  EXPECT_EQ(resize("1.5"), "float32[4] {0, 2, 4, 6}");
  EXPECT_THAT(resize("0.8"), testing::HasSubstr("give sizes in place of scales"));
}

TEST(ResizeTest, AlignsTheWholeLengthIfThatIsMeant) {
  EXPECT_EQ(Print(R"(x = float32[3] {0, 3, 6} s = float32[1] {0.8} y = Resize(x, _, s)
    {mode="linear", coordinate_transformation_mode="align_corners", align_whole_length=1})"),
            "float32[2] {0, 6}");
}

TEST(ResizeTest, OldOperatorSetsRoundEachAxisByItsScale) {
  EXPECT_EQ(Print(R"(x = float32[3,2] {0, 1, 2, 3, 4, 5} s = float32[2] {0.7, 1.5}
    y = Resize(x, _, s) {coordinate_transformation_mode="asymmetric", round_by_scale=1})"),
            "float32[2,3] {0, 0, 1, 4, 4, 5}");
}

TEST(ResizeTest, TakesOtherTypes) {
  EXPECT_EQ(
      Print(R"(x = uint8[2] {0, 255} s = int64[1] {4} y = Resize(x, _, _, s) {mode="linear"})"),
      "uint8[4] {0, 64, 191, 255}");
  EXPECT_EQ(
      Print(R"(x = uint8[2] {0, 255} s = int64[1] {4} y = Resize(x, _, _, s) {mode="cubic"})"),
      "uint8[4] {0, 58, 197, 255}");
  EXPECT_EQ(Print("x = int64[1] {9007199254740993} s = float32[1] {2} y = Resize(x, _, s)"),
            "int64[2] {9007199254740993, 9007199254740993}");
  EXPECT_EQ(Print(R"(x = string[2] {"a", "b"} s = float32[1] {1.5} y = Resize(x, _, s))"),
            R"(string[3] {"a", "a", "b"})");
}

TEST(ResizeTest, ShrinksAndGrowsAnyAxes) {
  EXPECT_EQ(Print(R"(x = float64[2,2,2] {0, 4, 8, 12, 16, 20, 24, 28} s = int64[3] {4, 1, 1}
                     y = Resize(x, _, _, s) {mode="linear"})"),
            "float64[4,1,1] {6, 10, 18, 22}");
}

TEST(ResizeTest, ACropFillsWhatIsOutside) {
  const std::string tail = R"( s = int64[2] {2, 3} x = float32[2,2] {1, 2, 3, 4}
      y = Resize(x, r, _, s) {mode="linear", extrapolation_value=inf,
                              coordinate_transformation_mode="tf_crop_and_resize"})";
  EXPECT_EQ(Print("r = float32[4] {-1, 0, 1, 1}" + tail),
            "float32[2,3] {inf, inf, inf, 3, 3.5, 4}");
  EXPECT_EQ(Print("r = float32[4] {0, nan, 1, 1e30}" + tail),
            "float32[2,3] {inf, inf, inf, inf, inf, inf}");
}

TEST(ResizeTest, TakesEmptyTensors) {
  EXPECT_EQ(Print("x = float32[0,2] {} s = float32[2] {1, 2} y = Resize(x, _, s)"),
            "float32[0,4] {}");
  EXPECT_EQ(Print("x = float32[2] {1, 2} s = float32[1] {1e-30} "
                  R"(y = Resize(x, _, s) {mode="cubic", antialias=1})"),
            "float32[0] {}");
}

TEST(ResizeTest, RefusesWhatDoesNotFit) {
  const std::string_view cases[][2] = {
      {"y = Resize(x)", "found neither"},
      {"s = float32[1] {2} n = int64[1] {2} y = Resize(x, _, s, n)", "found both"},
      {"s = float32[2] {2, 2} y = Resize(x, _, s)", "scales: expected shape [1]"},
      {"s = float32[1] {nan} y = Resize(x, _, s)", "scales: expected positive numbers"},
      {"s = float32[1] {1e15} y = Resize(x, _, s)", "too large"},
      {"n = int64[1] {-1} y = Resize(x, _, _, n)", "sizes: expected no negative number"},
      {"n = int64[2] {1, 1} y = Resize(x, _, _, n) {axes=[0,-1]}", "repeat an axis"},
      {"e = float32[0] {} n = int64[1] {2} y = Resize(e, _, _, n)", "cannot resize [0] to [2]"},
  };
  for (const auto& [body, error] : cases)
    EXPECT_THAT(Infer("x: float32[3]", body), HasSubstr(error));
}

TEST(GridSampleTest, PadsAnyCoordinate) {
  const std::string head =
      "x = int32[1,1,3] {10, 20, 40} g = float64[1,5,1] {0.5, 1.5, -4, 1e300, nan} "
      "y = GridSample(x, g) {align_corners=1, padding_mode=";
  EXPECT_EQ(Print(head + R"("zeros"})"), "int32[1,1,5] {30, 20, 0, 0, 0}");
  EXPECT_EQ(Print(head + R"("border"})"), "int32[1,1,5] {30, 40, 10, 40, 10}");
  EXPECT_EQ(Print(head + R"("reflection"})"), "int32[1,1,5] {30, 30, 20, 10, 10}");
}

TEST(GridSampleTest, ChecksItsOperands) {
  EXPECT_EQ(Infer("x: float32[n,3,h,w], g: float32[n,a,b,2]", "y = GridSample(x, g)"),
            "float32[n,3,a,b]");
  EXPECT_THAT(Infer("x: float32[1,3,4,4], g: float32[1,2,2,3]", "y = GridSample(x, g)"),
              HasSubstr("grid: expected shape [1,?,?,2]"));
  EXPECT_THAT(Infer("x: float32[1,3,0], g: float32[1,2,1]", "y = GridSample(x, g)"),
              HasSubstr("not empty"));
}

TEST(RoiTest, MaxRoiPoolIncludesBothCorners) {
  EXPECT_EQ(Print(R"(x = float32[2,1,2,3] {0, 0, 0, 0, 0, 0, -1, -2, -3, -4, 5, -6}
                     r = float32[2,5] {1, 0, 0, 4, 0, 1, 2, 0, 10, 2}
                     y = MaxRoiPool(x, r) {pooled_shape=[1,2], spatial_scale=0.5})"),
            "float32[2,1,1,2] {-1, -2, 5, 0}");
}

TEST(RoiTest, AHugeRegionCostsNoMoreThanItsImage) {
  EXPECT_EQ(Print(R"(x = float64[1,1,1,1] {4} i = int64[1] {0}
                     r = float64[1,4] {-1e9, -1e9, 1e9, 1e9} y = RoiAlign(x, r, i) {mode="max"})"),
            "float64[1,1,1,1] {4}");
}

TEST(RoiTest, RefusesBadRegions) {
  const std::string_view cases[][2] = {
      {"r = float32[1,4] {0, 0, 1, 1} i = int64[1] {1} y = RoiAlign(x, r, i)",
       "batch_indices: expected the index of one of 1 images, found 1"},
      {"r = float32[1,4] {0, 0, nan, 1} i = int64[1] {0} y = RoiAlign(x, r, i)",
       "rois: expected coordinates within 2^30"},
      {"r = float32[1,5] {-1, 0, 0, 1, 1} y = MaxRoiPool(x, r) {pooled_shape=[1,1]}", "found -1"},
      {"r = float32[1,4] {0, 0, 1, 1} y = MaxRoiPool(x, r) {pooled_shape=[1,1]}",
       "rois: expected shape [?,5]"},
  };
  for (const auto& [body, error] : cases) {
    EXPECT_THAT(Print("x = float32[1,1,1,1] {4} " + std::string(body)), HasSubstr(error));
  }
}

TEST(SuppressionTest, OrdersTiesAndDropsNaN) {
  const std::string head =
      "b = float32[1,4,4] {0, 0, 1, 1, 2, 2, 3, 3, 0, 0, 1, 1, 5, 5, 5, 5} "
      "s = float32[1,1,4] {1, nan, 1, -inf} n = int64[] {9} ";
  EXPECT_EQ(Print(head + "y = NonMaxSuppression(b, s, n)"), "int64[2,3] {0, 0, 0, 0, 0, 3}");
  EXPECT_EQ(Print(head + "y = NonMaxSuppression(b, s)"), "int64[0,3] {}");
  EXPECT_THAT(Print(head + "t = float32[] {2} y = NonMaxSuppression(b, s, n, t)"),
              HasSubstr("iou_threshold: expected 0 to 1"));
  EXPECT_THAT(Print(head + "y = NonMaxSuppression(b, n)"), HasSubstr("expected float32"));
}

}  // namespace
}  // namespace sluice
