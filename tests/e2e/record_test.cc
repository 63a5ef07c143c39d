// `sluice record info` and `sluice record cat`.
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "mindrecord/testing/fixture.h"
#include "nlohmann/json.hpp"
#include "tests/e2e/program.h"

namespace sluice::mindrecord {
namespace {

using nlohmann::json;
using std::string_literals::operator""s;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class RecordTest : public testing::Test {
 protected:
  const std::string folder = TestDirectory();
  const Fixture data = WriteFixture(folder + "/data",
                                    {{{"box", FieldType::kInt32, Shape{-1, 2}},
                                      {"image", FieldType::kBytes},
                                      {"name", FieldType::kString},
                                      {"score", FieldType::kFloat32}}},
                                    {{Tensor::From<int32_t>({2}, {1, 2}), "\xff\0"s, "猫"s, 0.1f},
                                     {Tensor::From<int32_t>({0}, {}), ""s, "a\nb"s, 2.0f},
                                     {Tensor::From<int32_t>({4}, {3, 4, 5, 6}), "x"s, "c"s, -1.5f}},
                                    {.shards = 2});
  const std::string path = data.shards[1];
};

TEST_F(RecordTest, CatPrintsAllShardsAsJsonLines) {
  const Outcome outcome = RunSluice({"record", "cat", path});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.out, R"({"box":[[1,2]],"image":"/wA=","name":"猫","score":0.1}
{"box":[],"image":"","name":"a\nb","score":2.0}
{"box":[[3,4],[5,6]],"image":"eA==","name":"c","score":-1.5}
)");
}

TEST_F(RecordTest, CatSelectsRowsAndColumns) {
  EXPECT_EQ(RunSluice({"record", "cat", path, "--columns=score,box", "--start=1", "--limit=1"}).out,
            "{\"score\":2.0,\"box\":[]}\n");
  EXPECT_EQ(RunSluice({"record", "cat", path, "--columns=name", "--start=2",
                       "--limit=9223372036854775807"})
                .out,
            "{\"name\":\"c\"}\n");
  for (const char* flag : {"--limit=0", "--start=99"}) {
    const Outcome outcome = RunSluice({"record", "cat", path, flag});
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_EQ(outcome.out, "");
  }
}

TEST_F(RecordTest, CatRefusesBadSelections) {
  EXPECT_THAT(RunSluice({"record", "cat", path, "--columns=label"}),
              FailsWith(1, path + ": no column \"label\"; found box int32[-1,2], image bytes"));
  EXPECT_THAT(RunSluice({"record", "cat", path, "--columns=box,box"}), FailsWith(2, "twice"));
  EXPECT_THAT(RunSluice({"record", "cat", path, "--start=-1"}), FailsWith(2, "0 or more"));
  EXPECT_THAT(RunSluice({"record", "cat", path, "--limit=-1"}), FailsWith(2, "0 or more"));
}

TEST_F(RecordTest, CatFiltersRows) {
  const auto scores = [&](std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"record", "cat", path, "--columns=score"});
    const Outcome outcome = RunSluice(flags);
    std::string text = outcome.err;
    std::istringstream lines(outcome.out);
    for (std::string line; std::getline(lines, line);) {
      text += json::parse(line)["score"].dump() + " ";
    }
    return text;
  };
  EXPECT_EQ(scores({"--filter=score=0.1"}), "0.1 ");
  EXPECT_EQ(scores({"--filter=score >= 0.1"}), "0.1 2.0 ");
  EXPECT_EQ(scores({"--filter=score>-1.5", "--filter=score<2"}), "0.1 ");
  EXPECT_EQ(scores({"--filter=name==猫"}), "0.1 ");
  EXPECT_EQ(scores({"--filter=name = \"c\"", "--filter=score<=0"}), "-1.5 ");
  EXPECT_EQ(scores({"--filter=name!=猫", "--limit=1"}), "2.0 ");
  EXPECT_EQ(scores({"--filter=name!=猫", "--start=2"}), "-1.5 ");
  EXPECT_EQ(scores({"--filter=name="}), "");
}

