// Lists of shards, the checks of the index, and what writers leave beside a data set.
#include <filesystem>
#include <string>

#include "mindrecord/header.h"
#include "mindrecord/reader.h"
#include "mindrecord/testing/edit_index.h"
#include "mindrecord/testing/fixture.h"
#include "mindrecord/testing/read_json.h"
#include "runtime/base/file.h"
#include "runtime/testing/test.h"

namespace sluice::mindrecord {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using enum FieldType;

class OpenTest : public testing::Test {
 protected:
  // Why the data set cannot be opened as MindSpore would open it. It can still be read.
  std::string IndexFault() const {
    EXPECT_EQ(ReadJson(path + "0", 3), "3");
    const absl::Status status = Reader::Open(path + "0", {.require_index = true}).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kFailedPrecondition);
    EXPECT_EQ(Reader::OpenList(data.shards, {.require_index = true}).status(), status);
    EXPECT_THAT(status, IsError("`sluice record repair " + path + "1`"));
    return std::string(status.message());
  }

  const std::string folder = TestDirectory();
  const std::string path = folder + "/data";
  const Schema schema = {{{"id", kInt32}}};
  const Fixture data = WriteFixture(path, schema, {{0}, {1}, {2}, {3}}, {.shards = 2});
};

TEST_F(OpenTest, AListIsExactlyThoseFiles) {
  WriteFixture(folder + "/other", schema, {{9}});
  ASSERT_OK_AND_ASSIGN(
      const Reader reader,
      Reader::OpenList({path + "1", folder + "/other", path + "1"}, {.require_index = true}));
  std::string values;
  for (int i = 0; i < reader.num_rows(); ++i) values += ReadJson(reader, i);
  EXPECT_EQ(values, "23923");
  EXPECT_EQ(reader.DescribeRow(2), folder + "/other: row 2");
}

TEST_F(OpenTest, TheFilesOfAListMustAgree) {
  WriteFixture(folder + "/other", schema, {{9}}, {.page_size = 64 << 10});
  EXPECT_THAT(Reader::OpenList({path + "0", folder + "/other"}),
              IsError("other: cannot be read along with " + path +
                      "0: expected page size 32768, found page size 65536"));
  EXPECT_THAT(Reader::OpenList({}), IsError("found an empty list"));
}

TEST_F(OpenTest, IndexMissing) {
  fs::remove(path + "1.db");
  EXPECT_THAT(IndexFault(), HasSubstr("data1.db: cannot open: No such file"));
}

TEST_F(OpenTest, IndexOfAnotherShard) {
  fs::copy_file(path + "0.db", path + "1.db", fs::copy_options::overwrite_existing);
  EXPECT_THAT(IndexFault(), HasSubstr(R"(expected the SHARD_NAME "data1", found "data0")"));
}

TEST_F(OpenTest, IndexWithoutAName) {
  for (const char* sql : {"DELETE FROM SHARD_NAME", "DROP TABLE SHARD_NAME"}) {
    EditIndex(path + "1", sql);
    EXPECT_THAT(IndexFault(), HasSubstr(R"(expected the SHARD_NAME "data1", found none)"));
  }
}

TEST_F(OpenTest, IndexWithOtherRows) {
  EditIndex(path + "1", "DELETE FROM INDEXES WHERE ROW_ID = 0");
  EXPECT_THAT(IndexFault(), HasSubstr("expected 2 rows, as in the data file's header, found 1"));
}

TEST_F(OpenTest, IndexThatIsNoDatabase) {
  DamageBytes(path + "1.db", 0, "text");
  EXPECT_THAT(IndexFault(), HasSubstr("data1.db: file is not a database"));
}

TEST_F(OpenTest, AnInterruptedCommitIsNoticedWhateverItLeft) {
  ASSERT_OK(WriteFileAtomically(path + "0.sluice-commit", ""));
  const auto says_to_repair = AllOf(IsError("was interrupted"), IsError("sluice record repair"));
  for (int stage = 0; stage < 3; ++stage) {
    if (stage == 1) DamageBytes(path + "1", 8, "?");
    if (stage == 2) fs::remove(path + "1");
    for (const char* shard : {"", "0", "1"}) {
      EXPECT_THAT(Reader::Open(path + shard), says_to_repair);
      EXPECT_THAT(Reader::OpenList({path + shard}), says_to_repair);
    }
  }
}

TEST_F(OpenTest, AFirstWriteThatIsNotCommittedIsExplained) {
  ASSERT_OK(WriteFileAtomically(folder + "/new00.sluice-pending", ""));
  EXPECT_THAT(Reader::Open(folder + "/new"), IsError("stopped before it committed"));
}

TEST(SchemaJsonTest, IsParsedInTheOrderOfNames) {
  EXPECT_EQ(ParseSchemaJson(R"({"b":{"type":"bytes"},"a":{"type":"int32","shape":[-1]}})")
                .value()
                .ToString(),
            "a int32[-1], b bytes");
  EXPECT_THAT(ParseSchemaJson(R"({"a":"int32"})"), IsError("schema.a.type: expected a string"));
  EXPECT_THAT(ParseSchemaJson(R"({"a":{"type":"int32","Shape":[1]}})"),
              IsError(R"(schema.a.Shape: expected no key but "type" and "shape")"));
}

}  // namespace
}  // namespace sluice::mindrecord
