// `sluice record create`, as a user runs it.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>

#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "tests/e2e/program.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class CreateTest : public testing::Test {
 protected:
  CreateTest() { Put("a.csv", "id,full name\n1,Ann\n2,Bob\n3,Cy\n"); }

  void Put(const std::string& name, std::string_view bytes) {
    fs::create_directories((root_ / name).parent_path());
    ASSERT_OK(WriteFileAtomically(root_ / name, bytes));
  }

  Outcome Record(std::vector<std::string> arguments, ProgramOptions options = {}) {
    arguments.insert(arguments.begin(), "record");
    options.directory = root_;
    return RunSluice(std::move(arguments), options);
  }

  Outcome Create(std::vector<std::string> arguments, const ProgramOptions& options = {}) {
    arguments.insert(arguments.begin(), {"create", "--output=out"});
    return Record(std::move(arguments), options);
  }

  std::string Rows(const std::string& name = "out") { return Record({"cat", name}).out; }

  std::set<std::string> Files() {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(root_)) names.insert(entry.path().filename());
    return names;
  }

  void PutMany(const std::string& name, int rows, std::string_view row) {
    std::ofstream file(root_ / name);
    file << "id,text\n";
    for (int i = 0; i < rows; ++i) file << row << '\n';
  }

  const fs::path root_ = TestDirectory();
};

constexpr std::string_view kRows = R"({"full_name":"Ann","id":1}
{"full_name":"Bob","id":2}
{"full_name":"Cy","id":3}
)";

TEST_F(CreateTest, ConvertsATableAndSaysWhatItMade) {
  const Outcome outcome = Create({"a.csv"});
  EXPECT_EQ(outcome.out, "Output  out\nRows    3\nColumn  full_name string\nColumn  id int64\n");
  EXPECT_EQ(outcome.err, "sluice: a.csv: renamed \"full name\" to full_name\n");
  EXPECT_EQ(Rows(), kRows);
  EXPECT_EQ(Record({"verify", "out"}).exit_code, 0);
  EXPECT_LT(fs::file_size(root_ / "out"), 3 << 20);
}

