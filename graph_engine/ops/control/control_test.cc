// What ONNX's own cases leave out: bad input, empty loops, strings and the rarer attributes.
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::HasSubstr;

TEST(IfTest, SizesThatMakeNoSenseFailOnlyInTheBranchThatIsTaken) {
  ASSERT_OK_AND_ASSIGN(const Model model, TestModel(R"(graph(c: bool[], x: float32[2]) {
    y = If(c, x) {then_branch=graph(x: float32[...]) { t = Softmax(x) {axis=3} return t },
                  else_branch=graph(x: float32[...]) { e = Neg(x) return e }}
    return y })"));
  const auto run = [&](bool c) {
    return RunOnce(model,
                   std::vector{Tensor::From<bool>({}, {c}), Tensor::From<float>({2}, {1, 2})});
  };
  EXPECT_OK(run(false));
  EXPECT_THAT(run(true), IsError("node 'y' (If): node 't' (Softmax): axis 3 is out of range"));
}

// The body's inputs are i, c and x, and `step` defines its results.
std::string Loop(std::string_view start, std::string_view step, std::string_view outputs = "y") {
  return Print(absl::StrCat(start, outputs, " = Loop(n, go, x) {body=graph(i: int64[], c: bool[], ",
                            "x: float32[...]) {", step, "}}"));
}

constexpr std::string_view kThrice = "n = int64[] {3} go = bool[] {1} x = float32[1] {1} ";
constexpr std::string_view kNever = "n = int64[] {3} go = bool[] {0} x = float32[1] {1} ";

TEST(LoopTest, ACarriedValueMayChangeItsShapeAndRank) {
  EXPECT_EQ(Loop(kThrice, "z = Concat(x, x) {axis=0} return c, z"),
            "float32[8] {1, 1, 1, 1, 1, 1, 1, 1}");
  EXPECT_EQ(Loop(kThrice, "a = int64[1] {0} z = Unsqueeze(x, a) return c, z"),
            "float32[1,1,1,1] {1}");
}

TEST(LoopTest, TheBodysConditionStopsIt) {
  EXPECT_EQ(Loop(kThrice, "k = int64[] {1} d = Less(i, k) return d, x, i", "last, y"),
            "int64[2] {0, 1}");
}

TEST(LoopTest, WithNoIterationTheValuesPassAndTheScansAreEmpty) {
  EXPECT_EQ(Loop(kNever, "z = Neg(x) return c, z"), "float32[1] {1}");
  EXPECT_EQ(Loop(kNever, "k = int8[2] {1, 2} return c, x, k", "last, y"), "int8[0,2] {}");
}

TEST(LoopTest, StringsOutliveTheIterationThatMadeThem) {
  EXPECT_EQ(Loop(kThrice, "s = Cast(i) {to=8} return c, x, s", "last, y"),
            R"(string[3] {"0", "1", "2"})");
  EXPECT_EQ(Loop(R"(n = int64[] {3} go = bool[] {1} x = string[1] {"a"} )",
                 "a = int64[1] {1} r = Reshape(i, a) s = Cast(r) {to=8} z = Concat(x, s) {axis=0} "
                 "return c, z"),
            R"(string[4] {"a", "0", "1", "2"})");
}

TEST(LoopTest, BadBodiesAreErrors) {
  EXPECT_THAT(Loop(kThrice, "z = Concat(x, x) {axis=0} return c, z, z", "last, y"),
              HasSubstr("a scan output: expected float32[2] as before, found float32[4]"));
  EXPECT_THAT(Loop(kThrice, "return c, i"),
              HasSubstr("starts as float32, and the body gives int64"));
  EXPECT_THAT(Loop(kThrice, "return i, x"), HasSubstr("expected a body that gives a bool"));
  EXPECT_THAT(Loop(kThrice, "d = bool[0] {} return d, x"), HasSubstr("expected one element"));
  EXPECT_THAT(
      Print("x = int8[] {1} y = Loop(_, _, x) {body=graph(i: int64[], c: bool[], x: int8[]) {"
            "return c, x}}"),
      HasSubstr("it would never end"));
}

constexpr std::string_view kRunningSum =
    "num_scan_inputs=1, body=graph(s: int8[...], x: int8[...]) { t = Add(s, x) return t, t }}";

