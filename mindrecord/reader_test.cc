// Sound data sets. damage_test.cc has the others.
#include "mindrecord/reader.h"

#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "mindrecord/header.h"
#include "mindrecord/testing/fixture.h"
#include "mindrecord/testing/read_json.h"
#include "runtime/testing/test.h"

namespace sluice::mindrecord {
namespace {

using std::string_literals::operator""s;
using enum FieldType;

class ReaderTest : public testing::Test {
 protected:
  // Row i holds i, and a text whose length varies with i.
  Fixture WriteNumbered(int count, const FixtureOptions& options) const {
    std::vector<Row> rows;
    rows.reserve(count);
    for (int i = 0; i < count; ++i) rows.push_back({Filler(i), i});
    return WriteFixture(path, {{{"data", kBytes}, {"id", kInt32}}}, rows, options);
  }

  static void ExpectNumbered(const Reader& reader, int i) {
    ASSERT_OK_AND_ASSIGN(const Row row, reader.Read(i, {0, 1}));
    EXPECT_EQ(std::get<std::string>(row[0]), Filler(i));
    EXPECT_EQ(std::get<int32_t>(row[1]), i);
  }

  static void ExpectAllNumbered(const std::string& shard, int count) {
    ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(shard));
    ASSERT_EQ(reader.num_rows(), count);
    for (int i = 0; i < count; ++i) ExpectNumbered(reader, i);
  }

  // Writes one row and reads it back.
  std::string RoundTrip(const Schema& schema, const Row& row,
                        const FixtureOptions& options = {}) const {
    WriteFixture(path, schema, {row}, options);
    return ReadJson(path, 0);
  }

  static std::string Filler(int i) { return std::string(i % 97, static_cast<char>(i)); }

  const std::string folder = TestDirectory();
  const std::string path = folder + "/data";
};

TEST_F(ReaderTest, ReadsEveryScalarType) {
  const Schema schema{
      {{"a", kInt32}, {"b", kInt64}, {"c", kFloat32}, {"d", kFloat64}, {"e", kString}}};
  EXPECT_EQ(RoundTrip(schema, {INT32_MIN, INT64_MAX, 0.1f, 0.1, "猫\0"s}),
            R"(-2147483648 9223372036854775807 0.1 0.1 "猫\u0000")");
}

TEST_F(ReaderTest, ConvertsAnyFormOfNumberToTheDeclaredType) {
  const Schema schema{{{"a", kFloat32}, {"b", kFloat64}, {"c", kFloat64}, {"d", kInt64}}};
  EXPECT_EQ(RoundTrip(schema, {1.0 / 3, 0.5f, -7, 4.0}), "0.33333334 0.5 -7.0 4");
}

TEST_F(ReaderTest, ReadsArraysInBothFormats) {
  const Schema schema{{{"a", kInt32, Shape{-1}},
                       {"b", kInt64, Shape{2, -1}},
                       {"c", kBytes},
                       {"d", kFloat32, Shape{2}},
                       {"e", kFloat64, Shape{-1, 1}}}};
  const Row row = {Tensor::From<int32_t>({5}, {127, -129, 70000, INT32_MIN, -1}),
                   Tensor::From<int64_t>({4}, {0, INT64_MIN, 32768, 1}), "abc"s,
                   Tensor::From<float>({2}, {1.5, -2}), Tensor::From<double>({1}, {0.1})};
  for (const char* version : {"2.0", "3.0"}) {
    EXPECT_EQ(RoundTrip(schema, row, {.version = version}),
              "[127,-129,70000,-2147483648,-1] [[0,-9223372036854775808],[32768,1]] \"YWJj\" "
              "[1.5,-2.0] [[0.1]]");
  }
}

TEST_F(ReaderTest, DecompressesTheDocumentedExample) {
  EXPECT_EQ(RoundTrip({{{"a", kInt32, Shape{-1}}}}, {"\0\0\0\3\x18\1\x7f\xff\x70\x11\1\0"s}),
            "[1,-129,70000]");
}

TEST_F(ReaderTest, ReadsEmptyValues) {
  const Schema schema{
      {{"a", kInt64, Shape{-1}}, {"b", kBytes}, {"c", kFloat32, Shape{-1, 3}}, {"d", kString}}};
  EXPECT_EQ(
      RoundTrip(schema, {Tensor::From<int64_t>({0}, {}), ""s, Tensor::From<float>({0}, {}), ""s}),
      R"([] "" [] "")");
}

TEST_F(ReaderTest, ReadsABlobOfMegabytes) {
  std::string blob(3 << 20, 'x');
  blob.back() = 'y';
  WriteFixture(path, {{{"a", kBytes}, {"b", kBytes}}}, {{blob, "end"s}});
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(path));
  ASSERT_OK_AND_ASSIGN(const Row row, reader.Read(0, {1, 0}));
  EXPECT_EQ(std::get<std::string>(row[0]), "end");
  EXPECT_TRUE(std::get<std::string>(row[1]) == blob);
}

