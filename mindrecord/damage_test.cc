// One test for each kind of damage to files without checksums: what the error says, and which rows
// are still read.
#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "mindrecord/reader.h"
#include "mindrecord/testing/edit_index.h"
#include "mindrecord/testing/fixture.h"
#include "mindrecord/testing/read_json.h"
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
using testing::StartsWith;
using enum FieldType;

class DamageTest : public testing::Test {
 protected:
  // Six rows, by default in two groups of three. Row 4 is `"YWI=" [4,300] 4 "n4"`.
  void Write(FixtureOptions options = {}) {
    options.rows_per_group = 3;
    const Schema schema{
        {{"data", kBytes}, {"ids", kInt32, Shape{-1}}, {"label", kInt32}, {"name", kString}}};
    std::vector<Row> rows(6);
    for (int i = 0; i < 6; ++i) {
      rows[i] = {"ab"s, Tensor::From<int32_t>({2}, {i, 300}), i, absl::StrCat("n", i)};
    }
    data = WriteFixture(path, schema, rows, options);
  }

  std::string Read(int64_t row) const { return ReadJson(data.shards[0], row); }

  std::vector<int> LostRows() const {
    std::vector<int> lost;
    for (int i = 0; i < 6; ++i) {
      if (Read(i) != absl::StrCat("\"YWI=\" [", i, ",300] ", i, " \"n", i, "\"")) lost.push_back(i);
    }
    return lost;
  }

  std::string OpenWithHeaderEdit(std::string_view from, std::string_view to) {
    Write({.write_index = false});
    EditHeader(path, from, to);
    return std::string(Reader::Open(path).status().message());
  }

  std::string OpenFileOf(std::string_view bytes) const {
    EXPECT_OK(WriteFileAtomically(path, bytes));
    return std::string(Reader::Open(path).status().message());
  }

  // Stores a value in a field that it does not suit. A string is stored in a blob field as it is.
  std::string ReadValue(const Field& field, const Value& value) const {
    WriteFixture(path, {{field}}, {{value}}, {.write_index = false});
    return ReadJson(path, 0);
  }

  const std::string path = TestDirectory() + "/data";
  Fixture data;
};

// Files that are something else.

TEST_F(DamageTest, MissingFile) {
  EXPECT_THAT(Reader::Open(path), IsError(path + ": cannot open: No such file"));
}

TEST_F(DamageTest, PrefixOfTheShards) {
  Write({.shards = 2});
  EXPECT_THAT(Reader::Open(path), IsError("name a shard, such as " + path + "0"));
}

TEST_F(DamageTest, EmptyFile) {
  EXPECT_EQ(OpenFileOf(""), path + ": expected a MindRecord file, found an empty file");
}

