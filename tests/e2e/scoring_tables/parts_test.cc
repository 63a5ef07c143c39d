// `sluice run` in parts: shards, and going on after an interruption.
#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "graph_engine/testing/onnx_file.h"
#include "runtime/base/file.h"
#include "runtime/testing/test.h"
#include "tests/e2e/program.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class PartsTest : public testing::Test {
 protected:
  // Row 6 is beyond the table that the model looks it up in.
  PartsTest() {
    std::ofstream(rows_) << "i,label\n0,1\n1,0\n2,1\n0,0\n1,0\n2,1\n7,1\n0,1\n1,0\n2,0\n";
  }

  Outcome Run(std::vector<std::string> flags) const {
    flags.insert(flags.begin(), {"run", model_, "--data", rows_, "--batch_size=2"});
    return RunSluice(flags, {.directory = out_});
  }

  std::string Bytes(const std::string& name) const { return *ReadFile(out_ + "/" + name); }

  std::vector<std::string> Files() const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(out_)) names.push_back(entry.path().filename());
    return names;
  }

  const std::string model_ = WriteOnnxGraph(
      "g (int64[N] i) => (float[N,2] y) <float[3,2] t = {0.1,0.2,4,3,-5,6}> { y = Gather(t, i) }");
  const std::string rows_ = fs::path(model_).replace_filename("rows.csv");
  const std::string out_ = TestDirectory();
};

TEST_F(PartsTest, ShardsInTurnGiveTheWholeOutput) {
  const std::string whole = Run({"--on_error=skip"}).out;
  ASSERT_EQ(std::ranges::count(whole, '\n'), 9);
  ASSERT_EQ(RunSluice({"record", "create", rows_, "--output", rows_ + ".mindrecord"}).exit_code, 0);
  for (const std::string& data : {rows_, rows_ + ".mindrecord"}) {
    for (const int shards : {1, 3, 12}) {
      std::string joined;
      for (int id = 0; id < shards; ++id) {
        joined +=
            RunSluice({"run", model_, "--data", data, "--on_error=skip", "--batch_size=2",
                       absl::StrCat("--num_shards=", shards), absl::StrCat("--shard_id=", id)})
                .out;
      }
      EXPECT_EQ(joined, whole) << data << " in " << shards;
    }
  }
}

TEST_F(PartsTest, RefusesFlagsThatDoNotGoTogether) {
  EXPECT_THAT(Run({"--num_shards=2"}), FailsWith(2, "go together"));
  EXPECT_THAT(Run({"--num_shards=2", "--shard_id=2"}), FailsWith(2, "expected 0 to 1, found 2"));
  EXPECT_THAT(Run({"--num_shards=0", "--shard_id=0"}), FailsWith(2, "expected at least 1"));
  EXPECT_THAT(Run({"--resume"}), FailsWith(2, "--resume needs --output=FILE"));
}

TEST_F(PartsTest, GoesOnAfterABadRowInEveryFormat) {
  for (const std::string name : {"y.jsonl", "y.csv", "y.parquet", "y.mindrecord"}) {
    const Outcome whole = Run({"--output", name, "--on_error=skip", "--label=label"});
    const std::string expected = Bytes(name);
    fs::remove(out_ + "/" + name);
    fs::remove(out_ + "/" + name + ".db");

    EXPECT_THAT(Run({"--output", name, "--resume", "--label=label"}),
                FailsWith(1, "progress is kept"));
    EXPECT_THAT(Files(), UnorderedElementsAre(name + ".progress", name + ".progress-rows"));
    std::ofstream(out_ + "/" + name + ".partial-1") << "what a kill left";
    std::ofstream(out_ + "/" + name + ".progress-rows", std::ios::app) << "what a kill cut short";
    const Outcome rest = Run({"--output", name, "--resume", "--on_error=skip", "--label=label"});
    EXPECT_THAT(rest.err, HasSubstr("going on after 6 rows"));
    EXPECT_EQ(Bytes(name), expected) << name;
    EXPECT_EQ(rest.out.substr(rest.out.find("top-1")), whole.out.substr(whole.out.find("top-1")));
    fs::remove(out_ + "/" + name);
    fs::remove(out_ + "/" + name + ".db");
    EXPECT_THAT(Files(), UnorderedElementsAre());
  }
}

