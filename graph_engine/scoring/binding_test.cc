#include "graph_engine/scoring/binding.h"

#include <string>
#include <vector>

#include "graph_engine/scoring/batch_layout.h"
#include "runtime/image/testing/encode.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using mindrecord::Field;
using mindrecord::FieldType;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

constexpr size_t kFirst[] = {0};

Dim Batch() { return Dim::Symbol("batch"); }
Dim Length() { return Dim::Symbol("length"); }

Port Floats(std::string name, Dims dims) { return {std::move(name), {DType::kFloat32, dims}}; }
Port Tokens(std::string name) { return {std::move(name), {DType::kInt64, {{Batch(), Length()}}}}; }
Field FloatArray(std::string name, Shape shape) {
  return {std::move(name), FieldType::kFloat32, shape};
}
Field IntList(std::string name) { return {std::move(name), FieldType::kInt32, Shape{-1}}; }

// "rows of [4]", "whole [4]" or "no"
std::string Fit(const Shape& column, const Dims& input) {
  const auto feed = Feed::Between(FloatArray("c", column), Floats("x", input), std::nullopt);
  if (!feed) return "no";
  return (feed->has_batch_axis() ? "rows of " : "whole ") + ShapeToString(feed->row_shape());
}

TEST(FeedTest, ReshapesButNeverTransposes) {
  EXPECT_EQ(Fit({2, 3}, {Batch(), 2, 3}), "rows of [2,3]");
  EXPECT_EQ(Fit({6}, {Batch(), 2, 3}), "rows of [2,3]");
  EXPECT_EQ(Fit({-1}, {Batch(), 2, 3}), "rows of [2,3]");
  EXPECT_EQ(Fit({8, 8}, {Batch(), 1, 8, 8}), "rows of [1,8,8]");
  EXPECT_EQ(Fit({1, -1}, {Batch(), Length()}), "rows of [-1]");
  EXPECT_EQ(Fit({}, {Batch(), 1}), "rows of [1]");
  EXPECT_EQ(Fit({}, {Batch()}), "rows of []");
  EXPECT_EQ(Fit({4}, {4}), "whole [4]");
  EXPECT_EQ(Fit({-1, 4}, {Length(), 4}), "whole [-1,4]");
  EXPECT_EQ(Fit({}, {}), "whole []");
  EXPECT_EQ(Fit({3, 2}, {Batch(), 2, 3}), "no");
  EXPECT_EQ(Fit({5}, {Batch(), 2, 3}), "no");
  EXPECT_EQ(Fit({}, {Batch(), Length()}), "no");
}

TEST(FeedTest, ChecksTheShapeOfEachRow) {
  const auto feed = Feed::Between(FloatArray("c", {-1}), Floats("x", {Batch(), 2}), std::nullopt);
  EXPECT_OK(feed->Convert({Tensor::From<float>({2}, {1, 2})}, kFirst));
  EXPECT_THAT(feed->Convert({Tensor::From<float>({3}, {1, 2, 3})}, kFirst),
              IsError("column \"c\": expected a row of input \"x\", which is float32[batch,2], "
                      "found float32[3]"));
}

absl::StatusOr<Tensor> Converted(FieldType from, const mindrecord::Value& value, DType to) {
  const auto feed = Feed::Between({"c", from}, {"x", {to, {{Batch()}}}}, std::nullopt);
  return feed ? feed->Convert({value}, kFirst) : InvalidArgument("does not fit");
}

TEST(FeedTest, ConvertsOnlyValuesThatSurvive) {
  using enum FieldType;
  EXPECT_EQ(Converted(kInt32, -7, DType::kInt64)->data<int64_t>()[0], -7);
  EXPECT_EQ(Converted(kInt32, 1, DType::kBool)->data<bool>()[0], true);
  EXPECT_EQ(Converted(kInt32, 1 << 24, DType::kFloat32)->data<float>()[0], 0x1p24F);
  EXPECT_EQ(Converted(kFloat64, 0.1, DType::kFloat32)->data<float>()[0], 0.1F);
  EXPECT_THAT(Converted(kInt32, 256, DType::kUint8), IsError("that uint8 can hold, found 256"));
  EXPECT_THAT(Converted(kInt32, 2, DType::kBool), IsError("found 2"));
  EXPECT_THAT(Converted(kInt32, (1 << 24) + 1, DType::kFloat32), IsError("found 16777217"));
  EXPECT_THAT(Converted(kInt64, INT64_MAX, DType::kFloat64), IsError("can hold"));
  EXPECT_THAT(Converted(kFloat64, 1e300, DType::kFloat32), IsError("found 1e+300"));
  EXPECT_THAT(Converted(kFloat32, 1.0F, DType::kInt64), IsError("does not fit"));
  EXPECT_THAT(Converted(kString, "1", DType::kInt64), IsError("does not fit"));
}

