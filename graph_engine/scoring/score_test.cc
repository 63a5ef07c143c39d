#include "graph_engine/scoring/score.h"

#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "graph_engine/scoring/label.h"
#include "graph_engine/scoring/open_dataset.h"
#include "graph_engine/testing/onnx_file.h"
#include "mindrecord/testing/fixture.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using mindrecord::FieldType;
using mindrecord::Row;
using mindrecord::Schema;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

constexpr std::string_view kDouble = "g (float[n,k] x) => (float[n,k] y) { y = Add(x, x) }";
constexpr std::string_view kLookUp = R"(
    g (int64[n,k] ids) => (float[n,k] y) <float[3] table = {10, 11, 12}> {
      y = Gather(table, ids)
    })";

template <typename T = float>
Tensor List(const std::vector<T>& values) {
  return Tensor::From({std::ssize(values)}, values);
}

Schema Lists(FieldType type = FieldType::kFloat32) { return {{{"v", type, Shape{-1}}}}; }

Schema Labelled(FieldType label) { return {{{"label", label}, Lists().fields[0]}}; }

std::string Line(int64_t row, std::string_view y) {
  return absl::StrCat(R"({"row":)", row, R"(,"columns":{},"outputs":{"y":)", y, "}}");
}

struct Result {
  absl::StatusOr<ScoringSummary> summary;
  std::vector<std::string> lines;
  std::vector<std::string> skipped;
  std::vector<int64_t> progress;
};

class Job {
 public:
  Job(std::string_view graph, const Schema& schema, const std::vector<Row>& rows)
      : model_(WriteOnnxGraph(graph)),
        fixture_(WriteFixture(TestDirectory() + "/data", schema, rows)) {}

  const mindrecord::Fixture& fixture() const { return fixture_; }

  absl::StatusOr<ScoringSummary> Run(const ScoringOptions& options,
                                     const ScoringListener& listener) const {
    SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(model_));
    SLUICE_ASSIGN_OR_RETURN(const auto data, OpenDataset(fixture_.shards[0]));
    return Score(model, *data, options, listener);
  }

  Result Run(const ScoringOptions& options = {}) const {
    Result result;
    std::string text;
    const auto write = [&](std::string_view lines) {
      text += lines;
      return absl::OkStatus();
    };
    result.summary = Run(
        options,
        {.write = write,
         .skipped = [&](const absl::Status& why) { result.skipped.emplace_back(why.message()); },
         .progress = [&](int64_t rows) { result.progress.push_back(rows); }});
    result.lines = absl::StrSplit(text, '\n', absl::SkipEmpty());
    return result;
  }

 private:
  std::string model_;
  mindrecord::Fixture fixture_;
};

TEST(ScoreTest, ARowHasItsNumberItsScalarColumnsAndEveryOutput) {
  const Schema schema = {{{"blob", FieldType::kBytes},
                          {"na\"me", FieldType::kString},
                          {"v", FieldType::kFloat32, Shape{2}},
                          {"w", FieldType::kFloat64}}};
  const Result result = Job(R"(g (float[n,2] v, float[n,1] w) => (float[n,2] y, float[n,2] z) {
               y = Add(v, w)
               z = Mul(v, w)
             })",
                            schema, {{"\xff", "=007 é\n", List({1, 2}), 0.5}})
                            .Run();
  ASSERT_OK(result.summary);
  EXPECT_THAT(result.lines, ElementsAre(R"({"row":0,"columns":{"na\"me":"=007 é\n","w":0.5},)"
                                        R"("outputs":{"y":[1.5,2.5],"z":[0.5,1.0]}})"));
}

// Padding would change a softmax.
TEST(ScoreTest, RowsOfAnyLengthGetWhatTheyWouldAloneInAnyBatchOnAnyThreads) {
  constexpr std::string_view kSoftmax = "g (float[n,k] x) => (float[n,k] y) { y = Softmax(x) }";
  std::vector<Row> rows;
  std::vector<std::string> expected;
  for (int i = 0; i < 41; ++i) {
    std::vector<float> values(1 + i * i % 5, 0.5F);
    values[0] = 0.1F * static_cast<float>(i);
    rows.push_back({List(values)});
    const Result alone = Job(kSoftmax, Lists(), {rows.back()}).Run();
    ASSERT_OK(alone.summary);
    expected.push_back(alone.lines[0]);
    expected.back().replace(7, 1, absl::StrCat(i));
  }
  const Job job(kSoftmax, Lists(), rows);
  for (const int64_t batch_size : {0, 1, 7, 30, 1000}) {
    for (const int threads : {1, 2, 5}) {
      EXPECT_EQ(job.Run({.batch_size = batch_size, .threads = threads}).lines, expected)
          << batch_size << " rows, " << threads << " threads";
    }
  }
}