TEST_F(PartsTest, RefusesProgressThatIsAnotherJobsOrDamaged) {
  ASSERT_EQ(Run({"--output=y.csv", "--resume"}).exit_code, 1);
  EXPECT_THAT(Run({"--output=y.csv", "--resume", "--top_k=1"}),
              FailsWith(1, "--top_k has changed"));
  std::fstream(out_ + "/y.csv.progress-rows", std::ios::in | std::ios::out).seekp(30) << "x";
  EXPECT_THAT(Run({"--output=y.csv", "--resume"}), FailsWith(1, "are damaged"));
  fs::resize_file(out_ + "/y.csv.progress-rows", 9);
  EXPECT_THAT(Run({"--output=y.csv", "--resume"}), FailsWith(1, "bytes, found 9"));
  std::ofstream(rows_, std::ios::app) << "0,0\n";
  EXPECT_THAT(Run({"--output=y.csv", "--resume"}), FailsWith(1, "--data has changed"));
  std::ofstream(out_ + "/y.csv.progress") << R"({"version": 2})";
  EXPECT_THAT(Run({"--output=y.csv", "--resume"}), FailsWith(1, "a later Sluice"));

  const Outcome afresh = Run({"--output=y.csv", "--on_error=skip"});
  EXPECT_THAT(afresh.err, HasSubstr("starting afresh"));
  EXPECT_THAT(Files(), UnorderedElementsAre("y.csv"));
}

TEST_F(PartsTest, TellsOneFolderOfPartsFromAnother) {
  const auto run = [&](const std::string& folder) {
    fs::create_directory(out_ + "/" + folder);
    RunSluice({"record", "create", rows_, "--output", out_ + "/" + folder + "/part-0.mindrecord"});
    return RunSluice({"run", model_, "--data", folder, "--output=y.jsonl", "--resume"},
                     {.directory = out_});
  };
  EXPECT_THAT(run("one"), FailsWith(1, "progress is kept"));
  EXPECT_THAT(run("two"), FailsWith(1, "--data has changed"));
}

// The job is stopped for long enough that its next batch is saved.
TEST_F(PartsTest, GoesOnAfterAKillThoughTheJobWasNotStartedWithResume) {
  constexpr int kRows = 300'000;
  std::string text = "i\n";
  for (int row = 0; row < kRows; ++row) absl::StrAppend(&text, row % 3, "\n");
  std::ofstream(rows_) << text;
  const std::string output = out_ + "/y.jsonl";
  SluiceProcess job({"run", model_, "--data", rows_, "--batch_size=1", "--output", output});
  while (Files().size() < 2) std::this_thread::yield();
  job.Signal(SIGSTOP);
  EXPECT_THAT(Run({"--output=y.jsonl"}), FailsWith(1, "still running"));
  std::this_thread::sleep_for(std::chrono::milliseconds(3100));
  job.Signal(SIGCONT);
  while (!fs::exists(output + ".progress") && !fs::exists(output)) std::this_thread::yield();
  job.Signal(SIGSTOP);
  EXPECT_THAT(Run({"--output=y.jsonl", "--resume"}), FailsWith(1, "still running"));
  job.Signal(SIGKILL);
  ASSERT_EQ(job.Wait().exit_code, 128 + SIGKILL);

  EXPECT_THAT(Run({"--output=y.jsonl", "--resume"}).err, HasSubstr("going on after"));
  EXPECT_TRUE(Bytes("y.jsonl") == Run({}).out);
  EXPECT_THAT(Files(), UnorderedElementsAre("y.jsonl"));
}

}  // namespace

}  // namespace sluice