TEST_F(ReaderTest, AValueMayEndLikeATrailer) {
  EXPECT_EQ(RoundTrip({{{"a", kString}}}, {"HASH"s}), R"("HASH")");
  EXPECT_EQ(RoundTrip({{{"a", kString}}}, {"ENCRYPT"s}), R"("ENCRYPT")");
}

TEST_F(ReaderTest, BracketsInADescriptionAreNotNesting) {
  WriteNumbered(1, {});
  EditHeader(path, R"("desc":")", R"("desc":"\")" + std::string(200, '['));
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(path));
  EXPECT_EQ(reader.header().description, '"' + std::string(200, '['));
}

TEST_F(ReaderTest, ReadsManyGroupsInAnyOrderOfPages) {
  for (const bool reverse : {false, true}) {
    WriteNumbered(5000, {.reverse_pages = reverse, .write_index = false});
    ExpectAllNumbered(path, 5000);
  }
}

TEST_F(ReaderTest, AnyShardOpensThemAll) {
  const Fixture data = WriteNumbered(100, {.shards = 11, .rows_per_group = 4});
  for (const int shard : {0, 4, 10}) ExpectAllNumbered(data.shards[shard], 100);

  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(data.shards[4]));
  ASSERT_EQ(reader.shards().size(), 11);
  EXPECT_EQ(reader.shards()[10].first_row, 90);
  EXPECT_EQ(reader.DescribeRow(89), path + "09: row 89");
}

TEST_F(ReaderTest, ShardsMayBeEmpty) {
  ExpectAllNumbered(WriteNumbered(2, {.shards = 5}).shards[0], 2);
  ExpectAllNumbered(WriteNumbered(0, {}).shards[0], 0);
}

TEST_F(ReaderTest, ALoneShardMayBeRenamed) {
  WriteNumbered(3, {});
  std::filesystem::rename(path, folder + "/other");
  ExpectAllNumbered(folder + "/other", 3);
}

TEST_F(ReaderTest, OneRowMayGiveAColumnTwice) {
  WriteNumbered(3, {});
  ASSERT_OK_AND_ASSIGN(const Row row, Reader::Open(path)->Read(2, {1, 0, 1}));
  EXPECT_EQ(std::get<int32_t>(row[0]), 2);
  EXPECT_EQ(std::get<std::string>(row[1]), Filler(2));
  EXPECT_EQ(std::get<int32_t>(row[2]), 2);
}

TEST_F(ReaderTest, RefusesRowsAndColumnsThatAreNotThere) {
  WriteNumbered(3, {});
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(path));
  EXPECT_THAT(reader.Read(3, {0}), IsError("data: expected one of its 3 rows, found row 3"));
  EXPECT_THAT(reader.Read(-1, {0}), IsError("found row -1"));
  EXPECT_THAT(reader.schema().Find("label"),
              IsError(R"(no column "label"; found data bytes, id int32)"));
}

TEST_F(ReaderTest, ThreadsReadAtRandom) {
  constexpr int kRows = 600;
  const Fixture data = WriteNumbered(kRows, {.shards = 3, .rows_per_group = 20});
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(data.shards[0]));
  std::vector<std::jthread> threads;
  for (const int stride : {1, 7, 101, 599}) {
    threads.emplace_back([&reader, stride] {
      for (int i = 0; i < kRows; ++i) ExpectNumbered(reader, i * stride % kRows);
    });
  }
}

TEST(ValueTest, NumbersAndArraysBecomeTensors) {
  EXPECT_TRUE(Identical(*ToTensor(int64_t{7}), Tensor::From<int64_t>({}, {7})));
  const Tensor array = Tensor::From<float>({2}, {1, 2});
  EXPECT_TRUE(Identical(*ToTensor(array), array));
  EXPECT_FALSE(ToTensor("text"s).has_value());
}

}  // namespace
}  // namespace sluice::mindrecord
