#include "mindrecord/writer/writer.h"

#include <sys/stat.h>

#include <atomic>
#include <filesystem>
#include <limits>
#include <map>
#include <thread>

#include "absl/strings/escaping.h"
#include "mindrecord/reader.h"
#include "mindrecord/testing/fixture.h"
#include "mindrecord/testing/read_json.h"
#include "mindrecord/writer/header_text.h"
#include "mindrecord/writer/test_data.h"

namespace sluice::mindrecord {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using enum FieldType;

class WriterTest : public WritingTest {
 protected:
  absl::StatusOr<Writer> Create(const Schema& schema, std::vector<std::string> index_fields = {}) {
    WriterOptions options = Options();
    options.index_fields = std::move(index_fields);
    return Writer::Create(path_, schema, options);
  }

  absl::Status WriteOne(const Field& field, const Value& value) {
    SLUICE_ASSIGN_OR_RETURN(Writer writer, Create({{field}}));
    return writer.Write({Row{value}});
  }

  std::string Hex(int64_t offset, int64_t size) const {
    return absl::BytesToHexString(ReadFolder(folder_).at("d").substr(offset, size));
  }

  std::vector<int64_t> RowsOfShards(const std::string& name) const {
    const Reader reader = Reader::Open(PathOf(name)).value();
    std::vector<int64_t> rows;
    for (const ShardInfo& shard : reader.shards()) rows.push_back(shard.num_rows);
    return rows;
  }

