// The passes that choose how a product or a convolution is computed.
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph_engine/passes/pipeline.h"
#include "graph_engine/passes/testing.h"
#include "graph_engine/testing/graphs.h"

namespace sluice {
namespace {

// Those of the products and convolutions, in order.
std::string Methods(std::string_view text, const PipelineOptions& options = {}) {
  Graph graph = TestGraph(text);
  EXPECT_OK(RunPasses(StandardPasses(), graph, options));
  std::vector<std::string> methods;
  for (const Node& node : graph.nodes()) {
    if (node.op != "sluice.Conv" && node.op != "sluice.Linear") continue;
    methods.push_back(node.attribute<std::string>("method", "direct"));
  }
  return absl::StrJoin(methods, " ");
}

std::string ConvGraph(std::string_view image, std::string_view weights,
                      std::string_view attributes = "pads=[1,1,1,1]") {
  return absl::StrCat("graph(x: float32[", image, "]) {\n w = float32[", weights,
                      "] {...}\n y = Conv(x, w) {", attributes, "}\n return y }");
}

TEST(UseWinogradTest, ChoosesTheLargestTileOfWhichAnImageHasEnough) {
  EXPECT_EQ(Methods(ConvGraph("n,32,17,17", "32,32,3,3")), "winograd4");
  EXPECT_EQ(Methods(ConvGraph("64,32,16,16", "32,32,3,3")), "winograd2");
  EXPECT_EQ(Methods(ConvGraph("64,32,8,8", "32,32,3,3")), "direct");
  EXPECT_EQ(Methods(ConvGraph("n,128,h,w", "32,128,3,3")), "winograd4");
  EXPECT_EQ(Methods(ConvGraph("n,129,h,w", "32,129,3,3")), "winograd2");
}

TEST(UseWinogradTest, KeepsWeightsCompactForAFewWellFilledTiles) {
  EXPECT_EQ(Methods(ConvGraph("n,64,7,7", "64,64,3,3")), "winograd4_compact");
  EXPECT_EQ(Methods(ConvGraph("n,64,4,8", "64,64,3,3")), "winograd4_compact");
  EXPECT_EQ(Methods(ConvGraph("n,64,5,5", "64,64,3,3")), "direct");
  EXPECT_EQ(Methods(ConvGraph("n,64,4,4", "64,64,3,3")), "direct");
  EXPECT_EQ(AfterAll(ConvGraph("n,65,7,6", "67,65,3,3")), "Transpose sluice.Conv Transpose");
}

TEST(UseWinogradTest, DeclinesAllElseAndCanBeSwitchedOff) {
  EXPECT_EQ(Methods(ConvGraph("n,15,64,64", "32,15,3,3")), "direct");
  EXPECT_EQ(Methods(ConvGraph("n,32,64,64", "32,32,3,1")), "direct");
  EXPECT_EQ(Methods(ConvGraph("n,64,64,64", "64,32,3,3", "group=2")), "direct");
  EXPECT_EQ(Methods(ConvGraph("n,32,64,64", "32,32,3,3", "strides=[1,2]")), "direct");
  EXPECT_EQ(Methods(ConvGraph("n,32,64,64", "32,32,3,3", "dilations=[2,1]")), "direct");
  EXPECT_EQ(Methods(ConvGraph("n,32,64,64", "32,32,3,3"), {{"use_winograd"}}), "direct");
}

TEST(UseWinogradTest, KeepsTheResultOfABlock) {
  EXPECT_EQ(AfterAll(R"(graph(x: float32[n,32,19,21]) {
    w = float32[32,32,3,3] {...}
    b = float32[32] {...}
    a = Conv(x, w, b) {auto_pad="SAME_LOWER"}
    r = Sigmoid(a)
    c = Conv(r, w) {pads=[0,2,2,0]}
    y = Add(c, r)
    return y })"),
            "Transpose sluice.Conv sluice.Conv Transpose");
}

std::string AfterBlock(std::string_view size, std::string_view rest) {
  return AfterAll(absl::StrCat("graph(x: float32[n,2,", size, R"(]) {
    expand = float32[8,2,1,1] {...}
    filter = float32[8,1,3,3] {...}
    project = float32[2,8,1,1] {...}
    bias = float32[8] {...}
    first = MaxPool(x) {kernel_shape=[1,1]}
    a = Conv(first, expand, bias)
    b = Relu(a)
    c = Conv(b, filter) {group=8, auto_pad="SAME_UPPER"}
    d = Tanh(c)
    e = Conv(d, project)
    y = Add(e, first)
    return y)",
                               rest, "}"));
}

TEST(ChainConvolutionsTest, JoinsWhatNothingElseReadsIfTheImageMayBeLarge) {
  EXPECT_EQ(AfterBlock("h,w", ""), "Transpose sluice.MaxPool sluice.ConvChain Transpose");
  EXPECT_EQ(AfterBlock("h,w", ", d"),
            "Transpose sluice.MaxPool sluice.ConvChain Transpose sluice.Conv Transpose");
  EXPECT_EQ(AfterBlock("h,w", ", b"),
            "Transpose sluice.MaxPool sluice.Conv Transpose sluice.ConvChain Transpose");
  EXPECT_EQ(AfterBlock("9,9", ""),
            "Transpose sluice.MaxPool sluice.Conv sluice.Conv sluice.Conv Transpose");
}

TEST(NarrowProductsTest, TakesLargeProductsThatAreNotExempt) {
  constexpr std::string_view kGraph = R"(graph(x: float32[n,32]) {
    wide = float32[32,64] {...}
    slim = float32[32,63] {...}
    tall = float32[64,32] {...}
    a = MatMul(x, wide)
    b = MatMul(x, slim)
    c = Gemm(x, tall) {transB=1}
    return a, b, c })";
  EXPECT_EQ(Methods(kGraph), "direct direct direct");
  EXPECT_EQ(Methods(kGraph, {.mixed_precision = true}), "int16 direct int16");
  EXPECT_EQ(Methods(kGraph, {.mixed_precision = true, .exact_nodes = {"a"}}),
            "direct direct int16");
}

TEST(NarrowProductsTest, TakesOnlyPointwiseConvolutions) {
  const PipelineOptions mixed = {.mixed_precision = true};
  EXPECT_EQ(Methods(ConvGraph("n,32,9,9", "64,32,1,1", "strides=[2,2]"), mixed), "int16");
  EXPECT_EQ(Methods(ConvGraph("n,64,9,9", "64,32,1,1", "group=2"), mixed), "direct");
  EXPECT_EQ(Methods(ConvGraph("n,32,9,9", "64,32,1,3"), mixed), "direct");
}

}  // namespace
}  // namespace sluice
