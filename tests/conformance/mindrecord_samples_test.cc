// Files that MindSpore itself wrote, in $SLUICE_SHARED_DATA/mindrecord. Their indexes repeat each
// row's scalars and record sizes. The reader does not look at those in a sound file, which
// makes them an independent witness.
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "glog/logging.h"
#include "mindrecord/header.h"
#include "mindrecord/reader.h"
#include "mindrecord/testing/read_json.h"
#include "mindrecord/verify.h"
#include "runtime/testing/test.h"
#include "sqlite3.h"

namespace sluice::mindrecord {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

std::string SamplePath(const std::string& name) {
  const char* folder = std::getenv("SLUICE_SHARED_DATA");
  CHECK(folder != nullptr) << "pass --test_env=SLUICE_SHARED_DATA=FOLDER";
  return absl::StrCat(folder, "/mindrecord/", name);
}

// The value of an SQL expression for each row of the data set.
std::vector<std::string> FromIndex(const Reader& reader, const std::string& expression) {
  std::vector<std::string> values;
  const auto collect = [](void* list, int, char** row, char**) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(row[0]);
    return 0;
  };
  const std::string sql = "SELECT " + expression + " FROM INDEXES ORDER BY ROW_ID";
  for (const ShardInfo& shard : reader.shards()) {
    sqlite3* index = nullptr;
    sqlite3_open_v2((shard.path + ".db").c_str(), &index, SQLITE_OPEN_READONLY, nullptr);
    EXPECT_EQ(sqlite3_exec(index, sql.c_str(), collect, &values, nullptr), SQLITE_OK)
        << sqlite3_errmsg(index);
    sqlite3_close(index);
  }
  CHECK_EQ(values.size(), reader.num_rows());
  return values;
}

std::vector<std::string> BlobPayloadSizes(const Reader& reader) {
  return FromIndex(reader, "PAGE_OFFSET_BLOB_END - PAGE_OFFSET_BLOB - 8");
}

struct Sample {
  std::string path;
  std::string version;
  size_t shards;
  int64_t rows;
};

class SampleTest : public testing::TestWithParam<Sample> {};

TEST_P(SampleTest, EveryRowIsReadAndAgreesWithTheIndex) {
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(SamplePath(GetParam().path)));
  EXPECT_EQ(reader.header().version, GetParam().version);
  EXPECT_EQ(reader.shards().size(), GetParam().shards);
  ASSERT_EQ(reader.num_rows(), GetParam().rows);
  ASSERT_FALSE(reader.header().index_fields.empty());

  for (const std::string& name : reader.header().index_fields) {
    ASSERT_OK_AND_ASSIGN(const int column, reader.schema().Find(name));
    const std::vector<std::string> indexed = FromIndex(reader, name + "_0");
    for (int64_t i = 0; i < reader.num_rows(); ++i) {
      ASSERT_OK_AND_ASSIGN(const Row row, reader.Read(i, reader.schema().AllColumns()));
      if (const auto* text = std::get_if<std::string>(&row[column])) {
        // The oldest indexes have quotes.
        EXPECT_THAT(indexed[i], AnyOf(*text, '"' + *text + '"')) << name << " of row " << i;
      } else {
        EXPECT_EQ(ToTensor(row[column])->At<float>(0), std::stof(indexed[i]))
            << name << " of row " << i;
      }
    }
  }
}

TEST_P(SampleTest, VerifyFindsNothingWrong) {
  ASSERT_OK_AND_ASSIGN(const VerifyReport report, Verify(SamplePath(GetParam().path)));
  EXPECT_EQ(report.num_findings, 0) << report.findings[0].message;
  EXPECT_EQ(report.rows, GetParam().rows);
  EXPECT_EQ(report.rows_with_checksums, 0);
  EXPECT_OK(Reader::Open(SamplePath(GetParam().path), {.require_index = true}));
}

INSTANTIATE_TEST_SUITE_P(MindSpore, SampleTest,
                         testing::Values(Sample{"imagenet_v2/imagenet.mindrecord0", "2.0", 4, 20},
                                         Sample{"arrays_v2/aclImdb.mindrecord3", "2.0", 4, 16},
                                         Sample{"graph_sns_v3/sns", "3.0", 1, 153},
                                         Sample{"graph_floats_v3/testdata", "3.0", 1, 60},
                                         Sample{"graph_early_v3/testdata", "3.0", 1, 60}),
                         [](const auto& sample) {
                           return sample.param.path.substr(0, sample.param.path.find('/'));
                         });

TEST(SamplesTest, ImagesAreWholeJpegFiles) {
  ASSERT_OK_AND_ASSIGN(const Reader reader,
                       Reader::Open(SamplePath("imagenet_v2/imagenet.mindrecord0")));
  const std::vector<std::string> sizes = BlobPayloadSizes(reader);
  for (int64_t i = 0; i < reader.num_rows(); ++i) {
    ASSERT_OK_AND_ASSIGN(const Row row, reader.Read(i, {0}));
    const auto& image = std::get<std::string>(row[0]);
    EXPECT_EQ(absl::StrCat(image.size()), sizes[i]);
    EXPECT_TRUE(image.starts_with("\xff\xd8") && image.ends_with("\xff\xd9")) << "row " << i;
  }
}

TEST(SamplesTest, PlainArraysHaveTheirKnownValues) {
  ASSERT_OK_AND_ASSIGN(const Reader reader,
                       Reader::Open(SamplePath("arrays_v2/aclImdb.mindrecord0")));
  for (int i = 0; i < 16; ++i) {
    // The bytes are "nlp data".
    EXPECT_THAT(ReadJson(reader, i),
                EndsWith(absl::StrCat(R"("bmxwIGRhdGE=" [[-10,-127],[10,127]] )", i)));
  }
}

TEST(SamplesTest, DecompressionGivesBackTheBytesThatTheWriterSaved) {
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(SamplePath("graph_sns_v3/sns")));
  int64_t saved = 0;
  for (int64_t i = 0; const std::string& stored : BlobPayloadSizes(reader)) {
    ASSERT_OK_AND_ASSIGN(const Row row, reader.Read(i++, reader.schema().AllColumns()));
    for (const Value& value : row) {
      if (const auto* array = std::get_if<Tensor>(&value)) {
        saved += kLengthBytes + array->byte_size();
      }
    }
    saved -= std::stoi(stored);
  }
  EXPECT_EQ(saved, 1203);  // The header's compression_size.
}

TEST(SamplesTest, ObsoleteTypesAreRefused) {
  for (int shard = 0; shard < 5; ++shard) {
    const std::string path = SamplePath(absl::StrCat("legacy_rejected/aclImdb.mindrecord0", shard));
    EXPECT_THAT(ReadJson(path, 0), AllOf(StartsWith(path), HasSubstr("obsolete type")));
  }
}

TEST(SamplesTest, AnIndexAloneIsRefused) {
  const std::string path = SamplePath("index_only/test.mindrecord");
  EXPECT_THAT(Reader::Open(path), IsError("cannot open"));
  EXPECT_THAT(Reader::Open(path + ".db"), IsError("found an SQLite database"));
}

}  // namespace
}  // namespace sluice::mindrecord