  const std::string path_ = PathOf("d");
};

// The bytes are those that MindSpore 2.10 writes for these rows.
TEST_F(WriterTest, WritesMindSporesBytes) {
  ASSERT_OK_AND_ASSIGN(
      Writer writer,
      Create({{{"s", kString}, {"i", kInt32, Shape{-1}}, {"g", kFloat64}, {"f", kFloat32}}}));
  ASSERT_OK(writer.Write({{"ab", Tensor::From<int32_t>({2}, {1, -129}), 2.0, 0.1},
                          {"", Tensor::From<int32_t>({1}, {3}), -0.0, 0.0f}}));
  ASSERT_OK(writer.Commit());
  EXPECT_EQ(ReadHeaderText(path_).value(),
            R"({"header_size":16384,"index_fields":[{"index_field":"f","schema_id":0},)"
            R"({"index_field":"g","schema_id":0},{"index_field":"s","schema_id":0}],"page":[)"
            R"({"end_row_id":2,"page_id":0,"page_size":30,"page_type":"BLOB_DATA",)"
            R"("page_type_id":0,"row_group_ids":[{"id":0,"offset":0}],"shard_id":0,)"
            R"("start_row_id":0},{"end_row_id":0,"page_id":1,"page_size":58,)"
            R"("page_type":"RAW_DATA","page_type_id":0,"row_group_ids":[{"id":0,"offset":0}],)"
            R"("shard_id":0,"start_row_id":0}],"page_size":32768,"compression_size":0,)"
            R"("schema":[{"blob_fields":["i"],"desc":"","schema":{"f":{"type":"float32"},)"
            R"("g":{"type":"float64"},"i":{"shape":[-1],"type":"int32"},"s":{"type":"string"}}}],)"
            R"("shard_addresses":["d"],"shard_id":0,"statistics":null,"version":"3.0"})");
  EXPECT_EQ(Hex(kMinHeaderSize, 30),
            "08000000000000000000000210017fff0600000000000000000000010003");
  EXPECT_EQ(Hex(kMinHeaderSize + kMinPageSize, 1000),
            "180000000000000083a166cb3fb999999999999aa167ca40000000a173a26162"
            "120000000000000083a166ca00000000a167ca80000000a173a0");
  EXPECT_EQ(RunSql(path_ + ".db", "SELECT * FROM INDEXES; SELECT * FROM SHARD_NAME"),
            "0|1|0|32|0|0|0|16|0|0.1|0|2.0|0|ab\n1|1|32|58|0|0|16|30|0|0.0|0|0.0|0|\nd\n");
  EXPECT_THAT(FileNames(), ElementsAre("d", "d.db"));
}

TEST_F(WriterTest, CommitsWithoutRows) {
  ASSERT_OK(WriteNumbered("d", {0, 0}, Options()));
  EXPECT_THAT(ReadHeaderText(path_).value(), HasSubstr(R"("page":null)"));
  ASSERT_OK(AppendNumbered("d", {0, 2}));
  EXPECT_THAT(ReadIds(path_).value(), ElementsAre(0, 1));
}

TEST_F(WriterTest, RefusesBadSchemas) {
  EXPECT_THAT(Create({}), IsError("d: expected at least one field"));
  EXPECT_THAT(Create({{{"a b"}}}), IsError(R"(field "a b": expected a name of the letters)"));
  EXPECT_THAT(Create({{{""}}}), IsError(R"(field "": expected a name)"));
  EXPECT_THAT(Create({{{"a"}, {"a"}}}), IsError(R"(field "a": expected it once)"));
  EXPECT_THAT(Create({{{"a", kString, Shape{2}}}}), IsError("expected a type of number"));
  for (const Shape& shape : {Shape{0}, Shape{-2}, Shape{-1, 3, -1}}) {
    EXPECT_THAT(Create({{{"a", kInt32, shape}}}), IsError("expected positive dimensions"));
  }
  EXPECT_THAT(Create({{{"a", kInt32, Shape{1 << 20, int64_t{1} << 60}}}}), IsError("largest page"));
  EXPECT_THAT(Create({{{"a", kInt32, Shape(65, 1)}}}), IsError("at most 64 dimensions"));
  EXPECT_THAT(FileNames(), ElementsAre());
}

TEST_F(WriterTest, IndexesOnlyWhatSqliteCanName) {
  const Schema schema{{{"1st"}, {"A"}, {"a"}, {"b", kBytes}, {"inc"}, {"select"}}};
  EXPECT_THAT(Create(schema, {"x"}), IsError(R"(index field "x": expected one of the fields)"));
  EXPECT_THAT(Create(schema, {"b"}), IsError("expected a number or a string, found bytes"));
  EXPECT_THAT(Create(schema, {"1st"}), IsError("does not start with a digit"));
  EXPECT_THAT(Create(schema, {"a", "a"}), IsError("found it twice"));
  EXPECT_THAT(Create(schema, {"a", "A"}), IsError(R"(cannot tell it from "a")"));
  EXPECT_THAT(Create(schema, {"inc"}), IsError("a column of its own"));
  ASSERT_OK(Create(schema).value().Commit());
  EXPECT_THAT(Reader::Open(path_)->header().index_fields, ElementsAre("A", "select"));
}

TEST_F(WriterTest, IndexesAsManyFieldsAsSqliteAllows) {
  Schema schema;
  for (int i = 0; i < 1100; ++i) schema.fields.push_back({absl::StrCat("c", i)});
  ASSERT_OK_AND_ASSIGN(Writer writer, Writer::Create(path_, schema, {.file_system = file_system_}));
  ASSERT_OK(writer.Write({Row(1100, 7)}));
  ASSERT_OK(writer.Commit());
  EXPECT_EQ(Reader::Open(path_)->header().index_fields.size(), 996);
}

TEST_F(WriterTest, RefusesBadOptionsAndNames) {
  const auto create = [&](const std::string& name, const WriterOptions& options = {}) {
    return Writer::Create(PathOf(name), NumberedSchema(), options);
  };
  EXPECT_THAT(create("d", {.shards = 0}), IsError("expected 1 to 1000 shards, found 0"));
  EXPECT_THAT(create("d", {.shards = 1001}), IsError("found 1001"));
  EXPECT_THAT(create("d", {.header_size = 16380}),
              IsError("header size: expected a multiple of 4"));
  EXPECT_THAT(create("d", {.page_size = 32770}), IsError("page size: expected a multiple of 4"));
  EXPECT_THAT(create("d", {.description = "\xff"}), IsError("description in UTF-8"));
  EXPECT_THAT(create("d", {.description = std::string(20000, 'x'), .header_size = 16384}),
              IsError("header size: expected at least 20"));
  EXPECT_THAT(create("a;b"), IsError("with ; in it"));
  EXPECT_THAT(create("a "), IsError("neither begins nor ends with a space"));
  EXPECT_THAT(create("\xff"), IsError("UTF-8"));
  EXPECT_THAT(create(""), IsError("found that of a folder"));
  EXPECT_THAT(create(std::string(241, 'n')), IsError("at most 240 bytes"));
  EXPECT_OK(create(std::string(240, 'n')));
  EXPECT_THAT(create("no/d"), IsError("no: cannot open the folder: No such file"));
  EXPECT_THAT(FileNames(), ElementsAre());
  std::filesystem::create_directory(path_);
  EXPECT_THAT(create("d", {.overwrite = true}), IsError("is not a regular file"));
}

TEST_F(WriterTest, CastsNoValue) {
  const auto ints = [](Shape shape) {
    return Tensor::From(shape, std::vector<int32_t>(NumElements(shape)));
  };
  EXPECT_THAT(WriteOne({"a", kInt32}, int64_t{1} << 31),
              IsError(R"(d: row 0: field "a": expected int32, found the integer 2147483648)"));
  EXPECT_THAT(WriteOne({"a", kInt64}, 1.0), IsError("expected int64, found the float 1"));
  EXPECT_THAT(WriteOne({"a", kFloat64}, 1), IsError("expected float64, found the integer 1"));
  EXPECT_THAT(WriteOne({"a", kFloat32}, 1e39), IsError("expected float32, found the float 1e+39"));
  EXPECT_THAT(WriteOne({"a", kInt32}, "7"), IsError(R"(found the string "7")"));
  EXPECT_THAT(WriteOne({"a", kString}, "\xff"), IsError(R"(found malformed UTF-8 "\xff")"));
  EXPECT_THAT(WriteOne({"a", kBytes}, ints({2})),
              IsError("expected bytes, found an array of int32[2]"));
  EXPECT_THAT(WriteOne({"a", kInt64, Shape{2}}, ints({2})), IsError("expected int64[2], found an"));
  EXPECT_THAT(WriteOne({"a", kInt32, Shape{2}}, "12345678"), IsError("found the string"));
  EXPECT_THAT(WriteOne({"a", kFloat32, Shape{1}}, Tensor()), IsError("expected float32[1]"));
  EXPECT_THAT(WriteOne({"a", kInt32, Shape{-1, 2}}, ints({5})), IsError("of int32[5]"));
  EXPECT_THAT(WriteOne({"a", kInt32, Shape{2, 3}}, ints({3, 2})), IsError("of int32[3,2]"));
  EXPECT_THAT(
      WriteOne({"a", kBytes}, std::string(kMinPageSize - 7, 'x')),
      IsError(R"("a": expected a record that fits in a page of 32768 bytes, found one of 32769)"));
  EXPECT_THAT(WriteOne({"a", kString}, std::string(kMinPageSize, 'x')),
              IsError("larger page size"));

  EXPECT_OK(WriteOne({"a", kBytes}, std::string(kMinPageSize - 8, 'x')));
  EXPECT_OK(WriteOne({"a", kBytes}, Tensor::From<uint8_t>({2}, {1, 2})));
  EXPECT_OK(WriteOne({"a", kInt32}, int64_t{-1} << 31));
  EXPECT_OK(WriteOne({"a", kFloat32}, 3.4028235e38));  // The largest float, as it is printed.
  EXPECT_OK(WriteOne({"a", kFloat32}, std::numeric_limits<double>::infinity()));
  for (const Shape& shape : {Shape{6}, Shape{2, 3}, Shape{1, 2, 3}}) {
    EXPECT_OK(WriteOne({"a", kInt32, Shape{-1, 3}}, ints(shape)));
  }
}

TEST_F(WriterTest, ARejectedBatchLeavesNoTrace) {
  ASSERT_OK(WriteNumbered("d", {0, 30}, Options(2)));
  const Files clean = ReadFolder(folder_);
  WriteFolder(folder_, {});

  ASSERT_OK_AND_ASSIGN(Writer writer, Writer::Create(path_, NumberedSchema(), Options(2)));
  std::vector<Row> bad = NumberedRows({50, 90});
  bad[39][1] = 0.5;
  EXPECT_THAT(writer.Write(bad), IsError(R"(row 39: field "id")"));
  ASSERT_OK(writer.Write(NumberedRows({0, 30})));
  bad[2].pop_back();
  EXPECT_THAT(writer.Write(bad), IsError("row 32: expected 3 values (data bytes, id int64, text"));
  EXPECT_EQ(writer.rows_written(), 30);
  ASSERT_OK(writer.Commit());
  EXPECT_TRUE(SameFiles(ReadFolder(folder_), clean));
  EXPECT_THAT(writer.Write({}), IsError("already committed"));
  EXPECT_THAT(writer.Commit(), IsError("already committed"));
}

TEST_F(WriterTest, AFullHeaderRefusesRowsAndStillCommits) {
  ASSERT_OK_AND_ASSIGN(Writer writer, Writer::Create(path_, NumberedSchema(), Options()));
  absl::Status status;
  for (int64_t id = 0; status.ok(); id += 7) status = writer.Write(NumberedRows({id, id + 7}));
  EXPECT_TRUE(absl::IsOutOfRange(status));
  EXPECT_THAT(status, IsError("the header is full"));
  ASSERT_OK(writer.Commit());
  EXPECT_EQ(ReadIds(path_).value(), Ids({0, writer.rows_written()}));
  EXPECT_GT(ReadHeaderText(path_)->size(), kMinHeaderSize - 500);
  EXPECT_THAT(AppendNumbered("d", {0, 30}), IsError("the header is full"));
}

TEST_F(WriterTest, WritesABatchOfManyMegabytes) {
  ASSERT_OK(WriteNumbered("d", {0, 4000}, {.index_fields = {"id"}}));
  EXPECT_EQ(ReadIds(path_).value(), Ids({0, 4000}));
}

TEST_F(WriterTest, DealsBatchesEvenly) {
  ASSERT_OK_AND_ASSIGN(Writer writer, Writer::Create(path_, NumberedSchema(), Options(3)));
  for (const Range ids : {Range{0, 4}, {4, 5}, {5, 7}}) ASSERT_OK(writer.Write(NumberedRows(ids)));
  ASSERT_OK(writer.Commit());
  EXPECT_THAT(writer.shard_paths(), ElementsAre(PathOf("d0"), PathOf("d1"), PathOf("d2")));
  EXPECT_THAT(ReadIds(PathOf("d0")).value(), ElementsAre(0, 1, 5, 2, 4, 3, 6));
  ASSERT_OK(AppendNumbered("d2", {7, 9}));
  EXPECT_THAT(RowsOfShards("d0"), ElementsAre(3, 3, 3));
}

TEST_F(WriterTest, ExpectedRowsKeepTheOrderEvenIfWrong) {
  for (const auto& [expected, shares] : std::map<int64_t, std::vector<int64_t>>{
           {0, {0, 0, 20}}, {9, {3, 3, 14}}, {20, {6, 7, 7}}, {45, {15, 5, 0}}}) {
    WriterOptions options = Options(3);
    options.expected_rows = expected;
    options.overwrite = true;
    ASSERT_OK_AND_ASSIGN(Writer writer, Writer::Create(path_, NumberedSchema(), options));
    for (int64_t id = 0; id < 20; id += 4) ASSERT_OK(writer.Write(NumberedRows({id, id + 4})));
    ASSERT_OK(writer.Commit());
    EXPECT_EQ(ReadIds(PathOf("d0")).value(), Ids({0, 20}));
    EXPECT_EQ(RowsOfShards("d0"), shares);
  }
}

TEST_F(WriterTest, NumbersShardsAsMindSporeDoes) {
  EXPECT_EQ(ShardPaths("x", 10)->back(), "x9");
  EXPECT_EQ(ShardPaths("x", 11)->front(), "x00");
  EXPECT_EQ(ShardPaths("x", 1000)->back(), "x999");
}

TEST_F(WriterTest, OverwritesOnlyWhenAskedAndAtCommit) {
  ASSERT_OK(WriteNumbered("d", {0, 9}, Options(3)));
  const Files before = ReadFolder(folder_);
  WriterOptions options = Options(2);
  EXPECT_THAT(WriteNumbered("d", {0, 1}, options), IsError("d0: already exists"));
  options.overwrite = true;
  ASSERT_OK(Writer::Create(path_, NumberedSchema(), options)->Write(NumberedRows({0, 90})));
  EXPECT_TRUE(SameFiles(ReadFolder(folder_), before));
  ASSERT_OK(WriteNumbered("d", {20, 24}, options));
  EXPECT_THAT(FileNames(), ElementsAre("d0", "d0.db", "d1", "d1.db"));
  EXPECT_EQ(ReadIds(PathOf("d1")).value(), Ids({20, 24}));
}

TEST_F(WriterTest, PrivateFilesStayPrivate) {
  WriterOptions options = Options();
  options.overwrite = true;
  ASSERT_OK(WriteNumbered("d", {0, 1}, options));
  for (const std::string& name : FileNames()) ASSERT_EQ(chmod(PathOf(name).c_str(), 0600), 0);
  ASSERT_OK(AppendNumbered("d", {1, 2}));
  EXPECT_EQ(std::filesystem::status(path_ + ".db").permissions(), std::filesystem::perms(0600));
  ASSERT_OK(WriteNumbered("d", {0, 1}, options));
  for (const std::string& name : FileNames()) {
    EXPECT_EQ(std::filesystem::status(PathOf(name)).permissions(), std::filesystem::perms(0600));
  }
}

TEST_F(WriterTest, AnAbandonedAppendLeavesNoTrace) {
  ASSERT_OK(WriteNumbered("d", {0, 15}, Options()));
  const Files before = ReadFolder(folder_);
  ASSERT_OK(Writer::Append(path_, file_system_)->Write(NumberedRows({15, 200})));
  EXPECT_TRUE(SameFiles(ReadFolder(folder_), before));
}

TEST_F(WriterTest, AppendsToOthersFilesInTheirOwnVersion) {
  const Schema schema{{{"a", kInt64, Shape{-1}}, {"n", kInt32}}};
  const auto row = [](int n) { return Row{Tensor::From<int64_t>({2}, {n, -70000}), n}; };
  for (const char* version : {"2.0", "3.0"}) {
    WriteFolder(folder_, {});
    WriteFixture(path_, schema, {row(0), row(1), row(2)},
                 {.version = version, .rows_per_group = 2, .reverse_pages = true});
    EditHeader(path_, R"("statistics":null)", R"("statistics":[{"desc":"kept"}])");
    ASSERT_OK_AND_ASSIGN(Writer writer, Writer::Append(path_, file_system_));
    EXPECT_EQ(writer.schema(), schema);
    ASSERT_OK(writer.Write({row(3)}));
    ASSERT_OK(writer.Commit());
    for (int n = 0; n < 4; ++n) EXPECT_EQ(ReadJson(path_, n), absl::StrCat("[", n, ",-70000] ", n));
    EXPECT_THAT(
        ReadHeaderText(path_).value(),
        testing::EndsWith(absl::StrCat(R"([{"desc":"kept"}],"version":")", version, "\"}")));
  }
}