TEST(FeedTest, GivesPixelsTheInputsLayoutAndType) {
  const auto pixels = [](const TensorType& type) {
    return Feed::Between({"c", FieldType::kBytes}, {"x", type}, Preprocessing{.rescale = 2})
        ->Convert({EncodePng({1, 2}, {1, 2, 3, 4, 5, 6})}, kFirst)
        .value();
  };
  EXPECT_TRUE(Identical(pixels({DType::kFloat32, {{Batch(), 3, Length(), Length()}}}),
                        Tensor::From<float>({3, 1, 2}, {2, 8, 4, 10, 6, 12})));
  EXPECT_TRUE(Identical(pixels({DType::kUint8, {{Batch(), Length(), Length(), 3}}}),
                        Tensor::From<uint8_t>({1, 2, 3}, {1, 2, 3, 4, 5, 6})));
}

absl::StatusOr<Tensor> Stacked(const std::vector<Field>& fields, const mindrecord::Row& row,
                               DType to) {
  constexpr size_t kPlaces[] = {1, 0};
  return Feed::Stacking(fields, {"x", {to, {{Batch(), 1, 2}}}})->Convert(row, kPlaces);
}

TEST(FeedTest, StacksColumnsOfMixedTypes) {
  using enum FieldType;
  EXPECT_TRUE(Identical(
      Stacked({{"a", kInt32}, {"b", kFloat64}}, {0.1, (1 << 24) + 1}, DType::kFloat32).value(),
      Tensor::From<float>({1, 2}, {0x1p24F, 0.1F})));
  EXPECT_TRUE(
      Identical(Stacked({{"a", kInt32}, {"b", kInt64}}, {INT64_MAX, 3}, DType::kInt64).value(),
                Tensor::From<int64_t>({1, 2}, {3, INT64_MAX})));
  EXPECT_TRUE(
      Identical(Stacked({{"a", kString}, {"b", kString}}, {"y", "x"}, DType::kString).value(),
                Tensor::FromStrings({1, 2}, {"x", "y"}).value()));
  EXPECT_THAT(Stacked({{"a", kInt32}, {"b", kInt32}}, {256, 1}, DType::kUint8),
              IsError("column \"b\": expected values that uint8 can hold, found 256"));
}

struct Choices {
  Bindings chosen;
  std::optional<Preprocessing> preprocessing;
  std::string label;
  std::vector<int> file_order;
};

// The columns, in the order of the inputs, or the error.
std::string Bound(std::vector<Field> fields, const std::vector<Port>& inputs,
                  const Choices& choices = {}) {
  const absl::StatusOr<ColumnBinding> binding =
      BindColumns({.schema = {std::move(fields)}, .file_order = choices.file_order}, inputs,
                  choices.chosen, choices.preprocessing, choices.label);
  if (!binding.ok()) return std::string(binding.status().message());
  std::string names;
  for (const Feed& feed : binding->feeds) {
    for (const Field& field : feed.fields()) names += field.name;
  }
  return names;
}

TEST(BindColumnsTest, AChoiceBeatsANameWhichBeatsAFit) {
  const std::vector<Field> fields = {IntList("a"), IntList("b"), IntList("c")};
  EXPECT_EQ(Bound(fields, {Tokens("x"), Tokens("b"), Tokens("a")}), "cba");
  EXPECT_EQ(Bound(fields, {Tokens("b"), Tokens("a")}, {.chosen = {{"a", {"b"}}}}), "bb");
}

TEST(BindColumnsTest, OneSettledInputSettlesTheNext) {
  EXPECT_EQ(Bound({FloatArray("a", {2}), FloatArray("b", {3})},
                  {Floats("x", {Batch(), Length()}), Floats("y", {Batch(), 2})}),
            "ba");
}

