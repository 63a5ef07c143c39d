// Data sets from the real writer: what their checksums catch, in ordinary reads and in Verify.
#include "mindrecord/checksums.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "mindrecord/places.h"
#include "mindrecord/reader.h"
#include "mindrecord/testing/edit_index.h"
#include "mindrecord/testing/fixture.h"
#include "mindrecord/testing/read_json.h"
#include "mindrecord/verify.h"
#include "mindrecord/writer/writer.h"
#include "runtime/base/crc32c.h"
#include "runtime/base/file.h"
#include "runtime/testing/test.h"

namespace sluice::mindrecord {
namespace {

namespace fs = std::filesystem;
using std::string_literals::operator""s;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;
using enum FieldType;

std::string Sealed(const std::string& body) {
  const uint32_t crc = Crc32c(body);
  return body + std::string(reinterpret_cast<const char*>(&crc), sizeof(crc));
}

TEST(GroupChecksumsTest, HasTheDocumentedBytes) {
  const Schema schema{{{"a", kBytes}, {"b", kBytes}}};
  GroupChecksums checksums(schema, RecordKind::kBlob, 5);
  const std::string payload = "\0\0\0\0\0\0\0\x09"s + "123456789" + std::string(8, '\0');
  checksums.Add(payload);
  const std::string entry = checksums.Encode();
  EXPECT_EQ(entry, Sealed(entry.substr(0, 36)));
  EXPECT_EQ(absl::BytesToHexString(entry.substr(0, 36)),
            "010000000100000005000000000000000200000001000000"
            "19000000839206e300000000");

  ASSERT_OK_AND_ASSIGN(const GroupChecksums decoded,
                       GroupChecksums::Decode(entry, schema, RecordKind::kBlob, 5));
  EXPECT_TRUE(decoded.Matches(0, payload));
  EXPECT_FALSE(decoded.Matches(0, payload.substr(0, 24) + '\1'));
  EXPECT_THAT(GroupChecksums::Decode(entry, schema, RecordKind::kBlob, 6), IsError("for others"));
  EXPECT_THAT(GroupChecksums::Decode(entry, {{{"a", kBytes}}}, RecordKind::kBlob, 5),
              IsError("for others"));
}

class ChecksumsTest : public testing::Test {
 protected:
  // Row 4 is `"ZGF0YTQ=" [4,300] 4 "n4" [0.5]`.
  static std::vector<Row> Rows(int begin, int end) {
    std::vector<Row> rows;
    for (int i = begin; i < end; ++i) {
      rows.push_back({absl::StrCat("data", i), Tensor::From<int32_t>({2}, {i, 300}), i,
                      absl::StrCat("n", i), Tensor::From<float>({1}, {0.5})});
    }
    return rows;
  }

  static void Finish(absl::StatusOr<Writer> writer, const std::vector<Row>& rows) {
    ASSERT_OK(writer);
    ASSERT_OK(writer->Write(rows));
    ASSERT_OK(writer->Commit());
  }

  void Write(const std::vector<Row>& rows) const {
    Finish(Writer::Create(path, schema,
                          {.header_size = 16 << 10, .page_size = 32 << 10, .overwrite = true}),
           rows);
  }

  // Writes `rows`, but leaves the index that was there.
  void WriteUnderTheOldIndex(const std::vector<Row>& rows) const {
    fs::copy_file(path + ".db", path + ".old");
    Write(rows);
    fs::rename(path + ".old", path + ".db");
  }

  // In the first group.
  Range RecordOf(int row, RecordKind kind) const {
    const RowGroup group = Reader::Open(path)->header().groups[0];
    const Places places = FindPlaces(*InputFile::Open(path), group, kind);
    const int64_t page = group.extent(kind).page_offset;
    return {page + places.records[row].offset, page + places.records[row + 1].offset};
  }

  static void Flip(const std::string& file, int64_t offset, int bit = 0) {
    std::byte byte{};
    ASSERT_OK(InputFile::Open(file)->ReadAt(offset, {&byte, 1}));
    DamageBytes(file, offset, std::string(1, static_cast<char>(byte ^ std::byte(1 << bit))));
  }

  std::vector<int> FailingRows() const {
    const Reader reader = Reader::Open(path).value();
    std::vector<int> rows;
    for (int i = 0; i < reader.num_rows(); ++i) {
      if (!reader.Read(i, schema.AllColumns()).ok()) rows.push_back(i);
    }
    return rows;
  }

  std::vector<std::string> Findings() const {
    std::vector<std::string> messages;
    const VerifyReport report = Verify(path).value();
    messages.reserve(report.findings.size());
    for (const Finding& finding : report.findings) messages.push_back(finding.message);
    return messages;
  }