TEST_F(DamageTest, TextFile) {
  EXPECT_THAT(OpenFileOf("a,b\n1,2\n3,4\n"), HasSubstr(R"(JSON header, found "a,b\x0a1,2)"));
}

TEST_F(DamageTest, IndexInPlaceOfData) {
  Write();
  EXPECT_THAT(Reader::Open(path + ".db"), IsError("found an SQLite database"));
}

TEST_F(DamageTest, NeverCommitted) {
  EXPECT_THAT(OpenFileOf(std::string(100, '\0')), HasSubstr("did its writer commit?"));
}

TEST_F(DamageTest, Encrypted) {
  EXPECT_THAT(OpenFileOf("\0\0\1\0\xd8\x5e\x3a\x7f........AES-GCMENCRYPT"s),
              HasSubstr("found an encrypted one"));
}

TEST_F(DamageTest, Hashed) {
  Write();
  DamageBytes(path, fs::file_size(path), std::string(32, 'x') + "\0\0\0\x20HASH"s);
  EXPECT_THAT(Reader::Open(path), IsError("found a hashed one"));
}

// Headers.

TEST_F(DamageTest, HeaderCutShort) {
  Write();
  fs::resize_file(path, 108);
  EXPECT_THAT(Read(0), AllOf(StartsWith(path + ": truncated: expected a header of "),
                             HasSubstr("found 100")));
}

TEST_F(DamageTest, HeaderIsNotJson) {
  EXPECT_THAT(OpenWithHeaderEdit(R"("page":)", "page:"),
              StartsWith(path + ": header: expected JSON"));
}

TEST_F(DamageTest, HeaderNestedTooDeeply) {
  EXPECT_THAT(OpenWithHeaderEdit("null", std::string(5000, '[') + std::string(5000, ']')),
              HasSubstr("nested at most 100 deep"));
}

TEST_F(DamageTest, UnknownVersion) {
  EXPECT_THAT(OpenWithHeaderEdit("3.0", "4.0"),
              HasSubstr(R"(version: expected "2.0" or "3.0", found "4.0")"));
}

TEST_F(DamageTest, MissingKey) {
  EXPECT_THAT(OpenWithHeaderEdit("shard_addresses", "addresses"),
              HasSubstr("shard_addresses: expected a list, found nothing"));
}

TEST_F(DamageTest, PageSizeOutOfRange) {
  EXPECT_THAT(OpenWithHeaderEdit("32768", "18446744073709551615"),
              HasSubstr("page_size: expected an integer from 32768 to 268435456, found 1844"));
}

TEST_F(DamageTest, ObsoleteType) {
  EXPECT_THAT(OpenWithHeaderEdit(R"("string")", R"("number")"),
              HasSubstr(R"(column "name" has the obsolete type "number")"));
}

TEST_F(DamageTest, UnknownType) {
  EXPECT_THAT(OpenWithHeaderEdit(R"("string")", R"("text")"),
              AllOf(HasSubstr("schema.name.type: expected int32"), HasSubstr(R"(found "text")")));
}

TEST_F(DamageTest, ImpossibleShape) {
  EXPECT_THAT(OpenWithHeaderEdit("[-1]", "[-1,-1]"), HasSubstr("shape[1]: expected a positive"));
  EXPECT_THAT(OpenWithHeaderEdit("[-1]", "[0]"), HasSubstr("shape[0]: expected a positive"));
  EXPECT_THAT(OpenWithHeaderEdit("[-1]", "[65536,65536]"), HasSubstr("to 4096, found 65536"));
}

TEST_F(DamageTest, BlobFieldsDisagreeWithTheSchema) {
  EXPECT_THAT(OpenWithHeaderEdit(R"("data","ids")", R"("ids","data")"),
              HasSubstr(R"(blob_fields[0]: expected "data", found "ids")"));
}

TEST_F(DamageTest, ShardNameLeavesTheFolder) {
  EXPECT_THAT(OpenWithHeaderEdit(R"(["data"])", R"(["data","../other"])"),
              HasSubstr(R"(expected a file name without a folder, found "../other")"));
}

TEST_F(DamageTest, TooManyShards) {
  std::string names = R"(["data")";
  for (int i = 0; i < 1000; ++i) absl::StrAppend(&names, ",\"", i, "\"");
  EXPECT_THAT(OpenWithHeaderEdit(R"(["data"])", names + "]"),
              HasSubstr("expected 1 to 1000 names, found a list of 1001"));
}

TEST_F(DamageTest, TwoPagesWithOneNumber) {
  EXPECT_THAT(OpenWithHeaderEdit(R"("page_id":2)", R"("page_id":0)"),
              HasSubstr("page[2].page_id: expected a number that no other page has, found 0"));
}

TEST_F(DamageTest, MoreRowsThanAPageCanHold) {
  EXPECT_THAT(OpenWithHeaderEdit(R"("end_row_id":6)", R"("end_row_id":6000000000)"),
              HasSubstr("page[2].end_row_id: expected an integer from 3 to"));
}

TEST_F(DamageTest, GapBetweenRowGroups) {
  EXPECT_THAT(OpenWithHeaderEdit(R"("start_row_id":3)", R"("start_row_id":4)"),
              HasSubstr("row group 1: expected it to start at row 3, found 4"));
}

TEST_F(DamageTest, RowGroupWithoutRawRecords) {
  EXPECT_THAT(OpenWithHeaderEdit(R"({"id":1,)", R"({"id":7,)"),
              HasSubstr("row group 1: expected raw records for 3 rows, found 0 bytes"));
}

// Sets of shards.

TEST_F(DamageTest, MissingShard) {
  Write({.shards = 3});
  fs::remove(data.shards[2]);
  EXPECT_THAT(Read(0), HasSubstr("shard 2 of 3: " + path + "2: cannot open"));
}

TEST_F(DamageTest, RenamedShard) {
  Write({.shards = 2});
  fs::rename(data.shards[0], path + "x");
  EXPECT_THAT(Reader::Open(path + "x"), IsError(R"(expected shard 0 of 2 to be named "data0")"));
}

TEST_F(DamageTest, OneShardCopiedOverAnother) {
  Write({.shards = 2});
  fs::copy_file(data.shards[0], data.shards[1], fs::copy_options::overwrite_existing);
  EXPECT_THAT(Read(0), HasSubstr("expected shard 1 of 2, found shard 0 of 2"));
}

TEST_F(DamageTest, ShardOfAnotherDataSet) {
  Write({.shards = 2});
  EditHeader(data.shards[1], R"("string")", R"("int64")");
  EXPECT_THAT(Read(0), AllOf(StartsWith(path + "1: does not belong with " + path + "0"),
                             HasSubstr("name string), found"), HasSubstr("name int64)")));
}

// The lengths of records.

TEST_F(DamageTest, TornTailLosesOnlyTheRowsCutOff) {
  Write({.write_index = false});
  fs::resize_file(path, data.rows[4].blob.end - 1);
  EXPECT_THAT(LostRows(), ElementsAre(4, 5));
  EXPECT_EQ(Read(4), absl::StrCat(path, ": row 4: truncated: expected a file of at least ",
                                  data.rows[5].blob.end, " bytes, found ", fs::file_size(path)));
}

TEST_F(DamageTest, FileShrinksAfterOpening) {
  Write();
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(path));
  fs::resize_file(path, 100);
  EXPECT_THAT(ReadJson(reader, 2), AllOf(HasSubstr("row 2"), HasSubstr("truncated")));
}

