// What ONNX's cases leave out: other element types, free sizes, empty tensors and bad input.
#include <string>
#include <utility>
#include <vector>

#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using Cases = std::initializer_list<std::pair<std::string_view, std::string_view>>;

constexpr std::string_view kConstants = R"(
  v = int32[3] {1, 2, 3}
  m = int32[2,2] {1, 2, 3, 4}
  none = int32[2,0] {}
  words = string[3] {"b", "a", "b"}
  zero = int64[1] {0}
  two = int64[1] {2}
)";

void ExpectResults(Cases cases) {
  for (const auto& [body, expected] : cases) {
    EXPECT_EQ(Print(absl::StrCat(kConstants, body)), expected) << body;
  }
}

void ExpectErrors(Cases cases) {
  for (const auto& [body, message] : cases) {
    EXPECT_THAT(Compute(absl::StrCat(kConstants, body)), IsError(message)) << body;
  }
}

TEST(PadTest, CropsFirstAndPadsPastTheLength) {
  ExpectResults({
      {"p = int64[2] {-1, 2} y = Pad(v, p)", "int32[4] {2, 3, 0, 0}"},
      {"p = int64[2] {-5, 4} y = Pad(v, p)", "int32[2] {0, 0}"},
      {R"(p = int64[2] {-1, 3} y = Pad(v, p) {mode="wrap"})", "int32[5] {2, 3, 2, 3, 2}"},
      {R"(p = int64[2] {5, 0} y = Pad(v, p) {mode="reflect"})",
       "int32[8] {2, 1, 2, 3, 2, 1, 2, 3}"},
      {R"(p = int64[2] {1, -1} y = Pad(m, p, _, zero) {mode="edge"})", "int32[2,2] {1, 2, 1, 2}"},
      {"p = int64[4] {0, 1, 0, 0} y = Pad(none, p)", "int32[2,1] {0, 0}"},
      {"s = int32[] {7} p = int64[0] {} y = Pad(s, p)", "int32[] {7}"},
  });
  ExpectErrors({
      {"y = Pad(v, two)", "pads: expected shape [2], found [1]"},
      {"p = int64[2] {-2, -2} y = Pad(v, p)", "negative dimension"},
      {"p = int64[2] {9223372036854775800, -9223372036854775800} y = Pad(v, p)", "too large"},
      {R"(p = int64[2] {-3, 1} y = Pad(v, p) {mode="edge"})", "expected elements to pad with"},
  });
}

TEST(ArrayTest, MovesStrings) {
  ExpectResults({
      {"p = int64[2] {1, -2} y = Pad(words, p)", R"(string[2] {"", "b"})"},
      {"y = Tile(words, two)", R"(string[6] {"b", "a", "b", "b", "a", "b"})"},
      {"c = bool[2] {0, 1} y = Compress(words, c)", R"(string[1] {"a"})"},
      {"y = GatherElements(words, two)", R"(string[1] {"b"})"},
      {"y = GatherND(words, two)", R"(string[] {"b"})"},
      {R"(u = string[] {"c"} y = ScatterND(words, two, u))", R"(string[3] {"b", "a", "c"})"},
      {R"(u = string[2] {"off", "on"} y = OneHot(zero, two, u))", R"(string[1,2] {"on", "off"})"},
      {R"(u = string[2,1] {"a", "b"} y = Trilu(u))", R"(string[2,1] {"a", ""})"},
      {R"(u = string[2] {"", "a"} y = NonZero(u))", "int64[1,1] {1}"},
      {"y = Unique(words)", R"(string[2] {"a", "b"})"},
  });
}