TEST_F(CreateTest, TakesShardsAnIndexAndSizes) {
  const Outcome outcome = Create({"a.csv", "--shards=2", "--index=full name", "--page_size=64KiB",
                                  "--header_size=16384", "--description=people", "--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(nlohmann::json::parse(outcome.out)["files"], nlohmann::json({"out0", "out1"}));
  EXPECT_EQ(Rows("out1"), kRows);
  const auto info = nlohmann::json::parse(Record({"info", "out0", "--json"}).out);
  EXPECT_EQ(info["page_size"], 65536);
  EXPECT_EQ(info["header_size"], 16384);
  EXPECT_EQ(info["description"], "people");
  EXPECT_EQ(info["index_fields"], nlohmann::json({"full_name"}));
}

TEST_F(CreateTest, TheIndexAndTheSchemaNameColumnsAsTheFileDoes) {
  Put("b.csv", "身高(cm),臂长(cm)\n1,2\n");
  Put("schema.json", R"json({"身高(cm)": {"type": "int32"}, "臂长(cm)": {"type": "float32"}})json");
  ASSERT_EQ(Create({"b.csv", "--schema=schema.json", "--index=臂长(cm)"}).exit_code, 0);
  EXPECT_EQ(Rows(), "{\"cm\":1,\"cm_2\":2.0}\n");
  EXPECT_EQ(nlohmann::json::parse(Record({"info", "out", "--json"}).out)["index_fields"],
            nlohmann::json({"cm_2"}));
}

TEST_F(CreateTest, OverwritesAndAppendsOnlyWhenAsked) {
  Put("b.jsonl", R"({"id":4,"full_name":"007"})");
  ASSERT_EQ(Create({"b.jsonl"}).exit_code, 0);
  EXPECT_THAT(Create({"a.csv"}), FailsWith(1, "out: already exists; give --overwrite"));
  ASSERT_EQ(Create({"a.csv", "--overwrite"}).exit_code, 0);
  EXPECT_THAT(Create({"b.jsonl", "--append"}).out, HasSubstr("Rows added  1"));
  const std::string all = absl::StrCat(kRows, "{\"full_name\":\"007\",\"id\":4}\n");
  EXPECT_EQ(Rows(), all);

  Put("c.csv", "id,full_name\n5,Di\n6.5,Ed\n");
  EXPECT_THAT(Create({"c.csv", "--append"}), FailsWith(1, "c.csv: line 3: column \"id\""));
  EXPECT_EQ(Rows(), all);
  EXPECT_THAT(Record({"create", "a.csv", "--output=./a.csv", "--overwrite"}),
              FailsWith(1, "would overwrite the source"));
}

TEST_F(CreateTest, ReadsBackWhatCatPrintsGivenTheSchema) {
  constexpr std::string_view kLine = "{\"b\":\"AP8=\",\"v\":[[0.1,\"NaN\"]]}\n";
  Put("b.jsonl", kLine);
  Put("schema.json",
      "\ufeff{\"v\": {\"type\": \"float32\", \"shape\": [-1, 2]},\r\n\"b\": {\"type\": "
      "\"bytes\"}}");
  EXPECT_THAT(Create({"b.jsonl", "--schema=schema.json"}).out, HasSubstr("v float32[-1,2]"));
  EXPECT_EQ(Rows(), kLine);
  EXPECT_THAT(Create({"a.csv", "--schema=schema.json", "--overwrite"}),
              FailsWith(1, "a.csv: expected the column \"b\" of the schema, found id, full_name"));
}

TEST_F(CreateTest, StopsAtABadRowOrSkipsIt) {
  Put("b.csv", "id,text\n1,a\nx,b\n3," + std::string(40000, 'c') + "\n4,d\n");
  const std::vector<std::string> flags = {"b.csv", "--types=id:int32", "--page_size=32K"};
  EXPECT_THAT(Create(flags),
              FailsWith(1, "b.csv: line 3: column \"id\": expected int32, found \"x\""));
  EXPECT_THAT(Files(), ElementsAre("a.csv", "b.csv"));

  const Outcome outcome = Create({flags[0], flags[1], flags[2], "--on_error=skip"});
  EXPECT_THAT(outcome.out, HasSubstr("Skipped  2"));
  EXPECT_THAT(outcome.err, HasSubstr("skipped b.csv: line 4: "));
  EXPECT_EQ(Rows(), "{\"id\":1,\"text\":\"a\"}\n{\"id\":4,\"text\":\"d\"}\n");
  EXPECT_THAT(Create({"b.csv", "--types=text:int32", "--on_error=skip", "--overwrite"}),
              FailsWith(1, "every row was skipped"));
}

TEST_F(CreateTest, PassesOnTheFlagsThatMendATable) {
  Put("b.txt", "T\xeftle\n\"\xe9:1,5\nend\n");
  ASSERT_EQ(Create({"b.txt", "--data_format=csv", "--encoding=latin1", "--skip_lines=1",
                    "--header_rows=0", "--skip_footer=1", "--delimiter=:", "--decimal=,",
                    "--quotes=false"})
                .exit_code,
            0);
  EXPECT_EQ(Rows(), "{\"column_1\":\"\\\"é\",\"column_2\":1.5}\n");
}

TEST_F(CreateTest, ConvertsImagesAndKeepsTheirClassesWhenAppending) {
  for (const char* name : {"one/cat/a.png", "one/dog/b.jpg", "one/dog/notes.txt", "two/dog/c.png"})
    Put(name, "hi");
  const Outcome outcome = Create({"one", "--json"});
  EXPECT_EQ(nlohmann::json::parse(outcome.out)["stray_files"], 1);
  EXPECT_EQ(outcome.err, "sluice: one: skipped 1 stray file: dog/notes.txt\n");
  EXPECT_THAT(Create({"two", "--append"}),
              FailsWith(1, "\"dog\" would be class 0, but the data set has it as class 1"));
  fs::create_directory(root_ / "two/cat");
  ASSERT_EQ(Create({"two", "--append"}).exit_code, 0);
  EXPECT_THAT(Rows(), testing::EndsWith(
                          R"({"file_name":"dog/c.png","folder":"dog","image":"aGk=","label":1})"
                          "\n"));
}

TEST_F(CreateTest, RefusesBadFlags) {
  for (const char* flag :
       {"--shards=0", "--page_size=1K", "--header_size=big", "--types=id", "--delimiter=ab",
        "--decimal=x", "--skip_lines=-1", "--data_format=xls", "--on_error=x"}) {
    EXPECT_THAT(Create({"a.csv", flag}), FailsWith(2, "expected")) << flag;
  }
  EXPECT_THAT(Create({"a.csv", "--append", "--shards=2"}), FailsWith(2, "leave out --shards"));
  EXPECT_THAT(Record({"create", "a.csv"}), FailsWith(2, "expected --output=DATASET"));
  EXPECT_THAT(Create({"none.csv"}), FailsWith(1, "none.csv: cannot open"));
  EXPECT_THAT(Create({"a.csv", "--index=age"}), FailsWith(1, "index field \"age\""));
}

TEST_F(CreateTest, AFullDiskLeavesNothing) {
  EXPECT_THAT(Create({"a.csv"}, {.max_file_bytes = 100000}), FailsWith(1, "File too large"));
  EXPECT_THAT(Files(), ElementsAre("a.csv"));
}

TEST_F(CreateTest, MemoryDoesNotGrowWithTheRows) {
  const std::string row = "1," + std::string(10000, 'x');
  PutMany("small.csv", 3000, row);
  PutMany("large.csv", 9000, row);
  // The sanitizer would keep what is freed.
  const ProgramOptions options = {.asan_options = "quarantine_size_mb=1"};
  const Outcome small = Create({"small.csv", "--index=id"}, options);
  const Outcome large = Create({"large.csv", "--index=id", "--overwrite"}, options);
  ASSERT_EQ(large.exit_code, 0) << large.err;
  EXPECT_LT(large.peak_memory_bytes, small.peak_memory_bytes + (20 << 20));
}

TEST_F(CreateTest, DrawsProgressOnATerminalAndCleansUpWhenInterrupted) {
  // The notes of skipped rows fill the terminal, which holds the program up until they are read.
  PutMany("b.csv", 20000, "x,y");
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  SluiceProcess process(
      {"record", "create", "b.csv", "--output=out", "--types=id:int32", "--on_error=skip"},
      {.directory = root_, .stderr_path = ptsname(terminal)});
  std::string shown;
  bool signalled = false;
  char buffer[4096];
  for (ssize_t count = 0; (count = read(terminal, buffer, sizeof(buffer))) > 0;) {
    shown.append(buffer, count);
    if (!signalled && shown.find("skipped") != shown.npos) {
      process.Signal(SIGTERM);
      signalled = true;
    }
  }
  close(terminal);
  EXPECT_EQ(process.Wait().exit_code, 128 + SIGTERM);
  shown.resize(1000);
  EXPECT_THAT(shown, testing::AllOf(HasSubstr("0 rows checked"), HasSubstr("0/20000 rows")));
  EXPECT_THAT(Files(), ElementsAre("a.csv", "b.csv"));
}

}  // namespace
}  // namespace sluice