  void ExpectEveryFlipIsReported(int row) const {
    for (const RecordKind kind : {RecordKind::kRaw, RecordKind::kBlob}) {
      const Range record = RecordOf(row, kind);
      const std::string place = absl::StrCat(path, ": row ", row, ": ");
      for (int64_t bit = 8 * record.begin; bit < 8 * record.end; ++bit) {
        SCOPED_TRACE(bit);
        Flip(path, bit / 8, static_cast<int>(bit % 8));
        ASSERT_THAT(FailingRows(), ElementsAre(row));
        ASSERT_THAT(Findings(), ElementsAre(StartsWith(place)));
        Batch batch;
        ASSERT_THAT(Reader::Open(path)->ReadBatch({4, 2, 0, 1, 3}, schema.AllColumns(), batch),
                    IsError(place));
        Flip(path, bit / 8, static_cast<int>(bit % 8));
      }
    }
    EXPECT_THAT(Findings(), IsEmpty());
  }

  const std::string path = TestDirectory() + "/data";
  Schema schema = {{{"data", kBytes},
                    {"ids", kInt32, Shape{-1}},
                    {"label", kInt32},
                    {"name", kString},
                    {"weights", kFloat32, Shape{1}}}};
};

TEST_F(ChecksumsTest, EveryFlippedBitIsReportedWithItsRow) {
  Write(Rows(0, 5));
  for (const int row : {0, 4}) ExpectEveryFlipIsReported(row);
}

TEST_F(ChecksumsTest, EvenInARecordThatHoldsNoValue) {
  schema = {{{"label", kInt32}}};
  Write({{0}, {1}, {2}, {3}, {4}});
  ExpectEveryFlipIsReported(2);
  schema = {{{"data", kBytes}}};
  Write({{"a"s}, {"b"s}, {"c"s}, {"d"s}, {"e"s}});
  ExpectEveryFlipIsReported(2);
}

TEST_F(ChecksumsTest, DamageToOneBlobFieldSparesTheOthers) {
  Write(Rows(0, 5));
  Flip(path, RecordOf(1, RecordKind::kBlob).end - 1);
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(path));
  EXPECT_OK(reader.Read(1, {0, 1, 2, 3}));
  EXPECT_OK(reader.Read(1, {1}));
  EXPECT_THAT(reader.Read(1, {4}), IsError("is damaged: expected the checksum "));
}

TEST_F(ChecksumsTest, DamageToTheTableIsNotBlamedOnRows) {
  Write(Rows(0, 5));
  ASSERT_OK_AND_ASSIGN(const std::string index, ReadFile(path + ".db"));
  const size_t entry = index.find("\1\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\3\0\0\0\5\0\0\0"s);
  ASSERT_NE(entry, index.npos);
  for (int i = 0; i < 24 + 5 * 16 + 4; ++i) {
    Flip(path + ".db", entry + i, i % 8);
    ASSERT_THAT(FailingRows(), IsEmpty());
    ASSERT_THAT(Findings(), ElementsAre(StartsWith(path + ".db: checksums of the blob records")));
    Flip(path + ".db", entry + i, i % 8);
  }
  EditIndex(path, "UPDATE SLUICE_CHECKSUMS SET FIRST_ROW = 1 WHERE KIND = 0");
  EXPECT_THAT(Findings(), ElementsAre(HasSubstr("found 1 for others")));
}

TEST_F(ChecksumsTest, ANewerVersionIsRefused) {
  Write(Rows(0, 5));
  EditIndex(path, absl::StrCat("UPDATE SLUICE_CHECKSUMS SET ENTRY = x'",
                               absl::BytesToHexString(Sealed("\2\0\0\0"s)), "'"));
  EXPECT_THAT(ReadJson(path, 0), HasSubstr("expected version 1, found 2; a newer Sluice"));
  EXPECT_THAT(Verify(path), IsError("a newer Sluice"));
}

// MindSpore rebuilds the rest of the index, and leaves the table as it was.
TEST_F(ChecksumsTest, OldRowsStayCheckedAfterAnAppendThatAddsNoChecksums) {
  Write(Rows(0, 5));
  fs::copy_file(path + ".db", path + ".old");
  Finish(Writer::Append(path), Rows(5, 1500));
  EditIndex(path, "ATTACH '" + path + ".old' AS old; DELETE FROM main.SLUICE_CHECKSUMS;" +
                      "INSERT INTO main.SLUICE_CHECKSUMS SELECT * FROM old.SLUICE_CHECKSUMS");
  ASSERT_OK_AND_ASSIGN(const VerifyReport report, Verify(path));
  EXPECT_EQ(report.num_findings, 0);
  EXPECT_EQ(report.rows_with_checksums, 5);
  Flip(path, RecordOf(4, RecordKind::kBlob).end - 1);
  Flip(path, RecordOf(5, RecordKind::kBlob).end - 1);
  EXPECT_THAT(FailingRows(), ElementsAre(4));
}

TEST_F(ChecksumsTest, AnIndexOfDataOfOtherSizesIsIgnored) {
  Write(Rows(0, 8));
  WriteUnderTheOldIndex(Rows(100, 108));
  EXPECT_THAT(FailingRows(), IsEmpty());
  EXPECT_THAT(Findings(), ElementsAre(HasSubstr("they were made for other data")));
}

TEST_F(ChecksumsTest, AnIndexOfDataOfTheSameSizesIsBlamed) {
  std::vector<Row> reversed = Rows(9, 11);
  std::ranges::reverse(reversed);
  for (const auto& [before, after] :
       {std::pair(Rows(10, 18), Rows(20, 28)), std::pair(Rows(9, 11), reversed)}) {
    Write(before);
    WriteUnderTheOldIndex(after);
    EXPECT_THAT(ReadJson(path, 0), HasSubstr("found the checksums of other data"));
    EXPECT_THAT(Findings(), ElementsAre(StartsWith(path + ".db: ")));
    EXPECT_EQ(Verify(path)->damaged_rows, 0);
  }
}

TEST_F(ChecksumsTest, AReaderOutlivesAnAppendAndAnOverwrite) {
  Write(Rows(10, 15));
  ASSERT_OK_AND_ASSIGN(const Reader before_append, Reader::Open(path));
  ASSERT_OK_AND_ASSIGN(const Reader before_overwrite, Reader::Open(path));
  Finish(Writer::Append(path), Rows(15, 18));
  Flip(path, RecordOf(1, RecordKind::kBlob).end - 1);
  EXPECT_THAT(ReadJson(before_append, 1), HasSubstr("is damaged"));
  EXPECT_THAT(ReadJson(before_append, 4), HasSubstr(R"(14 "n14")"));
  Write(Rows(20, 25));
  EXPECT_THAT(ReadJson(before_overwrite, 4), HasSubstr(R"(14 "n14")"));
}

// Verify.

TEST_F(ChecksumsTest, VerifyComparesTheIndexWithTheData) {
  const std::pair<std::string, std::string> cases[] = {
      {"UPDATE INDEXES SET label_0 = 9 WHERE ROW_ID = 2",
       R"(row 2: column "label": expected 2, as in the data file, found 9)"},
      {"UPDATE INDEXES SET name_0 = NULL WHERE ROW_ID = 4",
       R"("n4", as in the data file, found NULL)"},
      {"UPDATE INDEXES SET PAGE_ID_BLOB = 7", "ROW_ID 0: expected the PAGE_ID_BLOB 0, as in"},
      {"UPDATE INDEXES SET PAGE_OFFSET_RAW = 1 WHERE ROW_ID = 3",
       "ROW_ID 3: expected the PAGE_OFF"},
      {"UPDATE INDEXES SET ROW_ID = 9 WHERE ROW_ID = 1", "expected the ROW_ID 1, as in"},
      {"DELETE FROM INDEXES WHERE ROW_ID = 1", "expected 5 rows"},
      {"ALTER TABLE INDEXES DROP COLUMN name_0", "no such column"},
      {"UPDATE SHARD_NAME SET NAME = 'x'", "expected the SHARD_NAME"},
  };
  for (const auto& [sql, message] : cases) {
    Write(Rows(0, 5));
    EditIndex(path, sql);
    EXPECT_THAT(Findings(), ElementsAre(AllOf(StartsWith(path + ".db: "), HasSubstr(message))));
    EXPECT_EQ(Verify(path)->damaged_rows, 0);
  }
}

TEST_F(ChecksumsTest, VerifyTakesAnyFloatOrStringInTheIndex) {
  schema = {{{"a", kFloat32}, {"b", kFloat64}, {"c", kString}}};
  Write({{0.1f, 0.1, "007"s}, {NAN, NAN, "a\0b"s}, {INFINITY, 5e-324, ""s}, {2.f, -0., "\"猫"s}});
  EXPECT_THAT(Findings(), IsEmpty());
  EditIndex(path, "UPDATE INDEXES SET b_0 = 0.1000000001 WHERE ROW_ID = 0");
  EXPECT_THAT(Findings(), Not(IsEmpty()));
}

TEST_F(ChecksumsTest, VerifyReportsATornTailOnce) {
  Write(Rows(0, 5));
  fs::resize_file(path, RecordOf(2, RecordKind::kRaw).end - 1);
  EXPECT_THAT(Findings(), ElementsAre(StartsWith(path + ": rows 2 to 4: truncated")));
  EXPECT_EQ(Verify(path)->damaged_rows, 3);
}

TEST_F(ChecksumsTest, VerifyFindsAWrongLengthThatNoReadMeets) {
  const Fixture data = WriteFixture(path, {{{"label", kInt32}}}, {{0}, {1}, {2}});
  EXPECT_THAT(Findings(), IsEmpty());
  Flip(path, data.rows[1].blob.begin + 2);
  EXPECT_EQ(ReadJson(path, 1), "1");
  EXPECT_THAT(Findings(), ElementsAre(HasSubstr("rows 0 to 2: a length in its row group")));
}

}  // namespace
}  // namespace sluice::mindrecord
