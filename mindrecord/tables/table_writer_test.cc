#include "mindrecord/tables/table_writer.h"

#include <array>
#include <bit>
#include <cmath>
#include <filesystem>
#include <random>
#include <string>

#include "mindrecord/reader.h"
#include "mindrecord/tables/record_sizes.h"
#include "mindrecord/tables/testing/read_bytes.h"

namespace sluice::mindrecord {
namespace {

using ::testing::HasSubstr;

// Returns the bytes of the file.
absl::StatusOr<std::string> WriteTable(const std::string& path, const std::vector<Field>& fields,
                                       std::span<const Row> rows, size_t batch = 1000) {
  SLUICE_ASSIGN_OR_RETURN(const auto writer, CreateTable(path, *TableFormatFromPath(path), fields));
  for (size_t i = 0; i < rows.size(); i += batch) {
    SLUICE_RETURN_IF_ERROR(writer->Write(rows.subspan(i, std::min(batch, rows.size() - i))));
  }
  SLUICE_RETURN_IF_ERROR(writer->Commit());
  return ReadFile(path);
}

const Schema kSchema = {{{"a", FieldType::kInt32},
                         {"b", FieldType::kInt64},
                         {"c", FieldType::kFloat32},
                         {"d", FieldType::kFloat64},
                         {"e", FieldType::kString},
                         {"f", FieldType::kBytes},
                         {"g", FieldType::kFloat32, Shape{-1, 2}},
                         {"h", FieldType::kInt64, Shape{2, 1, 2}}}};

std::vector<Row> RandomRows() {
  std::mt19937_64 random(1);
  const auto integer = [&] { return static_cast<int64_t>(random()); };
  const auto real = [&] { return std::bit_cast<float>(static_cast<uint32_t>(random())); };
  std::vector<Row> rows;
  for (int i = 0; i < 2000; ++i) {
    std::string text;
    std::string bytes;
    std::vector<float> reals;
    for (int n = i % 5; n > 0; --n) {
      text += std::array{"x", "1", " ", ",", ";", "\"", "\n", "é", "NA"}[random() % 9];
      bytes += static_cast<char>(random());
      reals.insert(reals.end(), {real(), i == 1 ? -INFINITY : real()});
    }
    rows.push_back({static_cast<int32_t>(random()), integer(), i == 0 ? -0.0F : real(),
                    std::bit_cast<double>(random()), text, bytes, Tensor::From({i % 5, 2}, reals),
                    Tensor::From<int64_t>({2, 1, 2}, {integer(), 0, -1, integer()})});
  }
  return rows;
}

std::string RowText(const Row& row) {
  std::string text;
  for (size_t i = 0; i < row.size(); ++i) {
    if (i > 0) text += ' ';
    AppendJson(kSchema.fields[i], row[i], text);
  }
  return text;
}

class TableWriterTest : public testing::TestWithParam<std::string> {
 protected:
  std::string NewPath() { return TestDirectory() + "/t." + GetParam(); }
};

TEST_P(TableWriterTest, ValuesComeBack) {
  const std::vector<Row> rows = RandomRows();
  const std::string path = NewPath();
  ASSERT_OK(WriteTable(path, kSchema.fields, rows));
  TableText table;
  if (GetParam() == "mindrecord") {
    ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(path));
    for (int64_t i = 0; i < reader.num_rows(); ++i) {
      table.rows.push_back(RowText(reader.Read(i, kSchema.AllColumns()).value()));
    }
  } else {
    const std::optional<Schema> schema =
        GetParam() == "parquet" ? std::nullopt : std::optional(kSchema);
    ASSERT_OK_AND_ASSIGN(table, ReadTableText(path, {.schema = schema}));
    EXPECT_EQ(table.schema, kSchema.ToString());
  }
  ASSERT_EQ(table.rows.size(), rows.size());
  for (size_t i = 0; i < rows.size(); ++i) ASSERT_EQ(table.rows[i], RowText(rows[i]));
}

TEST_P(TableWriterTest, BatchesDoNotChangeTheBytes) {
  const std::vector<Row> rows = RandomRows();
  ASSERT_OK_AND_ASSIGN(const std::string whole, WriteTable(NewPath(), kSchema.fields, rows, 5000));
  ASSERT_OK_AND_ASSIGN(const std::string pieces, WriteTable(NewPath(), kSchema.fields, rows, 7));
  EXPECT_TRUE(whole == pieces);
}

TEST_P(TableWriterTest, AFailureLeavesTheEarlierFileAndNothingElse) {
  const std::string path = NewPath();
  const std::vector<Field> fields = {{"a b", FieldType::kFloat32, Shape{2}}};
  ASSERT_OK_AND_ASSIGN(const std::string earlier, WriteTable(path, fields, {}));
  const auto count_files = [&] {
    return std::distance(
        std::filesystem::directory_iterator(std::filesystem::path(path).parent_path()), {});
  };
  const auto files = count_files();
  const std::vector<Row> rows = {{Tensor::From<float>({2}, {1, 2})},
                                 {Tensor::From<float>({1}, {1})}};
  EXPECT_THAT(WriteTable(path, fields, rows, 1),
              IsError(R"(row 1: column "a b": expected float32[2], found float32[1])"));
  EXPECT_TRUE(ReadFile(path).value() == earlier);
  EXPECT_EQ(count_files(), files);
}

INSTANTIATE_TEST_SUITE_P(, TableWriterTest,
                         testing::Values("jsonl", "csv", "tsv", "parquet", "mindrecord"));

TEST(CsvWriterTest, TextIsNeverAFormula) {
  const std::vector<Row> rows = {
      {"=1+1", -1.5}, {" @x", 1e300}, {"-2", NAN * 1.0}, {"\t+", 0.0}, {"a;=\"b\"", 0.1}};
  EXPECT_EQ(WriteTable(TestDirectory() + "/t.csv",
                       {{"+s", FieldType::kString}, {"x", FieldType::kFloat64}}, rows)
                .value(),
            "\"'+s\",\"x\"\n\"'=1+1\",-1.5\n\"' "
            "@x\",1e+300\n\"'-2\",NaN\n\"'\t+\",0.0\n\"a;=\"\"b\"\"\",0.1\n");
}

TEST(ParquetTest, WritesAndReadsSeveralRowGroups) {
  std::vector<Row> rows;
  rows.reserve(40);
  for (int32_t i = 0; i < 40; ++i) rows.push_back({std::string(1 << 20, static_cast<char>(i)), i});
  const std::string path = TestDirectory() + "/t.parquet";
  ASSERT_OK(WriteTable(path, {{"blob", FieldType::kBytes}, {"n", FieldType::kInt32}}, rows));
  ASSERT_OK_AND_ASSIGN(const TableText table, ReadTableText(path, {.columns = {"n"}}));
  ASSERT_EQ(table.rows.size(), 40);
  for (int i = 0; i < 40; ++i) EXPECT_EQ(table.rows[i], absl::StrCat(i));
}

TEST(ParquetTest, NoticesDamage) {
  ASSERT_OK_AND_ASSIGN(std::string bytes,
                       WriteTable(TestDirectory() + "/t.parquet", kSchema.fields, RandomRows()));
  EXPECT_THAT(Summary(ReadBytes("t.parquet", bytes.substr(0, 999))),
              HasSubstr("t.parquet: cannot read as Parquet"));
  bytes[999] ^= 1;
  EXPECT_THAT(ReadBytes("t.parquet", bytes), IsError("t.parquet: damaged at or after row 0"));
}

TEST(RecordSizesTest, FollowTheRows) {
  constexpr int64_t kMiB = 1 << 20;
  const TableInfo small = {.total_bytes = 5000, .max_row_bytes = 100};
  EXPECT_EQ(SuitablePageSize(small, 1), kMiB);
  EXPECT_EQ(SuitableHeaderSize(small, 1, kMiB), kMiB);
  const TableInfo large = {.total_bytes = 150000 * kMiB, .max_row_bytes = 15 * kMiB};
  EXPECT_EQ(SuitablePageSize(large, 1), 32 * kMiB);
  EXPECT_EQ(SuitableHeaderSize(large, 1, 32 * kMiB), 64 * kMiB);
  EXPECT_EQ(SuitableHeaderSize(large, 100, 32 * kMiB), kMiB);
  EXPECT_EQ(SuitablePageSize({.total_bytes = 40 * kMiB, .max_row_bytes = 40 * kMiB}, 1),
            128 * kMiB);
}

}  // namespace
}  // namespace sluice::mindrecord