TEST(ArrayTest, KeepsSizesFree) {
  const std::string_view inputs = "x: float32[n,8,h,w], i: int64[n,k,1]";
  const Cases cases = {
      {"p = int64[8] {0, 0, 1, 0, 0, 0, 2, -1} y = Pad(x, p)", "float32[n,8,h+3,w-1]"},
      {"r = int64[4] {2, 1, 1, 3} y = Tile(x, r)", "float32[2*n,8,h,3*w]"},
      {"y = DepthToSpace(x) {blocksize=2}", "float32[n,2,2*h,2*w]"},
      {"y = GatherND(x, i) {batch_dims=1}", "float32[n,k,h,w]"},
      {"s = Shape(i) {start=1, end=2} y, at = TopK(x, s)", "float32[n,8,h,k]"},
      {"s = Shape(x) {start=3} u = int8[2] {0, 1} y = OneHot(i, s, u) {axis=0}", "int8[w,n,k,1]"},
  };
  for (const auto& [body, expected] : cases) EXPECT_EQ(Infer(inputs, body), expected) << body;
}

TEST(ArrayTest, AnIndexOutOfRangeIsAnError) {
  ExpectErrors({
      {"y = Gather(none, two)", "expected an index from -2 to 1, found 2"},
      {"y = GatherND(none, two)", "expected an index from -2 to 1, found 2"},
      {"i = int64[2] {0, -3} y = GatherND(m, i)", "expected an index from -2 to 1, found -3"},
      {"y = GatherND(m, v)", "expected a last dimension of at most 2"},
      {"y = GatherND(m, m) {batch_dims=2}", "indices: expected at least 3 dimensions"},
      {"y = GatherElements(v, v)", "expected an index from -3 to 2, found 3"},
      {"i = int64[1,3] {0, 0, 0} y = GatherElements(m, i)", "expected at most 2 along axis 1"},
      {"y = ScatterElements(v, v, v)", "expected an index from -3 to 2, found 3"},
      {"y = ScatterElements(v, two, v)", "updates: expected shape [1], found [3]"},
      {"u = int32[2] {0, 0} y = ScatterND(m, two, u)", "expected an index from -2 to 1, found 2"},
      {"y = ScatterND(m, zero, v)", "updates: expected shape [2], found [3]"},
      {"c = bool[3] {0, 0, 1} y = Compress(m, c) {axis=0}", "past the first 2, found 2"},
      {"i = int64[2] {0, 1} y = TensorScatter(m, m, i) {axis=1}", "expected 0 to 0, found 1"},
      {"i = int64[2] {0, 3} y = ReverseSequence(m, i)", "expected 0 to 2, found 3"},
      {"k = int64[1] {4} y, i = TopK(v, k)", "K: expected 0 to 3, found 4"},
  });
}

TEST(ArrayTest, RefusesBadAttributesAndSizes) {
  ExpectErrors({
      {"r = int64[2] {1, -1} y = Tile(none, r)", "repeats: expected at least 0, found -1"},
      {"x = int8[1,2,1,1] {1, 2} y = DepthToSpace(x) {blocksize=2}", "expected a multiple of 4"},
      {"y = SpaceToDepth(m) {blocksize=0}", "blocksize: expected 1 to"},
      {"y = ReverseSequence(m, two) {time_axis=1}", "found 1 and 1"},
      {"y = TensorScatter(m, m)", "expected an axis after the batch"},
      {"y = OneHot(v, two, v)", "values: expected shape [2], found [3]"},
      {R"(y = ScatterElements(words, v, words) {reduction="add"})", "a reduction of strings"},
  });
}

TEST(ArrayTest, ChecksListsThatTheOutputsShapeDoesNotNeed) {
  const std::string_view inputs = "x: float32[], list: int64[2], axes: int64[1]";
  EXPECT_THAT(Infer(inputs, "y = Pad(x, list, _, axes)"),
              testing::HasSubstr("pads: expected at most 0 numbers, found int64[2]"));
  EXPECT_THAT(Infer(inputs, "y = Slice(x, list, list)"),
              testing::HasSubstr("starts: expected at most 0 numbers, found int64[2]"));

  ModelOptions no_passes;
  no_passes.disabled_passes = {"all"};
  ASSERT_OK_AND_ASSIGN(
      const Model model,
      TestModel(GraphText("shape: int64[1]", "x = int8[2] {1, 2} y = Expand(x, shape)"),
                no_passes));
  EXPECT_THAT(RunOnce(model, std::vector{Tensor::From<int64_t>({1}, {3})}),
              IsError("shapes [2] and [3] do not broadcast"));
}