TEST(ScoreTest, RowsOfOneShapeShareARun) {
  const Job job("g (float[n,k] x) => (float[n,k] y) { y = Softmax<axis = 0>(x) }", Lists(),
                {{List({0})}, {List({0, 0})}, {List({0})}, {List({0})}});
  const Result result = job.Run({.batch_size = 3});
  EXPECT_THAT(result.lines, ElementsAre(Line(0, "[0.5]"), Line(1, "[1.0,1.0]"), Line(2, "[0.5]"),
                                        Line(3, "[1.0]")));
  EXPECT_THAT(result.progress, ElementsAre(3, 4));
}

TEST(ScoreTest, AFixedBatchIsFilledUp) {
  const Job job("g (float[3,k] x) => (float[3,k] y) { y = Add(x, x) }", Lists(),
                {{List({1})}, {List({2, 3})}, {List({4})}, {List({5})}});
  const Result result = job.Run({.batch_size = 2, .threads = 2});
  ASSERT_OK(result.summary);
  EXPECT_EQ(result.summary->batch_size, 3);
  EXPECT_THAT(result.lines, ElementsAre(Line(0, "[2.0]"), Line(1, "[4.0,6.0]"), Line(2, "[8.0]"),
                                        Line(3, "[10.0]")));
}

TEST(ScoreTest, WithoutABatchAxisRowsRunAlone) {
  const std::vector<Row> rows = {{List({1, 2})}, {List({3, 4})}};
  EXPECT_THAT(Job("g (float[2] x) => (float[2] y) { y = Add(x, x) }", Lists(), rows).Run().lines,
              ElementsAre(Line(0, "[2.0,4.0]"), Line(1, "[6.0,8.0]")));
  // With two rows, the first axis of this output has the size of the batch by chance.
  EXPECT_THAT(Job("g (float[n,2] x) => (float[2,n] y) { y = Transpose(x) }", Lists(), rows)
                  .Run({.batch_size = 2})
                  .lines,
              ElementsAre(Line(0, "[[1.0],[2.0]]"), Line(1, "[[3.0],[4.0]]")));
}

TEST(ScoreTest, NoRowsGiveNoLines) {
  const Result result = Job(kDouble, Lists(), {}).Run({.threads = 2});
  ASSERT_OK(result.summary);
  EXPECT_EQ(result.summary->scored_rows, 0);
  EXPECT_THAT(result.lines, ElementsAre());
}

TEST(ScoreTest, KeepsTheTopK) {
  EXPECT_THAT(Job(kDouble, Lists(), {{List({1, 3, 2})}}).Run({.top_k = 2}).lines,
              ElementsAre(Line(0, R"({"indices":[1,2],"values":[6.0,4.0]})")));
}

TEST(ScoreTest, CountsLabelsAmongTheFirstK) {
  const Tensor scores = List({7, 6, 5, 4, 3, 2, 1});
  const Job job(kDouble, Labelled(FieldType::kInt32),
                {{0, scores}, {1, scores}, {2, scores}, {4, scores}, {5, scores}});
  ASSERT_OK_AND_ASSIGN(const ScoringSummary summary, job.Run({.label = "label", .top_k = 2}, {}));
  EXPECT_THAT(summary.correct, ElementsAre(Pair(1, 1), Pair(2, 2), Pair(5, 4)));
}

TEST(ScoreTest, ALabelIsAClassNumberOfAnyType) {
  const auto score = [](FieldType type, const mindrecord::Value& label) {
    return Job(kDouble, Labelled(type), {{label, List({0, 1})}}).Run({.label = "label"}).summary;
  };
  EXPECT_EQ(score(FieldType::kString, "1").value().correct.at(1), 1);
  EXPECT_EQ(score(FieldType::kFloat64, 1.0).value().correct.at(1), 1);
  EXPECT_THAT(
      score(FieldType::kInt32, 2),
      IsError("data: row 0: column \"label\": expected a class number from 0 to 1, found 2"));
  EXPECT_THAT(score(FieldType::kInt32, -1), IsError("found -1"));
  EXPECT_THAT(score(FieldType::kFloat64, 0.5), IsError("found 0.5"));
  EXPECT_THAT(score(FieldType::kString, "cat"), IsError("found \"cat\""));
  EXPECT_THAT(score(FieldType::kBytes, "1"), IsError("one class number a row, found bytes"));
}

TEST(ScoreTest, ALabelNeedsItsColumnAndAScoreForEachClass) {
  const Job job("g (float[n,1] v) => (float[n,1] y) { y = Add(v, v) }", Labelled(FieldType::kInt32),
                {{0, List({1})}});
  EXPECT_THAT(job.Run({.label = "class"}).summary, IsError("data: no column \"class\""));
  EXPECT_THAT(job.Run({.label = "label"}).summary,
              IsError("model.onnx: output \"y\": expected a score for each class"));
}