TEST(BindColumnsTest, TheLabelIsNoChoice) {
  const std::vector<Field> fields = {{"a", FieldType::kInt32}, {"b", FieldType::kInt32}};
  EXPECT_EQ(Bound(fields, {Floats("x", {Batch(), 1})}, {.label = "a"}), "b");
}

TEST(BindColumnsTest, ListsTheChoicesAndDoesNotGuess) {
  EXPECT_EQ(Bound({IntList("ids"), IntList("mask"), IntList("types")},
                  {Tokens("ids"), Tokens("x"), Tokens("y")}),
            "more than one column fits: input \"x\" (int64[batch,length]) could take mask or "
            "types; input \"y\" (int64[batch,length]) could take mask or types; choose with "
            "--bind=INPUT=COLUMN");
}

TEST(BindColumnsTest, SaysWhyNoColumnFits) {
  EXPECT_EQ(Bound({IntList("ids"), FloatArray("w", {-1})}, {Tokens("ids"), Tokens("mask")}),
            "expected a column for input \"mask\" (int64[batch,length]), found only ids (bound to "
            "\"ids\"), w (float32[-1])");
  EXPECT_EQ(Bound({FloatArray("ids", {-1}), IntList("other")}, {Tokens("ids")}),
            "column \"ids\": expected rows for input \"ids\" (int64[batch,length]), found "
            "float32[-1]");
}

TEST(BindColumnsTest, RefusesUnknownNames) {
  EXPECT_EQ(Bound({IntList("a")}, {Tokens("x"), Tokens("y")}, {.chosen = {{"a", {"x"}}}}),
            "expected --bind to name an input of the model (x, y), found \"a\"");
  EXPECT_EQ(Bound({IntList("a")}, {Tokens("x")}, {.chosen = {{"x", {"b"}}}}),
            "no column \"b\"; found a int32[-1]");
}

TEST(BindColumnsTest, ImagesAndPreprocessingNeedEachOther) {
  const std::vector<Field> fields = {{"data", FieldType::kBytes}};
  const Choices imagenet = {.preprocessing = ImageNetPreprocessing()};
  EXPECT_EQ(Bound(fields, {Floats("x", {Batch(), 3, 224, 224})}, imagenet), "data");
  EXPECT_THAT(Bound(fields, {Floats("x", {Batch(), 3, 224, 224})}),
              HasSubstr("data (bytes, which need --preprocess"));
  EXPECT_THAT(Bound(fields, {Floats("x", {Batch(), 3, 299, 299})}, imagenet),
              HasSubstr("which are float32[3,224,224] after preprocessing"));
  EXPECT_THAT(Bound({IntList("a")}, {Tokens("x")}, imagenet),
              HasSubstr("expected a column of image files for --preprocess"));
}

// A table with the columns s, c, a, d and b, of which s is text.
std::string BoundInTable(const std::vector<Port>& inputs, Choices choices = {}) {
  using enum FieldType;
  choices.file_order = {4, 2, 0, 3, 1};
  return Bound({{"a", kInt64}, {"b", kFloat64}, {"c", kFloat64}, {"d", kInt32}, {"s", kString}},
               inputs, choices);
}

TEST(BindColumnsTest, ATablesColumnsFillAnInputOfJustTheirNumber) {
  EXPECT_EQ(BoundInTable({Floats("x", {Batch(), 4})}), "cadb");
  EXPECT_EQ(BoundInTable({Floats("x", {Batch(), 2, 2})}), "cadb");
  EXPECT_EQ(BoundInTable({Floats("x", {Batch(), 3})}, {.label = "d"}), "cab");
  EXPECT_EQ(BoundInTable({Floats("x", {Batch(), 3}), Floats("a", {Batch()})}), "cdba");
  EXPECT_EQ(BoundInTable({Floats("x", {Batch(), 3})}),
            "expected 3 columns for input \"x\" (float32[batch,3]), found 4 that fit (c, a, d, b); "
            "give them in the model's order with --bind=x=A,B,... or --bind=x=FIRST..LAST");
  EXPECT_THAT(BoundInTable({Floats("x", {Batch(), 5})}), HasSubstr("and 1 of another type (s)"));
  EXPECT_THAT(BoundInTable({Floats("x", {Batch(), Length()})}), HasSubstr("found only a (int64)"));
}