TEST_F(WriterTest, AppendingDoesNotBlessDamage) {
  ASSERT_OK(WriteNumbered("d", {0, 3}, Options()));
  DamageBytes(path_, static_cast<int64_t>(ReadFolder(folder_).at("d").find("<data 1>")), "!");
  ASSERT_OK(AppendNumbered("d", {3, 5}));
  EXPECT_THAT(ReadIds(path_), IsError("d: row 1"));
}

TEST_F(WriterTest, AppendRefusesWhatNeedsRepair) {
  ASSERT_OK(WriteNumbered("d", {0, 30}, Options(2)));
  const Files sound = ReadFolder(folder_);
  const auto expect_refusal = [&](const std::string& why) {
    const Files before = ReadFolder(folder_);
    const absl::Status status = AppendNumbered("d0", {0, 1});
    EXPECT_THAT(status, IsError(why));
    EXPECT_THAT(status, IsError("run `sluice record repair"));
    EXPECT_TRUE(SameFiles(ReadFolder(folder_), before));
    WriteFolder(folder_, sound);
  };
  std::filesystem::remove(PathOf("d1.db"));
  expect_refusal("d1.db: cannot open");
  std::filesystem::remove(PathOf("d1"));
  expect_refusal("d1: cannot open");
  std::filesystem::resize_file(PathOf("d1"), sound.at("d1").size() - 1);
  expect_refusal("d1: truncated");
  std::filesystem::resize_file(PathOf("d1.db"), 5000);
  expect_refusal("d1.db: ");
  std::filesystem::rename(PathOf("d1"), PathOf("d0"));
  expect_refusal(R"(renamed: it was written as "d1")");
  RunSql(PathOf("d1.db"), "UPDATE SHARD_NAME SET NAME = 'x'");
  expect_refusal(R"(found that of "x")");
  RunSql(PathOf("d1.db"), "DELETE FROM INDEXES WHERE ROW_ID = 3");
  expect_refusal("expected 15 rows, found 14");
  RunSql(PathOf("d1.db"), "UPDATE INDEXES SET PAGE_OFFSET_BLOB_END = 9 WHERE ROW_ID = 14");
  expect_refusal("ROW_ID 14 does not agree");
  RunSql(PathOf("d1.db"), "UPDATE SLUICE_CHECKSUMS SET ENTRY = zeroblob(50)");
  expect_refusal("d1.db: checksums from row 10");
}

