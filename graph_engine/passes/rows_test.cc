// The passes that leave rows out.
#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/substitute.h"
#include "graph_engine/passes/pipeline.h"
#include "graph_engine/passes/testing.h"
#include "graph_engine/testing/graphs.h"

namespace sluice {
namespace {

using absl::Substitute;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

// A layer of an encoder, which gives `out`. Its scores have a bias for each pair of positions.
std::string Layer(std::string_view rest) {
  return Substitute(R"(graph(x: float32[n,s,4], bias: float32[n,1,s,s], keep: float32[n,s]) {
    w = float32[4,4] {...}
    u = float32[4,4] {...}
    g = float32[4] {...}
    split = int64[4] {0, 0, 2, 2}
    join = int64[3] {0, 0, 4}
    a = MatMul(x, w)
    b = MatMul(x, u)
    q = Reshape(a, split)
    k = Reshape(b, split)
    heads = sluice.Attention(q, k, k, bias)
    joined = Reshape(heads, join)
    c = MatMul(joined, w)
    sum = Add(c, x)
    out = LayerNormalization(sum, g)
    $0 })",
                    rest);
}

TEST(SkipUnreadRowsTest, CutsTheRowOutBeforeTheQueries) {
  constexpr std::string_view kCut =
      "sluice.Linear Reshape Slice sluice.Linear Reshape Slice sluice.Attention Reshape "
      "sluice.Linear LayerNormalization ";
  for (const char* index : {"int64[] {0}", "int64[1] {-1}"}) {
    EXPECT_EQ(AfterAll(Layer(Substitute("i = $0 y = Gather(out, i) {axis=-2} return y", index))),
              absl::StrCat(kCut, "Gather"));
  }
  EXPECT_EQ(AfterAll(Layer("i = int64[1] {0} j = int64[1] {1} y = Slice(out, i, j, j) return y")),
            absl::StrCat(kCut, "Identity"));
}

TEST(SkipUnreadRowsTest, StopsAtWhatIsReadWhole) {
  constexpr std::string_view kFirst = "i = int64[] {0} y = Gather(out, i) {axis=$0} return y $1";
  EXPECT_THAT(AfterAll(Layer(Substitute(kFirst, 1, ", joined"))),
              EndsWith("Reshape Slice Slice sluice.Linear LayerNormalization Gather"));
  EXPECT_THAT(AfterAll(Layer(Substitute(kFirst, 1, ", out"))), Not(HasSubstr("Slice")));
  EXPECT_THAT(AfterAll(Layer(Substitute(kFirst, 2, ""))), Not(HasSubstr("Slice")));
  EXPECT_THAT(AfterAll(Layer("p = Softmax(out) {axis=1} i = int64[] {0} "
                             "y = Gather(p, i) {axis=1} return y")),
              Not(HasSubstr("Slice")));
}

TEST(SkipUnreadRowsTest, ARowThatIsNotThereIsStillAnError) {
  ASSERT_OK_AND_ASSIGN(const Model model,
                       TestModel(Layer("i = int64[] {3} y = Gather(out, i) {axis=1} return y")));
  EXPECT_FALSE(RunOnce(model, RandomInputs(model, 3)).ok());
  EXPECT_OK(RunOnce(model, RandomInputs(model, 4)));
}

TEST(SkipPaddingTest, GivesTheRealRowsAndZeros) {
  constexpr int64_t kSize = 5;
  // Padding on the right, on the left, nowhere and everywhere, and a hole, which is computed.
  const std::vector<float> keep = {1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1,
                                   1, 1, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0};
  constexpr int64_t kHole = 22;
  ASSERT_OK_AND_ASSIGN(const Model plain, TestModel(Layer("return out")));
  ASSERT_OK_AND_ASSIGN(const Model packed,
                       TestModel(Layer("return out"), {.padding_mask = "keep"}));
  std::vector<Tensor> inputs = RandomInputs(plain, kSize);
  inputs[2] = Tensor::From({kSize, kSize}, keep);
  for (int64_t i = 0; i < inputs[1].size(); ++i) {
    if (keep[i / kSize / kSize * kSize + i % kSize] == 0) inputs[1].data<float>()[i] = -1e30F;
  }
  ASSERT_OK_AND_ASSIGN(const auto expected, RunOnce(plain, inputs));
  for (int64_t row = 0; row < kSize * kSize; ++row) {
    if (keep[row] == 0 && row != kHole) std::fill_n(expected[0].data<float>() + 4 * row, 4, 0);
  }
  ASSERT_OK_AND_ASSIGN(const auto actual, RunOnce(packed, inputs, 3));
  EXPECT_LT(RelativeError(actual[0], expected[0]), 1e-6);

  inputs[2] = Tensor::From({kSize, kSize}, std::vector<float>(kSize * kSize));
  ASSERT_OK_AND_ASSIGN(const auto nothing, RunOnce(packed, inputs));
  EXPECT_EQ(std::ranges::count(nothing[0].values<float>(), 0), kSize * kSize * 4);
}

TEST(SkipPaddingTest, PacksOnceAndUnpacksOnce) {
  Graph graph = TestGraph(Layer("return out"));
  ASSERT_OK(RunPasses(StandardPasses(), graph, {.padding_mask = "keep"}));
  EXPECT_EQ(std::ranges::count(graph.nodes(), true, &Node::is_glue), 2);
}

TEST(SkipPaddingTest, RefusesAMaskThatItCannotUse) {
  EXPECT_THAT(TestModel(Layer("return out"), {.padding_mask = "kept"}), IsError("found 'kept'"));
  EXPECT_THAT(TestModel(Layer("return out"), {.padding_mask = "x"}), IsError("[batch, length]"));
  EXPECT_THAT(TestModel(Layer("return bias"), {.padding_mask = "keep"}), IsError("no product"));
}

}  // namespace
}  // namespace sluice
