// JSON Lines, TFRecord, .npy and folders of images. tests/interop/tables_check.py has other
// writers' Parquet.
#include <filesystem>
#include <numeric>
#include <string>

#include "mindrecord/tables/testing/read_bytes.h"
#include "runtime/tensor/npy.h"

namespace sluice::mindrecord {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Json(std::string_view text, const TableOptions& options = {}) {
  return Summary(ReadBytes("t.jsonl", text, options));
}

// A row for each value of the column "a".
std::string Column(const std::vector<std::string_view>& values, const TableOptions& options = {}) {
  std::string text;
  for (const std::string_view value : values) absl::StrAppend(&text, "{\"a\":", value, "}\n");
  return Json(text, options);
}

TableOptions As(FieldType type, std::optional<Shape> shape = std::nullopt) {
  return {.schema = Schema{{{"a", type, std::move(shape)}}}};
}

TEST(JsonLinesTest, FlattensObjectsAndFillsInWhatRowsLack) {
  EXPECT_EQ(
      Json("\ufeff{\"m\":null,\"b\":true}\r\n\n {\"b\":false,\"m\":{\"x\":1,\"y\":{\"z\":\"s\"}}}"),
      R"(b int32, m_x float64, m_y_z string | 1 "NaN" "" | 0 1.0 "s")");
}

TEST(JsonLinesTest, KeepsNumbersAndStrings) {
  EXPECT_EQ(Column({"1", "2.5", "NaN", "-Infinity", "\"Infinity\""}),
            R"(a float64 | 1.0 | 2.5 | "NaN" | "-Infinity" | "Infinity")");
  EXPECT_EQ(Column({"\"12\"", R"("\" NaN")", "\"NaN\""}), R"(a string | "12" | "\" NaN" | "NaN")");
  EXPECT_EQ(Column({"1", "18446744073709551615", "-123456789012345678901234"}),
            R"(a string | "1" | "18446744073709551615" | "-123456789012345678901234")");
  EXPECT_EQ(Column({"1.50", "true", "\"x\""}), R"(a string | "1.50" | "true" | "x")");
}

TEST(JsonLinesTest, FindsTheShapeOfLists) {
  EXPECT_EQ(Column({"[[1,2]]", "[[3,4]]"}), "a int64[1,2] | [[1,2]] | [[3,4]]");
  EXPECT_EQ(Column({"[]", "[[1,2]]", "null"}), "a int64[-1,2] | [] | [[1,2]] | []");
  EXPECT_EQ(Column({"[1]", "[null,0.5]"}), R"(a float64[-1] | [1.0] | ["NaN",0.5])");
  EXPECT_EQ(Column({"[1,2]", "null"}),
            R"(a int64[2] | [1,2] | line 2: column "a": expected int64[2], found no value)");
}