class BadRowsTest : public testing::Test {
 protected:
  // Row 1 fails in the model, and row 3 in the file.
  BadRowsTest() { mindrecord::DamageBytes(place_.path, place_.blob.begin, "\xff\xff\xff\xff"); }

  const Job job_{
      kLookUp,
      Lists(FieldType::kInt32),
      {{List<int>({0})}, {List<int>({3})}, {List<int>({1})}, {List<int>({1})}, {List<int>({2})}}};
  const mindrecord::Fixture::Place place_ = job_.fixture().rows[3];
};

TEST_F(BadRowsTest, TheEarliestEndsTheJob) {
  for (const int64_t batch_size : {1, 5}) {
    const Result result = job_.Run({.batch_size = batch_size, .threads = 4});
    EXPECT_THAT(result.summary, IsError("data: row 1: "));
    EXPECT_THAT(result.summary, IsError("model.onnx"));
    EXPECT_THAT(result.lines, ElementsAre(Line(0, "[10.0]")));
  }
}

TEST_F(BadRowsTest, SkippingLosesNoNeighbour) {
  const Result result = job_.Run({.batch_size = 5, .skip_bad_rows = true});
  ASSERT_OK(result.summary);
  EXPECT_EQ(result.summary->scored_rows, 3);
  EXPECT_EQ(result.summary->skipped_rows, 2);
  EXPECT_THAT(result.lines, ElementsAre(Line(0, "[10.0]"), Line(2, "[11.0]"), Line(4, "[12.0]")));
  EXPECT_THAT(result.skipped, ElementsAre(HasSubstr("data: row 1: "), HasSubstr("data: row 3: ")));
}

TEST(ScoreTest, SkippingEveryRowIsAnError) {
  const Job job(kLookUp, Lists(FieldType::kInt32), {{List<int>({9})}});
  EXPECT_THAT(job.Run({.skip_bad_rows = true}).summary, IsError("no row could be scored"));
}

TEST(ScoreTest, AFailedWriteIsNeverSkipped) {
  const auto write = [](std::string_view) { return DataLoss("the disk is full"); };
  EXPECT_THAT(Job(kDouble, Lists(), {{List({1})}}).Run({.skip_bad_rows = true}, {.write = write}),
              IsError("the disk is full"));
}

TEST(ScoreTest, AFloat16ModelIsFedRankedAndLabelled) {
  const Job job("g (float16[n,k] x) => (float16[n,k] y) { y = Add(x, x) }",
                Labelled(FieldType::kInt32),
                {{1, List({1, 2049.5, 3})}, {0, List({1, 2, 3})}, {0, List({1e5, 0, 0})}});
  const Result result = job.Run({.label = "label", .top_k = 1, .skip_bad_rows = true});
  ASSERT_OK(result.summary);
  EXPECT_THAT(result.lines, ElementsAre(HasSubstr(R"({"indices":[1],"values":[4100.0]})"),
                                        HasSubstr(R"({"indices":[2],"values":[6.0]})")));
  EXPECT_THAT(result.skipped, ElementsAre(HasSubstr("that float16 can hold, found 100000")));
  EXPECT_THAT(result.summary->correct, ElementsAre(Pair(1, 1), Pair(5, 2)));
}

TEST(ScoreTest, OnlyAColumnOfStringsFeedsStrings) {
  constexpr std::string_view kTwice =
      "g (string[n,1] x) => (string[n,2] y) { y = Concat<axis = 1>(x, x) }";
  const Schema schema = {{{"id", FieldType::kInt32}, {"text", FieldType::kString}}};
  EXPECT_THAT(Job(kTwice, schema, {{1, "猫"}, {2, "a string that is too long to lie inline"}})
                  .Run({.top_k = 1})
                  .lines,
              ElementsAre(HasSubstr(R"("y":["猫","猫"])"), HasSubstr(R"(inline","a string)")));
  EXPECT_THAT(Job(kTwice, Lists(), {}).Run().summary, IsError("expected a column for input"));
  EXPECT_THAT(Job("g (seq(float[1]) x) => (seq(float[1]) y) { y = Identity(x) }", Lists(), {})
                  .Run()
                  .summary,
              IsError("expected a column for input"));
}

TEST(ScoreTest, ALabelIsLookedUpAmongTheKeysOfAMap) {
  const Tensor keys = Tensor::From<int64_t>({3}, {7, -1, 20});
  ASSERT_OK_AND_ASSIGN(const Tensor map, Tensor::FromItems(*DTypeFromName("map<int64,float32>"),
                                                           {keys, List({0.2, 0.1, 0.7})}));
  EXPECT_EQ(RankOfLabel(20, map).value_or(-1), 0);
  EXPECT_EQ(RankOfLabel(7.0, map).value_or(-1), 1);
  EXPECT_EQ(RankOfLabel("-1", map).value_or(-1), 2);
  EXPECT_THAT(RankOfLabel(0, map), IsError("expected one of the model's 3 classes, found \"0\""));
}