TEST(ScanTest, AxesAndDirections) {
  const auto scan = [](std::string_view attributes) {
    return Print(absl::StrCat("s = int8[2] {0, 0} x = int8[2,3] {1, 2, 3, 10, 20, 30}",
                              "last, y = Scan(s, x) {", attributes, kRunningSum));
  };
  EXPECT_EQ(scan("scan_input_axes=[1], "), "int8[3,2] {1, 10, 3, 30, 6, 60}");
  EXPECT_EQ(scan("scan_input_axes=[-1], scan_input_directions=[1], scan_output_axes=[1], "
                 "scan_output_directions=[1], "),
            "int8[2,3] {6, 5, 3, 60, 50, 30}");
  EXPECT_THAT(scan("scan_input_axes=[2], "), HasSubstr("axis 2 is out of range"));
  EXPECT_THAT(scan("scan_output_axes=[0,0], "), HasSubstr("expected 1 numbers, found 2"));
}

TEST(ScanTest, TheBatchedFormPadsShortSequences) {
  const auto scan = [](std::string_view lengths) {
    return Print(absl::StrCat("n = int64[2] {", lengths,
                              "} s = int8[2] {0, 1} x = int8[2,2] {1, 2, 3, 4}",
                              "last, y = Scan(n, s, x) {batched=1, ", kRunningSum));
  };
  EXPECT_EQ(scan("1, 2"), "int8[2,2] {1, 0, 4, 8}");
  EXPECT_EQ(scan("0, 1"), "int8[2,2] {0, 0, 4, 0}");
  EXPECT_THAT(scan("3, 1"), HasSubstr("sequence_lens: expected 0 to 2, found 3"));
}

constexpr std::string_view kPair =
    "a = int8[1] {1} b = int8[2] {2, 3} s = SequenceConstruct(a, b) ";

TEST(SequenceTest, ItemsKeepTheirOwnShapes) {
  EXPECT_EQ(Print(absl::StrCat(kPair, "p = int64[] {-1} y = SequenceInsert(s, a, p)")),
            "sequence<int8>[3] {int8[1] {1}, int8[1] {1}, int8[2] {2, 3}}");
  EXPECT_EQ(Print(absl::StrCat(kPair, "y = ConcatFromSequence(s) {axis=0}")), "int8[3] {1, 2, 3}");
  EXPECT_EQ(Print(R"(x = string[2,1] {"a", "b"} y = SplitToSequence(x) {keepdims=0})"),
            R"(sequence<string>[2] {string[1] {"a"}, string[1] {"b"}})");
}

TEST(SequenceTest, BadPositionsAndShapesAreErrors) {
  const std::string_view cases[][2] = {
      {"p = int64[] {2} y = SequenceAt(s, p)", "position 2 is out of range for a sequence of 2"},
      {"p = int32[] {-3} y = SequenceInsert(s, a, p)", "position -3 is out of range"},
      {"e = SequenceEmpty() y = SequenceErase(e)", "out of range for a sequence of 0"},
      {"f = float32[] {1} y = SequenceInsert(s, f)", "cannot put float32 in a sequence<int8>"},
      {"y = ConcatFromSequence(s) {axis=0, new_axis=1}", "cannot join int8[1] and int8[2]"},
      {"k = int64[1] {1} y = SplitToSequence(b, k)", "expected sizes that add up to 2"},
      {"k = int64[] {0} y = SplitToSequence(b, k)", "expected 1 or more"},
      {"y = Abs(s)", "expected a number, found sequence<int8>"},
      {R"(o = Optional() {type="int8"} y = OptionalGetElement(o))", "the optional has no element"},
  };
  for (const auto& [body, error] : cases) {
    EXPECT_THAT(Print(absl::StrCat(kPair, body)), HasSubstr(error));
  }
}

TEST(SequenceTest, AResultCanBeTheNextRunsInput) {
  ASSERT_OK_AND_ASSIGN(const Model model,
                       TestModel(R"(graph(s: "sequence<string>"[n], x: string[]) {
    y = SequenceInsert(s, x) return y, x })"));
  Runner runner(model, ThreadPool::Serial());
  const std::string text(100, 'a');
  const std::vector start = {*Tensor::FromItems(model.inputs()[0].type.dtype, {}),
                             *Tensor::FromStrings({}, {text})};
  std::span<const Tensor> values = start;
  for (int i = 0; i < 3; ++i) {
    ASSERT_OK_AND_ASSIGN(values, runner.Run(values));
  }
  ASSERT_EQ(values[0].size(), 3);
  for (const Tensor* item : values[0].items()) EXPECT_EQ(*item->data<std::string_view>(), text);
}

}  // namespace
}  // namespace sluice