TEST_F(WriterTest, AppendRefusesLinksAndTrailers) {
  EXPECT_THAT(AppendNumbered("d", {0, 1}), IsError("d: cannot open: No such file"));
  ASSERT_OK(WriteNumbered("d", {0, 1}, Options()));
  std::filesystem::create_symlink(path_, PathOf("soft"));
  EXPECT_THAT(AppendNumbered("soft", {1, 2}), IsError("found a symbolic link"));
  std::filesystem::create_hard_link(path_, PathOf("hard"));
  EXPECT_THAT(AppendNumbered("d", {1, 2}), IsError("2 hard links"));
  DamageBytes(path_, static_cast<int64_t>(std::filesystem::file_size(path_)), "....HASH");
  EXPECT_THAT(AppendNumbered("d", {1, 2}), IsError("found a hashed one"));
}

TEST_F(WriterTest, WritersOfAnyCommonShardExcludeEachOther) {
  ASSERT_OK_AND_ASSIGN(Writer writer, Writer::Create(path_, NumberedSchema(), Options(2)));
  EXPECT_THAT(WriteNumbered("d", {0, 1}, Options(3)), IsError("d0: another writer has it open"));
  EXPECT_THAT(WriteNumbered("d1", {0, 1}, Options()), IsError("d1: another writer has it open"));
  EXPECT_THAT(AppendNumbered("d1", {0, 1}), IsError("another writer"));
  EXPECT_OK(WriteNumbered("d2", {0, 1}, Options()));
  ASSERT_OK(writer.Commit());
  EXPECT_OK(AppendNumbered("d1", {0, 1}));
}

TEST_F(WriterTest, RacingAppendsTakeTurns) {
  ASSERT_OK(WriteNumbered("d", {0, 0}, Options(2)));
  std::atomic<int64_t> next_id = 0;
  std::vector<std::jthread> threads;
  for (const char* name : {"d0", "d1", "d0"}) {
    threads.emplace_back([&, name] {
      for (int64_t id = next_id.fetch_add(2); id < 24; id = next_id.fetch_add(2)) {
        absl::Status status;
        while (absl::IsFailedPrecondition(status = AppendNumbered(name, {id, id + 2}))) {
          std::this_thread::yield();
        }
        EXPECT_OK(status);
      }
    });
  }
  threads.clear();
  EXPECT_THAT(ReadIds(PathOf("d0")).value(), testing::UnorderedElementsAreArray(Ids({0, 24})));
}

}  // namespace
}  // namespace sluice::mindrecord