TEST_F(DamageTest, WrongLengthLosesOneRowWithTheIndex) {
  Write();
  DamageBytes(path, data.rows[1].raw.begin, std::string(8, '\xff'));
  DamageBytes(path, data.rows[3].blob.begin, "\1");
  EXPECT_THAT(LostRows(), ElementsAre(1, 3));
  EXPECT_EQ(Read(3), absl::StrCat(path, ": row 3: expected a record length of 26 at offset ",
                                  data.rows[3].blob.begin, ", found 1"));
}

TEST_F(DamageTest, WrongLengthLosesItsGroupWithoutTheIndex) {
  Write({.write_index = false});
  DamageBytes(path, data.rows[4].blob.begin, "\xff");
  EXPECT_THAT(LostRows(), ElementsAre(3, 4, 5));
  EXPECT_THAT(Read(3), AllOf(HasSubstr("row 3: a length in its row group is damaged"),
                             HasSubstr("found 255"), HasSubstr("data.db: cannot open")));
}

TEST_F(DamageTest, IndexOfOtherDataIsNotBelieved) {
  Write();
  DamageBytes(path, data.rows[4].blob.begin, "\xff");
  EditIndex(path, "UPDATE INDEXES SET PAGE_OFFSET_BLOB_END = 9999 WHERE ROW_ID = 5");
  EXPECT_THAT(Read(3), HasSubstr("ROW_ID 5 does not agree with the data file's header"));
}

