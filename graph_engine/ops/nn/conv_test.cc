// Convolutions: each method against the definition, and what ONNX's cases leave out.
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graph_engine/ops/nn/window.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::HasSubstr;

// With no passes, which would choose the method. The thread count must not change a bit.
std::vector<Tensor> Results(const std::string& text) {
  ModelOptions options;
  options.disabled_passes = {"all"};
  const Model model = TestModel(text, options).value();
  std::vector<Tensor> results = RunOnce(model, {}).value();
  const std::vector<Tensor> threaded = RunOnce(model, {}, 3).value();
  EXPECT_TRUE(std::ranges::equal(results, threaded, Identical)) << text;
  return results;
}

struct Case {
  std::string x, w, attributes;
};

const Case kCases[] = {
    {"2,5,700", "7,5,3", "pads=[1,1]"},
    {"1,1,2000", "18,1,10", "strides=[5]"},
    {"3,6,41", "6,1,7", "group=6, pads=[6,0], dilations=[2]"},
    {"2,6,9", "4,3,2", "group=2, pads=[500,3], strides=[2]"},
    {"2,4,9,30", "6,2,3,2", "group=2, pads=[4,1,0,2], strides=[2,1], dilations=[1,3]"},
    {"2,3,5,6,7", "20,3,2,3,3", R"(auto_pad="SAME_LOWER", strides=[1,2,1])"},
    {"1,2,3,3,3,4", "2,1,2,1,2,2", "group=2"},
};

// Calls `term(element of x, element of w, element of y)` for each product of a convolution.
template <typename Term>
void ForEachTerm(const Case& test, const Tensor& x, const Tensor& w, Term term) {
  Graph graph = TestGraph(GraphText("x: float32[]", "y = Conv(x) {" + test.attributes + "}"));
  AttributeReader attributes(graph.nodes().front().attributes);
  const WindowAxes axes =
      Window(attributes).Place(x, Layout::kChannelsFirst, std::span(w.shape()).subspan(2));
  const int64_t plane = x.size() / x.dim(0) / x.dim(1);
  const int64_t taps = w.size() / w.dim(0) / w.dim(1);
  const int64_t group_filters = w.dim(0) / (x.dim(1) / w.dim(1));
  int64_t out = 0;
  for (int64_t i = 0; i < x.dim(0) * w.dim(0); ++i) {
    Shape position(axes.size(), 0);
    do {
      ForEachTap(axes, position, [&](int64_t source, int64_t tap) {
        for (int64_t k = 0; k < w.dim(1); ++k) {
          term((i / group_filters * w.dim(1) + k) * plane + source,
               (i % w.dim(0) * w.dim(1) + k) * taps + tap, out);
        }
      });
      ++out;
    } while (kernels::NextIndex(position, OutputShape(axes)));
  }
}

// The results are x, w, b, and `op` by constant weights, by computed ones and in float64.
std::vector<Tensor> ThreeWays(std::string_view op, const Case& test, int64_t channels) {
  const std::string attributes = " {" + test.attributes + "} ";
  return Results(absl::StrCat(
      "graph() { x = float32[", test.x, "] {...} w = float32[", test.w, "] {...} b = float32[",
      channels, "] {...} v = Identity(w) x8 = Cast(x) {to=11} w8 = Cast(w) {to=11} ",
      "b8 = Cast(b) {to=11} packed = ", op, "(x, w, b)", attributes, "plain = ", op, "(x, v, b)",
      attributes, "exact = ", op, "(x8, w8, b8)", attributes,
      "return x, w, b, packed, plain, exact }"));
}

std::vector<double> SpreadBias(const Tensor& bias, const Tensor& y) {
  std::vector<double> sums(y.size());
  for (int64_t i = 0; i < y.size(); ++i) {
    sums[i] = bias.At<double>(i / (y.size() / y.dim(0) / y.dim(1)) % y.dim(1));
  }
  return sums;
}

void ExpectAll(const std::vector<Tensor>& results, const std::vector<double>& sums) {
  const Shape& shape = results[3].shape();
  const Tensor rounded = Tensor::From(shape, std::vector<float>(sums.begin(), sums.end()));
  EXPECT_LT(RelativeError(results[3], rounded), 1e-6);
  EXPECT_LT(RelativeError(results[4], rounded), 1e-6);
  EXPECT_LT(RelativeError(results[5], Tensor::From(shape, sums)), 1e-14);
}

TEST(ConvTest, EachMethodFollowsTheDefinition) {
  for (const Case& test : kCases) {
    SCOPED_TRACE(test.x);
    const std::vector<Tensor> r = ThreeWays("Conv", test, std::stoi(test.w));
    std::vector<double> sums = SpreadBias(r[2], r[3]);
    ForEachTerm(test, r[0], r[1], [&](int64_t x, int64_t w, int64_t y) {
      sums[y] += r[0].At<double>(x) * r[1].At<double>(w);
    });
    ExpectAll(r, sums);
  }
}