TEST(ScoreTest, APredictedClassIsComparedWithTheLabel) {
  constexpr std::string_view kArgMax =
      "g (float[n,k] x) => (int64[n] y) { y = ArgMax<axis = 1, keepdims = 0>(x) }";
  const Tensor second = List({0, 1});
  const Result result = Job(kArgMax, Labelled(FieldType::kString),
                            {{"1", second}, {"0", second}, {"cat", second}, {"7", second}})
                            .Run({.label = "label", .skip_bad_rows = true});
  ASSERT_OK(result.summary);
  EXPECT_THAT(result.summary->correct, ElementsAre(Pair(1, 1)));
  EXPECT_THAT(result.skipped, ElementsAre(HasSubstr("as the model predicts, found \"cat\"")));
  EXPECT_TRUE(IsPredicted(3.0, Tensor::FromStrings({}, {"3"}).value()).value());
}

// The fields, and then the values of each row.
std::vector<std::string> Cells(const Job& job, const ScoringOptions& options = {}) {
  std::vector<std::string> lines(1);
  const auto write = [&](const std::vector<mindrecord::Field>& fields, std::span<const Row> rows) {
    lines[0] = Schema{fields}.ToString();
    for (const Row& row : rows) {
      EXPECT_EQ(row.size(), fields.size());
      lines.emplace_back();
      for (size_t i = 0; i < row.size(); ++i) {
        if (i > 0) lines.back() += ' ';
        AppendJson(fields[i], row[i], lines.back());
      }
    }
    return absl::OkStatus();
  };
  const absl::Status status = job.Run(options, {.write_table = write}).status();
  if (!status.ok()) lines.emplace_back(status.message());
  return lines;
}

TEST(CellsTest, EachOutputGetsATypeThatATableHas) {
  const Job job(R"(g (float[n,2] v) => (float16[n,2] h, bool[n,2] b, float[n,1] m, string[n,2] s) {
                     h = Cast<to = 10>(v)
                     b = Cast<to = 9>(v)
                     m = ReduceMax<axes = [1]>(v)
                     i = Cast<to = 7>(v)
                     s = Cast<to = 8>(i)
                   })",
                Lists(), {{List({0, 2.5})}});
  EXPECT_THAT(Cells(job), ElementsAre("row int64, h float32[2], b int32[2], m float32, s string",
                                      R"(0 [0.0,2.5] [0,1] 2.5 "[\"0\",\"2\"]")"));
}

TEST(CellsTest, AnOutputWithTwoFreeAxesIsFlatBesideItsShape) {
  const Job job(R"(g (float[n,k] x) => (float[n,k,k] y) <int64[1] one = {1}, int64[1] two = {2}> {
                     a = Unsqueeze(x, one)
                     b = Unsqueeze(x, two)
                     y = Mul(a, b)
                   })",
                Lists(), {{List({1, 2})}, {List({3})}});
  EXPECT_THAT(Cells(job), ElementsAre("row int64, y float32[-1], y_shape int64[-1]",
                                      "0 [1.0,2.0,2.0,4.0] [2,2]", "1 [9.0] [1,1]"));
}

TEST(CellsTest, TheTopKAreTwoColumns) {
  const Job job("g (float[n,3] x) => (float[n,3] y) { y = Add(x, x) }", Lists(),
                {{List({1, 3, 2})}});
  EXPECT_THAT(
      Cells(job, {.top_k = 2}),
      ElementsAre("row int64, y_indices int64[2], y_values float32[2]", "0 [1,2] [6.0,4.0]"));
  EXPECT_THAT(Cells(job, {.top_k = 1}),
              ElementsAre("row int64, y_indices int64, y_values float32", "0 1 6.0"));
}

TEST(CellsTest, NamesAreKeptApartEvenWithNoRows) {
  using enum FieldType;
  const Schema schema = {{{"output_y", kInt32}, {"row", kInt32}, Lists().fields[0], {"y", kInt32}}};
  EXPECT_THAT(Cells(Job(kDouble, schema, {})),
              ElementsAre("row int64, output_y int32, column_row int32, y int32, "
                          "output_output_y float32[-1]"));
}

TEST(CellsTest, AnIntegerThatNoTableHoldsIsABadRow) {
  const Job job("g (int64[n,k] x) => (uint64[n,k] y) { y = Cast<to = 13>(x) }",
                Lists(FieldType::kInt64), {{List<int64_t>({-1})}});
  EXPECT_THAT(Cells(job).back(), HasSubstr("row 0: output \"y\": expected an int64 for a table"));
}

}  // namespace
}  // namespace sluice