TEST_F(DamageTest, IndexThatIsAnEndlessView) {
  Write();
  DamageBytes(path, data.rows[4].blob.begin, "\xff");
  EditIndex(path,
            "DROP TABLE INDEXES; CREATE VIEW INDEXES AS WITH RECURSIVE n(i) AS "
            "(SELECT 0 UNION ALL SELECT i + 1 FROM n) SELECT i AS ROW_ID, 0 AS PAGE_ID_BLOB, "
            "0 AS PAGE_OFFSET_BLOB, 0 AS PAGE_OFFSET_BLOB_END FROM n");
  EXPECT_THAT(Read(3), HasSubstr("only the index could place the group's 3 rows"));
}

TEST_F(DamageTest, DamagedIndexAloneLosesNothing) {
  Write();
  DamageBytes(path + ".db", 0, "not a database");
  EXPECT_THAT(LostRows(), IsEmpty());
}

// Raw records.

TEST_F(DamageTest, RawRecordIsNotAMap) {
  Write();
  const int64_t payload = data.rows[2].raw.begin + 8;
  DamageBytes(path, payload, "\xdd\xff\xff\xff\xff");
  EXPECT_EQ(Read(2),
            path + ": row 2: expected a MessagePack map of the scalar columns, found a list");
  EXPECT_THAT(LostRows(), ElementsAre(2));
}

TEST_F(DamageTest, MapWithTheWrongCount) {
  Write();
  DamageBytes(path, data.rows[0].raw.begin + 8, "\x83");
  DamageBytes(path, data.rows[1].raw.begin + 8, "\x81");
  EXPECT_THAT(Read(0), HasSubstr("found one that is cut short"));
  EXPECT_THAT(Read(1), HasSubstr("found bytes after its end"));
}

TEST_F(DamageTest, ColumnMissingFromARow) {
  Write();
  DamageBytes(path, data.rows[5].raw.begin + 10, "t");
  EXPECT_EQ(Read(5), path + R"(: row 5: column "label": expected int32, found nothing)");
}

TEST_F(DamageTest, IntegerOutsideItsType) {
  EXPECT_THAT(ReadValue({"a", kInt32}, int64_t{1} << 31),
              HasSubstr("expected int32, found 2147483648"));
  EXPECT_THAT(ReadValue({"a", kInt64}, 2.5), HasSubstr("expected int64, found 2.5"));
  EXPECT_THAT(ReadValue({"a", kInt64}, 0x1p63), HasSubstr("expected int64, found 9.22337e+18"));
}

TEST_F(DamageTest, ScalarOfAnotherKind) {
  EXPECT_THAT(ReadValue({"a", kFloat32}, "7"s), HasSubstr(R"(float32, found the string "7")"));
  EXPECT_THAT(ReadValue({"a", kString}, 7), HasSubstr("expected string, found 7"));
}

TEST_F(DamageTest, StringIsNotUtf8) {
  EXPECT_THAT(ReadValue({"a", kString}, "a\xff"s), HasSubstr(R"(malformed UTF-8 "a\xff")"));
}

// Blob records.

TEST_F(DamageTest, FieldLongerThanItsRecord) {
  Write();
  DamageBytes(path, data.rows[1].blob.begin + 8 + 6, "\1");
  EXPECT_EQ(Read(1),
            path + R"(: row 1: column "data": expected a length of at most 10 bytes, found 258)");

  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(path));
  EXPECT_OK(reader.Read(1, {2, 3}));
}

TEST_F(DamageTest, ArrayDoesNotFitItsShape) {
  const Tensor three = Tensor::From<float>({3}, {1, 2, 3});
  EXPECT_THAT(ReadValue({"a", kFloat32, Shape{2, 2}}, three),
              HasSubstr(R"(column "a" of float32[2,2]: expected 4 elements, found 3)"));
  EXPECT_THAT(ReadValue({"a", kFloat32, Shape{-1, 2}}, three),
              HasSubstr("expected a multiple of 2 elements, found 3"));
  EXPECT_THAT(ReadValue({"a", kFloat64, Shape{-1}}, three),
              HasSubstr("expected a multiple of 8 bytes, found 12"));
}

