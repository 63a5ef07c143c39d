// `sluice run MODEL --data=DATASET`
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "graph_engine/testing/onnx_file.h"
#include "mindrecord/testing/fixture.h"
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "runtime/image/testing/encode.h"
#include "tests/e2e/program.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using mindrecord::FieldType;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;

std::vector<Json> JsonLines(std::string_view text) {
  std::vector<Json> rows;
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    rows.push_back(Json::parse(line));
  }
  return rows;
}

std::vector<std::string> FilesIn(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  return names;
}

Outcome ScoreDigits(std::vector<std::string> flags, const ProgramOptions& options = {}) {
  flags.insert(flags.begin(), {"run", "tools/examples/digits/model.onnx",
                               "--data=tools/examples/digits/test.mindrecord"});
  return RunSluice(flags, options);
}

TEST(DigitsTest, TheReadmesExamplePrintsItsAccuracyAndNoRows) {
  const Outcome outcome = ScoreDigits({"--label=label"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(outcome.out, MatchesRegex("rows             360\n"
                                        "rows per second  [0-9]+\\.[0-9]\n"
                                        "top-1            99.72% \\(359 of 360\\)\n"
                                        "top-5            100.00% \\(360 of 360\\)\n"));
}

TEST(DigitsTest, TheSummaryCanBeJson) {
  const Json report = Json::parse(ScoreDigits({"--label=label", "--json"}).out);
  EXPECT_EQ(report["rows"], 360);
  EXPECT_EQ(report["skipped"], 0);
  EXPECT_EQ(report["top_1"], 359.0 / 360);
  EXPECT_EQ(report["rows_per_second"], 360 / report["seconds"].get<double>());
}

TEST(DigitsTest, RowsHaveStandardOutputToThemselves) {
  const Outcome outcome = ScoreDigits({"--top_k=1"});
  EXPECT_THAT(outcome.err, ContainsRegex("rows +360"));
  const std::vector<Json> rows = JsonLines(outcome.out);
  ASSERT_EQ(rows.size(), 360);
  int correct = 0;
  for (int i = 0; i < 360; ++i) {
    EXPECT_EQ(rows[i]["row"], i);
    correct += rows[i]["outputs"]["logits"]["indices"] == Json{rows[i]["columns"]["label"]};
  }
  EXPECT_EQ(correct, 359);

  const Outcome both = ScoreDigits({"--top_k=1", "--label=label", "--output=-"});
  EXPECT_EQ(both.out, outcome.out);
  EXPECT_THAT(both.err, HasSubstr("359 of 360"));
}

TEST(DigitsTest, TheFileIsTheSameAtAnyBatchSizeAndThreadCount) {
  const std::string expected = ScoreDigits({"--batch_size=1", "--threads=1"}).out;
  ASSERT_EQ(JsonLines(expected).size(), 360);
  const std::string path = TestDirectory() + "/scores.jsonl";
  for (const char* flag : {"--batch_size=7", "--batch_size=250", "--batch_size=1000"}) {
    ASSERT_OK(WriteFileAtomically(path, "earlier"));
    EXPECT_THAT(ScoreDigits({flag, "--threads=3", "--output=" + path}).out, HasSubstr("360"));
    EXPECT_TRUE(ReadFile(path).value() == expected) << flag;
  }
}

TEST(DigitsTest, AFixedBatchSizeWins) {
  const Outcome outcome = ScoreDigits({"--shape=image:7,1,8,8", "--batch_size=2"});
  EXPECT_TRUE(outcome.out == ScoreDigits({}).out);
  EXPECT_THAT(outcome.err, HasSubstr("--batch_size had no effect: this model's is always 7"));
}

TEST(DigitsTest, DrawsAndErasesABarOnATerminal) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_GE(terminal, 0);
  ASSERT_EQ(unlockpt(terminal), 0);
  EXPECT_EQ(ScoreDigits({"--label=label"}, {.stderr_path = ptsname(terminal)}).exit_code, 0);
  std::string shown;
  for (char byte = 0; read(terminal, &byte, 1) == 1;) shown += byte;
  close(terminal);
  EXPECT_THAT(shown, HasSubstr("\r[....................]   0%  0/360 rows"));
  EXPECT_THAT(shown, EndsWith("     \r"));
}

TEST(DigitsTest, RefusesBadFlags) {
  EXPECT_THAT(ScoreDigits({"--batch_size=0"}), FailsWith(2, "expected 1 to 65536, found 0"));
  EXPECT_THAT(ScoreDigits({"--batch_size=65537"}), FailsWith(2, "found 65537"));
  EXPECT_THAT(ScoreDigits({"--top_k=0"}), FailsWith(2, "--top_k: expected at least 1"));
  EXPECT_THAT(ScoreDigits({"--on_error=ignore"}), FailsWith(2, "expected stop or skip"));
  EXPECT_THAT(ScoreDigits({"--bind=image"}), FailsWith(2, "expected INPUT=COLUMN"));
  EXPECT_THAT(ScoreDigits({"--bind=image=a", "--bind=image=b"}), FailsWith(2, "found two"));
  EXPECT_THAT(ScoreDigits({"--bind=image=pixels"}),
              FailsWith(1, "test.mindrecord: no column \"pixels\"; found image float32[1,8,8]"));
  EXPECT_THAT(ScoreDigits({"--preprocess=imagnet"}), FailsWith(1, "imagnet: cannot open"));
}

TEST(DigitsTest, AFullDiskLeavesNothing) {
  const std::string folder = TestDirectory();
  EXPECT_THAT(ScoreDigits({"--output=" + folder + "/scores.jsonl"}, {.max_file_bytes = 20'000}),
              FailsWith(1, "scores.jsonl: cannot write"));
  EXPECT_THAT(FilesIn(folder), ElementsAre());
}

// A model that gives an image's mean red, green and blue, and a folder for each colour.
class ColoursTest : public testing::Test {
 protected:
  ColoursTest() {
    Add("0 red/a.png", EncodePng({30, 20}, Repeat({255, 0, 0}, 600)));
    Add("1 green/b.jpg", EncodeJpeg({20, 30}, Repeat({0, 200, 0}, 600)));
    Add("2 blue/c.png", EncodePng({1, 1}, {0, 0, 255}));
    Add("2 blue/really red.png", EncodePng({1, 1}, {255, 0, 0}));
  }

  void Add(const std::string& name, std::string_view bytes) const {
    const fs::path path = fs::path(images_) / name;
    fs::create_directories(path.parent_path());
    ASSERT_OK(WriteFileAtomically(path, bytes));
  }

  std::vector<std::string> Arguments(std::vector<std::string> flags) const {
    flags.insert(flags.begin(), {"run", model_, "--data=" + images_});
    return flags;
  }
  Outcome Score(std::vector<std::string> flags) const {
    return RunSluice(Arguments(std::move(flags)));
  }

  const std::string model_ = WriteOnnxGraph(R"(
      g (float[n,3,h,w] x) => (float[n,3,1,1] colour) { colour = GlobalAveragePool(x) })");
  const std::string images_ = TestDirectory();
  const std::string out_ = TestDirectory();
  const std::string output_ = out_ + "/scores.jsonl";
};

TEST_F(ColoursTest, SubfoldersGiveTheLabels) {
  EXPECT_THAT(Score({"--preprocess=imagenet", "--label=label"}).out, HasSubstr("75.00% (3 of 4)"));
}

TEST_F(ColoursTest, FollowsAPreprocessingFile) {
  const std::string config = out_ + "/preprocessor_config.json";
  ASSERT_OK(WriteFileAtomically(config, R"({"size": 4, "image_mean": 0.5, "image_std": 0.25})"));
  const std::vector<Json> rows = JsonLines(Score({"--preprocess=" + config}).out);
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(rows[2], Json::parse(R"({"row": 2,
      "columns": {"file_name": "2 blue/c.png", "folder": "2 blue", "label": 2},
      "outputs": {"colour": [[[-2.0]], [[-2.0]], [[2.0]]]}})"));
}

TEST_F(ColoursTest, AsksForPreprocessing) {
  EXPECT_THAT(Score({}), FailsWith(1, "image (bytes, which need --preprocess"));
}

TEST_F(ColoursTest, ADamagedImageEndsTheRunAndSparesEarlierScores) {
  Add("2 blue/cut.png", EncodePng({1, 1}, {0, 0, 255}).substr(0, 40));
  ASSERT_OK(WriteFileAtomically(output_, "earlier"));
  EXPECT_THAT(Score({"--preprocess=imagenet", "--output=" + output_}),
              FailsWith(1, "2 blue/cut.png: row 3: column \"image\": truncated PNG image"));
  EXPECT_EQ(ReadFile(output_).value(), "earlier");
  EXPECT_THAT(FilesIn(out_), ElementsAre("scores.jsonl"));
}

TEST_F(ColoursTest, SkipsAndReportsDamagedImages) {
  Add("0 red/\x1b[2J.jpg", "<html>");
  const Outcome outcome =
      Score({"--preprocess=imagenet", "--label=label", "--on_error=skip", "--output=" + output_});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.err, HasSubstr("\\x1b[2J.jpg: row 0: column \"image\": expected a JPEG"));
  EXPECT_THAT(outcome.out, ContainsRegex("rows +4\nskipped +1\n.*3 of 4"));
  const std::vector<Json> rows = JsonLines(ReadFile(output_).value());
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(rows[0]["row"], 1);
}

// The program blocks on a pipe that is full of reports, so the signal always finds it mid-run.
TEST_F(ColoursTest, AnInterruptedRunLeavesNothingUnderTheFinalName) {
  for (int i = 0; i < 1000; ++i) {
    fs::create_symlink("gone", absl::StrCat(images_, "/2 blue/", std::string(200, 'x'), i, ".png"));
  }
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    const std::string pipe = TestDirectory() + "/pipe";
    ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    const int reports = open(pipe.c_str(), O_RDWR | O_CLOEXEC);
    SluiceProcess process(
        Arguments({"--preprocess=imagenet", "--on_error=skip", "--output=" + output_}),
        {.stderr_path = pipe});
    char byte = 0;
    ASSERT_EQ(read(reports, &byte, 1), 1);
    ASSERT_EQ(byte, 's');
    EXPECT_THAT(FilesIn(out_),
                testing::UnorderedElementsAre(HasSubstr(".partial"), HasSubstr(".progress-lock")));
    process.Signal(signal);
    EXPECT_EQ(process.Wait().exit_code, 128 + signal);
    close(reports);
    EXPECT_FALSE(fs::exists(output_));
    EXPECT_EQ(fs::is_empty(out_), signal != SIGKILL);
  }
}

TEST_F(ColoursTest, NeverOverwritesWhatItReads) {
  const std::string config = out_ + "/config.json";
  const std::string weights = out_ + "/model.onnx.data";
  ASSERT_OK(WriteFileAtomically(config, R"({"size": 4})"));
  ASSERT_OK(WriteFileAtomically(weights, std::string("\0\0\x80\x3f", 4)));
  fs::create_directory_symlink(images_, out_ + "/link");
  const std::pair<std::string, std::string> cases[] = {
      {model_, "the model"},
      {out_ + "/link/0 red/a.png", "a file of the data set"},
      {out_ + "/./config.json", "the preprocessing file"},
      {weights, "a binary file"}};
  for (const auto& [path, what] : cases) {
    const std::string before = ReadFile(path).value();
    EXPECT_THAT(Score({"--preprocess=" + config, "--output=" + path}),
                FailsWith(1, "--output would overwrite " + what));
    EXPECT_EQ(ReadFile(path).value(), before);
  }
}

TEST(BindTest, ChoosesBetweenColumnsThatFit) {
  const std::string model =
      WriteOnnxGraph("g (float[n] x, float[n] y) => (float[n] z) {z = Sub(x, y)}");
  const std::string data = TestDirectory() + "/data";
  mindrecord::WriteFixture(data, {{{"a", FieldType::kFloat64}, {"b", FieldType::kInt32}}},
                           {{0.5, 2}});
  EXPECT_THAT(RunSluice({"run", model, "--data=" + data}), FailsWith(1, "could take a or b"));
  for (const char* flag : {"--bind=x=b,y=a", "--bind=y=a"}) {
    EXPECT_EQ(RunSluice({"run", model, "--data=" + data, flag}).out,
              "{\"row\":0,\"columns\":{\"a\":0.5,\"b\":2},\"outputs\":{\"z\":1.5}}\n");
  }
}

}  // namespace
}  // namespace sluice