TEST(ArrayTest, ExtremeOffsetsDoNotOverflow) {
  ExpectResults({
      {"k = int64[] {9223372036854775807} y = Trilu(m, k) {upper=0}", "int32[2,2] {1, 2, 3, 4}"},
      {"y = EyeLike(m) {k=-9223372036854775807}", "int32[2,2] {0, 0, 0, 0}"},
      {"i = float32[3] {1e30, -2.5, 2} u = int8[2] {0, 1} y = OneHot(i, two, u)",
       "int8[3,2] {0, 0, 1, 0, 0, 0}"},
      {R"(i = int64[2] {9223372036854775807, -2} y = TensorScatter(m, m, i) {axis=1, mode="circular"})",
       "int32[2,2] {2, 1, 3, 4}"},
  });
}

TEST(ScatterTest, AppliesUpdatesInOrderToAnyNumbers) {
  ExpectResults({
      {"i = int32[3] {0, -3, 0} y = ScatterElements(v, i, v)", "int32[3] {3, 2, 3}"},
      {R"(h = float16[2] {1, 2} i = int32[2] {1, 1} y = ScatterElements(h, i, h) {reduction="add"})",
       "float16[2] {1, 5}"},
  });
}

TEST(SortingTest, TiesKeepTheirOrderAndNanIsGreatest) {
  ExpectResults({
      {"x = float32[5] {-0.0, nan, 0, -inf, 1} k = int64[1] {4} t, y = TopK(x, k)",
       "int64[4] {1, 4, 0, 2}"},
      {"x = int8[3,1] {5, -128, -128} t, y = TopK(x, two) {axis=0, largest=0}",
       "int64[2,1] {1, 2}"},
      {"y, i = TopK(v, zero)", "int32[0] {}"},
      {"x = float32[4] {nan, 0, nan, -0.0} u, i, j, y = Unique(x)", "int64[2] {2, 2}"},
      {"u, i, y = Unique(words) {sorted=0}", "int64[3] {0, 1, 0}"},
      {"y = Unique(none) {axis=0}", "int32[1,0] {}"},
      {"y = Unique(none)", "int32[0] {}"},
  });
}

TEST(RangeTest, CountsFloatsInFloat64) {
  // As floats, 2.4 is a little more than 24 times 0.1.
  EXPECT_EQ(
      Infer("", "a = float32[] {0} b = float32[] {2.4} d = float32[] {0.1} y = Range(a, b, d)"),
      "float32[25]");
  EXPECT_EQ(Infer("", "a = float32[] {0} b = float32[] {1} d = float32[] {0.1} y = Range(a, b, d)"),
            "float32[10]");
  EXPECT_EQ(Infer("", "a = float32[] {-0.3} d = float32[] {0.1} y = Range(a, d, d)"), "float32[5]");
}

TEST(ExpandTest, ChecksAShapeThatOnlyTheRunKnows) {
  const std::vector inputs = {Tensor::From<float>({3}, {1, 2, 3}), Tensor::From<int64_t>({1}, {2}),
                              Tensor::From<float>({2}, {0, 0})};
  for (const char* body :
       {"e = Expand(x, s) y = Neg(e)", "t = Shape(z) e = Expand(x, t) y = Neg(e)",
        "k = int64[3] {1, 2, 3} y = Expand(k, s)"}) {
    ASSERT_OK_AND_ASSIGN(const Model model,
                         TestModel(GraphText("x: float32[3], s: int64[1], z: float32[m]", body)));
    EXPECT_THAT(RunOnce(model, inputs), IsError("shapes [3] and [2] do not broadcast")) << body;
  }
}

}  // namespace
}  // namespace sluice