TEST(ConvTransposeTest, HasTheTermsOfAConvolution) {
  const std::pair<Case, int64_t> cases[] = {
      {{"2,5,300", "5,70,4", "strides=[2], pads=[1,1]"}, 70},
      {{"2,4,9,30", "4,3,3,2", "group=2, pads=[2,1,0,2], strides=[2,1], dilations=[1,3]"}, 6},
      {{"1,3,4,5,6", "3,1,2,3,3", R"(group=3, auto_pad="SAME_UPPER", strides=[2,2,1])"}, 3},
      {{"1,2,7", "2,2,4", R"(auto_pad="SAME_LOWER", strides=[3])"}, 2},
  };
  for (const auto& [test, channels] : cases) {
    SCOPED_TRACE(test.x);
    const std::vector<Tensor> r = ThreeWays("ConvTranspose", test, channels);
    std::vector<double> sums = SpreadBias(r[2], r[3]);
    ForEachTerm(test, r[3], r[1], [&](int64_t y, int64_t w, int64_t x) {
      sums[y] += r[0].At<double>(x) * r[1].At<double>(w);
    });
    ExpectAll(r, sums);
  }
}

TEST(ConvTransposeTest, CutsOrExtendsTheResult) {
  const std::string head = "x = float32[1,1,2] {1, 10} w = float32[1,1,2] {1, 2} y = ConvTranspose";
  EXPECT_EQ(Print(head + "(x, w) {output_shape=[2]}"), "float32[1,1,2] {12, 20}");
  EXPECT_EQ(Print(head + "(x, w) {output_shape=[1,1,5]}"), "float32[1,1,5] {1, 12, 20, 0, 0}");
  EXPECT_EQ(Print(head + "(x, w) {strides=[2], pads=[1,1], output_padding=[1]}"),
            "float32[1,1,3] {2, 10, 20}");
}

TEST(DeformConvTest, WholeOffsetsMoveAConvolution) {
  const std::vector<Tensor> r = Results(R"(graph() {
    x = float32[2,6,4,5,9] {...}
    w = float32[4,3,2,1,2] {...}
    one = float32[] {1}
    shape = int64[5] {2, 36, 4, 5, 9}
    offset = Expand(one, shape)
    y = DeformConv(x, w, offset) {group=2, offset_group=3, pads=[1,0,1,0,0,0]}
    z = Conv(x, w) {group=2, pads=[0,0,0,1,1,1]}
    first = int64[1] {1}
    last = int64[1] {6}
    axis = int64[1] {3}
    moved = Slice(z, first, last, axis)
    return y, moved })");
  EXPECT_LT(RelativeError(r[0], r[1]), 1e-6);
}

TEST(DeformConvTest, AWildOffsetReadsZero) {
  EXPECT_EQ(Print(R"(x = float64[1,1,4] {2, 4, 6, 8} w = float64[1,1,1] {1}
                     o = float64[1,1,4] {0.25, nan, 1e300, 0.5} y = DeformConv(x, w, o))"),
            "float64[1,1,4] {2.5, 0, 0, 4}");
}

TEST(ConvTest, TakesEmptyTensors) {
  EXPECT_EQ(Print("x = float32[0,1,3] {} w = float32[1,1,2] {1, 2} y = Conv(x, w)"),
            "float32[0,1,2] {}");
  EXPECT_EQ(
      Print("x = float32[1,0,3] {} w = float32[1,0,2] {} b = float32[1] {7} y = Conv(x, w, b)"),
      "float32[1,1,2] {7, 7}");
  EXPECT_EQ(Print("x = float32[1,1,0] {} w = float32[1,1,1] {1} y = Conv(x, w) {pads=[1,1]}"),
            "float32[1,1,2] {0, 0}");
}

TEST(ConvTest, KeepsSizesSymbolic) {
  EXPECT_EQ(Infer("x: float32[n,4,t], w: float32[4,3,4]",
                  "y = ConvTranspose(x, w) {strides=[2], pads=[1,1], group=2}"),
            "float32[n,6,2*t]");
  EXPECT_EQ(
      Infer("x: int32[n,12,4]", "i = int64[2] {3, 3} b = int64[2] {2, 2} y = Col2Im(x, i, b)"),
      "int32[n,3,3,3]");
}

TEST(ConvTest, RefusesWhatDoesNotFit) {
  const std::string_view cases[][3] = {
      {"x: float32[1,3,5], w: float32[2,2,2]", "y = ConvTranspose(x, w)", "expected 2 channels"},
      {"x: float32[1,2,1], w: float32[2,2,2]", "y = ConvTranspose(x, w) {pads=[1,1]}",
       "makes no image"},
      {"x: float32[1,2,1], w: float32[2,2,2]", "y = ConvTranspose(x, w) {output_shape=[3,3]}",
       "output_shape: expected 1 numbers"},
      {"x: float32[1,2,4], w: float32[2,2,2]", "y = DeformConv(x, w, x)",
       "offset: expected shape [1,2,3]"},
      {"x: float32[1,2,4], w: float32[2,2,1]", "y = DeformConv(x, w, x) {offset_group=3}",
       "do not make 3 offset groups"},
      {"x: float32[1,4,5]", "i = int64[2] {3, 3} b = int64[2] {2, 2} y = Col2Im(x, i, b)",
       "expected shape [1,4,4]"},
      {"x: float32[1,4,4]", "i = int64[2] {3, 3} b = int64[2] {2, 0} y = Col2Im(x, i, b)",
       "does not fit"},
  };
  for (const auto& [inputs, body, error] : cases)
    EXPECT_THAT(Infer(inputs, body), HasSubstr(error));
}

}  // namespace
}  // namespace sluice