TEST_F(RecordTest, CatComparesLargeIntegersExactly) {
  WriteFixture(folder + "/ids", {{{"id", FieldType::kInt64}}}, {{INT64_MAX - 1}, {INT64_MAX}, {2}});
  const auto cat = [&](const char* flag) {
    return RunSluice({"record", "cat", folder + "/ids", flag}).out;
  };
  EXPECT_EQ(cat("--filter=id=9223372036854775806"), "{\"id\":9223372036854775806}\n");
  EXPECT_EQ(cat("--filter=id<2.5"), "{\"id\":2}\n");
}

TEST_F(RecordTest, CatRefusesBadFilters) {
  const auto cat = [&](const char* flag) { return RunSluice({"record", "cat", path, flag}); };
  EXPECT_THAT(cat("--filter=score"), FailsWith(2, "put quotes around a filter with < or >"));
  EXPECT_THAT(cat("--filter==3"), FailsWith(2, "expected a column"));
  EXPECT_THAT(cat("--filter=score=1,name=c"), FailsWith(2, "repeat the flag"));
  EXPECT_THAT(cat("--filter=image=x"), FailsWith(2, "numbers or strings, found image bytes"));
  EXPECT_THAT(cat("--filter=label=1"), FailsWith(1, path + ": no column \"label\""));
}

TEST_F(RecordTest, CatStopsAtADamagedRowWithWholeLines) {
  DamageBytes(data.rows[1].path, data.rows[1].raw.begin + 8, "\x90");
  const Outcome outcome = RunSluice({"record", "cat", path, "--columns=score"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.out, "{\"score\":0.1}\n");
  EXPECT_EQ(outcome.err, "sluice: " + data.rows[1].path +
                             ": row 1: expected a MessagePack map of the scalar columns, found a "
                             "list\n");
}

TEST_F(RecordTest, CatReportsAFullDisk) {
  EXPECT_THAT(RunSluice({"record", "cat", path}, {.stdout_path = "/dev/full"}),
              FailsWith(1, "standard output: cannot write: No space left"));
}

TEST_F(RecordTest, InfoDescribesTheDataSet) {
  const Outcome outcome = RunSluice({"record", "info", path});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("MindRecord 3.0\nRows         3\nChecksums    none\n"),
                                 HasSubstr("  box    int32[-1,2]\n  image  bytes\n"),
                                 HasSubstr("data0  1 row   48.0 KiB"), HasSubstr("data1  2 rows")));
}

TEST_F(RecordTest, InfoAsJson) {
  const json report = json::parse(RunSluice({"record", "info", path, "--json"}).out);
  EXPECT_EQ(report["version"], "3.0");
  EXPECT_EQ(report["rows"], 3);
  EXPECT_EQ(report["rows_with_checksums"], 0);
  EXPECT_EQ(report["columns"][0].dump(), R"({"name":"box","shape":[-1,2],"type":"int32"})");
  EXPECT_EQ(report["shards"][1], json({{"path", path},
                                       {"rows", 2},
                                       {"bytes", std::filesystem::file_size(path)},
                                       {"index", "present"}}));
}

TEST_F(RecordTest, InfoEscapesWhatAFileSays) {
  EditHeader(data.shards[0], R"("desc":")", R"("desc":"\u001b[2J\u009b)");
  EXPECT_THAT(RunSluice({"record", "info", path}).out, HasSubstr(R"(\x1b[2J\xc2\x9b)"));
  EXPECT_THAT(RunSluice({"record", "info", path, "--json"}).out, HasSubstr(R"(\u001b[2J\u009b)"));
}

TEST_F(RecordTest, InfoSaysWhatIsWrongWithAnIndex) {
  std::filesystem::rename(data.shards[0] + ".db", path + ".db");
  const Outcome outcome = RunSluice({"record", "info", path});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("index missing\n"), HasSubstr("index faulty\n")));
  EXPECT_THAT(outcome.err, HasSubstr(R"(expected the SHARD_NAME "data1", found "data0")"));
}

TEST_F(RecordTest, InfoFindsATruncatedShard) {
  std::filesystem::resize_file(path, 20000);
  const Outcome outcome = RunSluice({"record", "info", path});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("Shards"));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr(path + ": truncated"), HasSubstr("found 20000"),
                                 Not(HasSubstr("--help"))));
}

TEST_F(RecordTest, AFolderIsNotADataSet) {
  EXPECT_THAT(RunSluice({"record", "info", folder}), FailsWith(1, "found a folder"));
}

}  // namespace
}  // namespace sluice::mindrecord