TEST_F(DamageTest, CompressedCountIsHuge) {
  EXPECT_THAT(ReadValue({"a", kInt64, Shape{-1}}, "\xff\xff\xff\xff\0\1"s),
              HasSubstr("bytes for 4294967295 compressed elements, found 6"));
}

TEST_F(DamageTest, CompressedTagsDisagreeWithTheLength) {
  EXPECT_THAT(ReadValue({"a", kInt64, Shape{-1}}, "\0\0\0\1\xc0\1"s),
              HasSubstr("expected 13 bytes for 1 compressed elements, found 6"));
}

TEST_F(DamageTest, CompressedElementOutsideItsType) {
  EXPECT_THAT(ReadValue({"a", kInt32, Shape{-1}}, Tensor::From<int64_t>({2}, {0, 1LL << 40})),
              HasSubstr("expected int32 at element 1, found 1099511627776"));
}

// Anything else. With no checksums, damage may go unnoticed; but what is returned must be
// no larger than the file, and what is refused must say where.
TEST_F(DamageTest, RandomBytesGiveRowsOrLocatedErrors) {
  std::mt19937 random(1);
  const std::string_view digits = "0123456789-";
  const std::string extremes = "\0\x7f\x80\xff\xc6\xdb\xdd\xdf"s;
  int refused_files = 0;
  int refused_rows = 0;
  int read_rows = 0;
  for (const char* version : {"2.0", "3.0"}) {
    Write({.version = version});
    ASSERT_OK_AND_ASSIGN(const std::string sound, ReadFile(path));
    const std::vector<Range> targets = {
        {0, static_cast<int64_t>(sound.find('\0', 8))},
        {data.rows[0].raw.begin, data.rows[5].raw.end},
        {data.rows[0].blob.begin, data.rows[2].blob.end},
    };
    for (int trial = 0; trial < 2000; ++trial) {
      const Range target = targets[trial % targets.size()];
      for (int edits = 1 + random() % 3; edits > 0; --edits) {
        const int64_t at = target.begin + random() % target.size();
        // A digit for a digit keeps the header JSON, and so reaches the checks behind the parser.
        const char byte = digits.find(sound[at]) != digits.npos ? digits[random() % digits.size()]
                          : random() % 2 == 0 ? extremes[random() % extremes.size()]
                                              : static_cast<char>(random());
        DamageBytes(path, at, {&byte, 1});
      }

      SCOPED_TRACE(trial);
      const absl::StatusOr<Reader> reader = Reader::Open(path);
      if (!reader.ok()) {
        ++refused_files;
        ASSERT_THAT(reader.status().message(), StartsWith(path + ": "));
      }
      for (int64_t i = 0; reader.ok() && i < reader->num_rows(); ++i) {
        const absl::StatusOr<Row> row = reader->Read(i, reader->schema().AllColumns());
        if (row.ok()) {
          ++read_rows;
          ASSERT_LT(ReadJson(*reader, i).size(), 1000);
        } else {
          ++refused_rows;
          ASSERT_EQ(row.status().code(), absl::StatusCode::kDataLoss) << row.status();
          ASSERT_THAT(row.status().message(), AllOf(StartsWith(absl::StrCat(path, ": row ", i)),
                                                    HasSubstr("expected"), HasSubstr("found")));
        }
      }
      DamageBytes(path, target.begin, sound.substr(target.begin, target.size()));
    }
  }
  EXPECT_GT(refused_files, 500);
  EXPECT_GT(refused_rows, 500);
  EXPECT_GT(read_rows, 500);
}

}  // namespace
}  // namespace sluice::mindrecord