TEST(BindColumnsTest, ColumnsAreListedOrGivenAsRanges) {
  const auto bound = [](const std::vector<std::string>& columns) {
    return BoundInTable({Floats("x", {Batch(), 3})}, {.chosen = {{"x", columns}}});
  };
  EXPECT_EQ(bound({"b", "a", "b"}), "bab");
  EXPECT_EQ(bound({"a..b"}), "adb");
  EXPECT_EQ(bound({"b", "c..a"}), "bca");
  EXPECT_THAT(bound({"b..a"}), HasSubstr("in the file's order, found \"b..a\""));
  EXPECT_THAT(bound({"c..b"}), HasSubstr("has elements, found 4 (c, a, d, b)"));
  EXPECT_THAT(bound({"s..a"}), HasSubstr("column \"s\": expected single values"));
  EXPECT_THAT(bound({"a..z"}), HasSubstr("no column \"z\""));
}

// By name, f10 would come before f2.
TEST(BindColumnsTest, NoOrderIsGuessedForRecords) {
  const std::vector<Field> fields = {{"f10", FieldType::kFloat32}, {"f2", FieldType::kFloat32}};
  const std::vector inputs = {Floats("x", {Batch(), 2})};
  EXPECT_THAT(Bound(fields, inputs), HasSubstr("give them in the model's order"));
  EXPECT_THAT(Bound(fields, inputs, {.chosen = {{"x", {"f10..f2"}}}}), HasSubstr("keeps no order"));
  EXPECT_EQ(Bound(fields, inputs, {.chosen = {{"x", {"f2", "f10"}}}}), "f2f10");
}

TEST(BindColumnsTest, NamesMatchWhateverTheirPunctuation) {
  const std::vector<Field> fields = {{"a", FieldType::kFloat32}, {"w_cm", FieldType::kFloat32}};
  EXPECT_EQ(Bound(fields, {Floats("w__cm_", {Batch()})}), "w_cm");
  EXPECT_EQ(Bound(fields, {Floats("x", {Batch()})}, {.chosen = {{"x", {"w (cm)"}}}}), "w_cm");
}

TEST(BindColumnsTest, SaysHowToReadDigitsAsText) {
  EXPECT_THAT(BoundInTable({{"a", {DType::kString, {{Batch(), 1}}}}}),
              HasSubstr("found int64, which --types=a:string reads as text"));
}

// Every input is fed rows of [2].
absl::StatusOr<BatchLayout> LayoutOf(const std::vector<Dims>& inputs, const Dims& output) {
  std::vector<Feed> feeds;
  feeds.reserve(inputs.size());
  for (const Dims& dims : inputs) {
    feeds.push_back(*Feed::Between(FloatArray("c", {2}), Floats("x", dims), std::nullopt));
  }
  return FindBatchLayout(feeds, std::vector{Floats("y", output)});
}

TEST(BatchLayoutTest, TheSizeIsFreeOnlyIfEveryTensorHasTheAxis) {
  EXPECT_EQ(LayoutOf({{Batch(), 2}}, {Batch()})->fixed_size, std::nullopt);
  EXPECT_EQ(LayoutOf({{Batch(), 2}, {Length(), 2}}, {*Broadcast(Batch(), Length())})->fixed_size,
            std::nullopt);
  EXPECT_THAT(LayoutOf({{Batch(), 2}, {4, 2}}, {4})->fixed_size, Optional(4));
  EXPECT_THAT(LayoutOf({{Batch(), 2}, {2}}, {Batch()})->fixed_size, Optional(1));

  ASSERT_OK_AND_ASSIGN(const BatchLayout transposed, LayoutOf({{Batch(), 2}}, {2, Batch()}));
  EXPECT_THAT(transposed.fixed_size, Optional(1));
  EXPECT_THAT(transposed.output_has_axis, ElementsAre(false));
}

TEST(BatchLayoutTest, RefusesAFixedBatchWhoseRowsCannotBeToldApart) {
  EXPECT_THAT(LayoutOf({{4, 2}}, {2}),
              IsError("expected output \"y\" to have a first axis of 4 rows, found float32[2]"));
  EXPECT_THAT(LayoutOf({{4, 2}, {3, 2}}, {4}), IsError("found float32[3,2]"));
  EXPECT_THAT(LayoutOf({{0, 2}}, {0}), IsError("at least 1, found 0"));
}

}  // namespace
}  // namespace sluice