TEST(JsonLinesTest, KeepsOtherListsAsJson) {
  EXPECT_EQ(Column({"[[1],[2,3]]"}), R"(a string | "[[1],[2,3]]")");
  EXPECT_EQ(Column({"[1,[2]]", "[[],1]", "[1,[]]"}),
            R"(a string | "[1,[2]]" | "[[],1]" | "[1,[]]")");
  EXPECT_EQ(Column({"[[1]]", "[[1,2],[3,4]]"}), R"(a string | "[[1]]" | "[[1,2],[3,4]]")");
  EXPECT_EQ(Column({"[9007199254740993]", "[0.5]"}),
            R"(a string | "[9007199254740993]" | "[0.5]")");
  EXPECT_EQ(Column({R"(["x:", {"k": [1], "l": null}])"}),
            R"(a string | "[\"x:\",{\"k\":[1],\"l\":null}]")");
}

TEST(JsonLinesTest, ConvertsToAGivenSchema) {
  EXPECT_EQ(Column({"\"aGk=\"", "\"?\""}, As(FieldType::kBytes)),
            R"(a bytes | "aGk=" | line 2: column "a": expected bytes in base64, found "?")");
  EXPECT_EQ(Column({"\"9007199254740993\""}, As(FieldType::kInt64)), "a int64 | 9007199254740993");
  ASSERT_OK_AND_ASSIGN(
      const TableText table,
      ReadBytes("t.jsonl", "{\"a\":[1,2,3,4]}\n{\"a\":[[1],[2]]}\n{\"a\":[1,2.5]}\n{\"a\":\"x\"}",
                As(FieldType::kInt32, Shape{-1, 2})));
  EXPECT_THAT(table.rows, ElementsAre("[[1,2],[3,4]]", HasSubstr("found an array of shape [2,1]"),
                                      HasSubstr("element 1: expected a value that int32 holds"),
                                      HasSubstr("found \"x\"")));
}

TEST(JsonLinesTest, ReportsBadLines) {
  ASSERT_OK_AND_ASSIGN(
      const TableText table,
      ReadBytes("t.jsonl", "title\n{\"a\":1}\n{\"a\":\n{\"a\":1,\"a\":2}\n{\"a\":3} x\n{\"a\":4}",
                {.skip_bad_rows = true}));
  EXPECT_THAT(table.rows, ElementsAre(HasSubstr("--skip_lines=1"), "1",
                                      HasSubstr(R"(line 3: expected valid JSON at or after "a")"),
                                      HasSubstr(R"(line 4: column "a": expected one value)"),
                                      HasSubstr("line 5: expected valid JSON"), "4"));
  EXPECT_THAT(Json("[{\"a\":1}]"), HasSubstr("jq -c '.[]'"));
  EXPECT_THAT(Column({std::string(100000, '[')}), HasSubstr("at most 32 levels"));
  std::string text;
  for (int i = 0; i < 2000; ++i) absl::StrAppend(&text, "{\"k", i, "\":1}\n");
  EXPECT_THAT(Json(text), HasSubstr("line 1002: expected at most 1000 columns that the first row"));
}

TEST(TfRecordTest, ReadsEveryKindOfFeature) {
  const std::string bytes =
      TfExampleRecord(BytesFeature("image/encoded", {"ok"}) + BytesFeature("name", {"a"}) +
                      BytesFeature("tags", {"x"}) + FloatFeature("box", {0.1F, 2}) +
                      IntegerFeature("label", {-1}) + IntegerFeature("ids", {5})) +
      TfExampleRecord(IntegerFeature("ids", {}) + IntegerFeature("label", {1LL << 62}) +
                      FloatFeature("box", {3, 4}) + BytesFeature("tags", {"y", "z"}) +
                      BytesFeature("image/encoded", {"\xff"}));
  EXPECT_EQ(
      Summary(ReadBytes("train-00000-of-00001", bytes)),
      "box float32[2], ids int64[-1], image_encoded bytes, label int64, name string, tags string"
      R"( | [0.1,2.0] [5] "b2s=" -1 "a" "[\"x\"]")"
      R"( | [3.0,4.0] [] "/w==" 4611686018427387904 "" "[\"y\",\"z\"]")");
}

TEST(TfRecordTest, ReadsNumbersThatAreNotPacked) {
  const std::string feature =
      WireField(1, WireField(1, "a") + WireField(2, WireField(3, "\x08\x01\x08\x96\x01")));
  EXPECT_EQ(Summary(ReadBytes("t.tfrecord", TfExampleRecord(feature))), "a int64[2] | [1,150]");
}

TEST(TfRecordTest, NoticesEveryFlippedBitAndEveryCut) {
  const std::string record = TfExampleRecord(IntegerFeature("a", {7}));
  for (size_t i = 0; i < record.size(); ++i) {
    std::string damaged = record;
    damaged[i] ^= static_cast<char>(1 << i % 8);
    EXPECT_THAT(ReadBytes("t.tfrecord", absl::StrCat(record, damaged, record)),
                IsError("t.tfrecord: row 1: "));
    if (i > 0)
      EXPECT_THAT(ReadBytes("t.tfrecord", record + record.substr(0, i)),
                  IsError("row 1: truncated"));
  }
  std::string damaged = record;
  damaged[14] ^= 1;
  EXPECT_EQ(Summary(ReadBytes("t.tfrecord", damaged + record, {.skip_bad_rows = true})),
            "a int64 | row 0: damaged: the record does not match its checksum | 7");
}

TEST(TfRecordTest, RefusesOtherMessages) {
  EXPECT_THAT(ReadBytes("t.tfrecord", TfRecord(WireField(1, "") + WireField(2, ""))),
              IsError("SequenceExample"));
  EXPECT_THAT(ReadBytes("t.tfrecord", TfRecord("plain text")),
              IsError("row 0: expected a tf.train.Example"));
}

// One stored block, whose CRC-32 is `crc`.
std::string Gzip(std::string_view bytes, std::string_view crc) {
  const auto size = static_cast<char>(bytes.size());
  return std::string{'\x1f', '\x8b', 8, 0, 0, 0, 0, 0, 0, 3, 1, size, 0, static_cast<char>(~size),
                     '\xff'} +
         absl::StrCat(bytes, crc) + std::string{size, 0, 0, 0};
}

TEST(GzipTest, IsReadAndChecked) {
  const std::string bytes = Gzip("123456789", "\x26\x39\xf4\xcb");
  const TableOptions options = {.header_rows = 0};
  EXPECT_EQ(Summary(ReadBytes("t.csv.gz", bytes, options)), "column_1 int64 | 123456789");
  EXPECT_THAT(ReadBytes("t.csv.gz", bytes.substr(0, 20), options), IsError("cannot decompress"));
  EXPECT_THAT(ReadBytes("t.csv.gz", Gzip("123456789", "abcd"), options),
              IsError("cannot decompress"));
}

std::string Npy(const Tensor& tensor) {
  const std::string path = TestDirectory() + "/t.npy";
  EXPECT_OK(WriteNpy(path, tensor));
  return Summary(ReadTableText(path));
}

TEST(NpyTableTest, TakesRowsAlongTheFirstAxis) {
  EXPECT_EQ(Npy(Tensor::From<uint8_t>({2, 1, 2}, {1, 2, 3, 255})),
            "data int32[1,2] | [[1,2]] | [[3,255]]");
  EXPECT_EQ(Npy(Tensor::From<float>({2}, {0.1F, 2})), "data float32 | 0.1 | 2.0");
  EXPECT_EQ(Npy(Tensor::From<uint64_t>({2}, {1, ~0ULL})),
            R"(data string | "1" | "18446744073709551615")");
  EXPECT_EQ(Npy(Tensor::FromStrings({2}, {"é", "bc"}).value()), R"(data string | "é" | "bc")");
  EXPECT_THAT(Npy(Tensor::From<float>({}, {1})), HasSubstr("found the shape []"));
}

TEST(NpyTableTest, ReadsFortranOrderInBatches) {
  constexpr int kRows = 70000;
  std::vector<int32_t> numbers(2 * kRows);
  std::iota(numbers.begin(), numbers.end(), 0);
  const std::string path = TestDirectory() + "/t.npy";
  ASSERT_OK(WriteNpy(path, Tensor::From({kRows, 2}, numbers)));
  ASSERT_OK_AND_ASSIGN(std::string bytes, ReadFile(path));
  bytes.replace(bytes.find("False"), 5, "True ");
  ASSERT_OK_AND_ASSIGN(const TableText table, ReadBytes("t.npy", bytes));
  ASSERT_EQ(table.rows.size(), kRows);
  for (int i = 0; i < kRows; ++i)
    ASSERT_EQ(table.rows[i], absl::StrCat("[", i, ",", kRows + i, "]"));
}

TEST(ImageTableTest, LabelsByFolderAndCountsStrayFiles) {
  const std::filesystem::path root = TestDirectory();
  for (const char* name : {"dog/b.JPG", "cat/x/a.png", "cat/Thumbs.db", "cat/._a.png", "README",
                           "__MACOSX/cat/._a.png"}) {
    std::filesystem::create_directories((root / name).parent_path());
    ASSERT_OK(WriteFileAtomically(root / name, "hi"));
  }
  ASSERT_OK_AND_ASSIGN(TableText table, ReadTableText(root));
  EXPECT_EQ(Summary(table),
            "file_name string, folder string, image bytes, label int64"
            R"( | "cat/x/a.png" "cat" "aGk=" 0 | "dog/b.JPG" "dog" "aGk=" 1)");
  EXPECT_THAT(table.notes, ElementsAre("skipped 3 stray files, such as README"));
  EXPECT_EQ(
      Summary(ReadTableText(root, {.columns = {"label"}, .types = {{"label", FieldType::kInt32}}})),
      "label int32 | 0 | 1");

  ASSERT_OK(WriteFileAtomically(root / "cover.png", "hi"));
  ASSERT_OK_AND_ASSIGN(table, ReadTableText(root));
  EXPECT_THAT(table.notes, testing::Contains(HasSubstr("no label, as cover.png is outside")));
}

}  // namespace
}  // namespace sluice::mindrecord
