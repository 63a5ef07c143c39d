// What ONNX's cases leave out of pooling.
#include <string>

#include "absl/strings/substitute.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::HasSubstr;

TEST(PoolTest, IndicesCountOverTheWholeTensor) {
  const std::string head =
      "x = int8[1,2,2,3] {-128, -128, 5, -128, -128, 5, 1, 2, 3, 4, 9, 6} "
      "m, y = MaxPool(x) {kernel_shape=[2,2]";
  EXPECT_EQ(Print(head + "}"), "int64[1,2,1,2] {0, 2, 10, 10}");
  EXPECT_EQ(Print(head + ", storage_order=1}"), "int64[1,2,1,2] {0, 4, 9, 9}");
}

TEST(PoolTest, NaNIsTheMaximum) {
  const std::string head = "x = float64[1,1,4] {1, nan, 3, 2} ";
  EXPECT_EQ(Print(head + "y = MaxPool(x) {kernel_shape=[2]}"), "float64[1,1,3] {nan, nan, 3}");
  EXPECT_EQ(Print(head + "m, y = MaxPool(x) {kernel_shape=[2]}"), "int64[1,1,3] {1, 1, 2}");
}

TEST(PoolTest, LargePlanesMatchTheChannelsLastKernel) {
  for (const std::string op : {"MaxPool", "AveragePool"}) {
    const std::string text = absl::Substitute(R"(graph() {
      x = float32[2,37,41,3] {...}
      a = sluice.$0(x) {kernel_shape=[3,2], pads=[1,0,2,1]}
      t = Transpose(x) {perm=[0,3,1,2]}
      p = $0(t) {kernel_shape=[3,2], pads=[1,0,2,1]}
      b = Transpose(p) {perm=[0,2,3,1]}
      return a, b })",
                                              op);
    ModelOptions options;
    options.disabled_passes = {"all"};
    const std::vector<Tensor> results = RunOnce(TestModel(text, options).value(), {}, 2).value();
    EXPECT_LT(RelativeError(results[1], results[0]), 1e-6) << op;
  }
}

TEST(PoolTest, GlobalLpPoolIsANorm) {
  const std::string head = "x = float64[1,2,2] {3, -4, 0, -2} y = GlobalLpPool(x)";
  EXPECT_EQ(Print(head), "float64[1,2,1] {5, 2}");
  EXPECT_EQ(Print(head + " {p=1}"), "float64[1,2,1] {7, 2}");
  EXPECT_THAT(Print(head + " {p=0}"), HasSubstr("p: expected a number from 1"));
}

TEST(UnpoolTest, UndoesMaxPoolOfAnOddSize) {
  EXPECT_EQ(Print(R"(x = float32[1,2,5] {1, 2, 4, 3, 9, 6, 5, 7, 8, 9}
                     m, i = MaxPool(x) {kernel_shape=[2], strides=[2]}
                     s = Shape(x)
                     y = MaxUnpool(m, i, s) {kernel_shape=[2], strides=[2]})"),
            "float32[1,2,5] {0, 2, 4, 0, 0, 6, 0, 0, 8, 0}");
}

TEST(UnpoolTest, RefusesWhatDoesNotFit) {
  const std::string head = "x = float32[1,1,1] {1} i = int64[1,1,1] {2} ";
  EXPECT_THAT(Print(head + "y = MaxUnpool(x, i) {kernel_shape=[2]}"),
              HasSubstr("expected indices from 0 to 1, found 2"));
  EXPECT_THAT(Print(head + "s = int64[3] {1, 1, 0} y = MaxUnpool(x, i, s) {kernel_shape=[2]}"),
              HasSubstr("has no room"));
  EXPECT_THAT(Print(head + "s = int64[3] {1, 2, 4} y = MaxUnpool(x, i, s) {kernel_shape=[2]}"),
              HasSubstr("expected shape [1,1,?]"));
}

}  // namespace
}  // namespace sluice
