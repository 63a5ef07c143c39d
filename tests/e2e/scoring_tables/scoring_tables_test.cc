// `sluice run` with a table as its data, or as its output.
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "graph_engine/testing/onnx_file.h"
#include "runtime/base/file.h"
#include "runtime/tensor/npy.h"
#include "runtime/tensor/tensor.h"
#include "tests/e2e/program.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// As scikit-learn's classifiers are exported. The class is that of the greater of two columns.
constexpr std::string_view kClassifier = R"(
    <ir_version: 8, opset_import: ["": 17, "ai.onnx.ml": 3]>
    g (float[n,2] X) => (string[n] species, seq(map(string, float)) probability) {
      best = ArgMax<axis = 1, keepdims = 0>(X)
      species = ai.onnx.ml.LabelEncoder<keys_int64s = [0, 1], values_strings = ["cat", "dog"]>(best)
      probability = ai.onnx.ml.ZipMap<classlabels_strings = ["cat", "dog"]>(X)
    })";

constexpr std::string_view kPets =
    "purr (Hz),bark,species\n"
    "0.75,0,cat\n"
    "0.5,1,cat\n";

constexpr std::string_view kPetScores =
    R"("row","purr_Hz","bark","species","output_species","probability_cat","probability_dog"
0,0.75,0,"cat","cat",0.75,0.0
1,0.5,1,"cat","dog",0.5,1.0
)";

class ScoringTablesTest : public testing::Test {
 protected:
  ScoringTablesTest() {
    WriteOnnxModel(kClassifier, model_);
    Write("pets.csv", kPets);
  }

  std::string Path(std::string_view name) const { return absl::StrCat(folder_, "/", name); }
  std::string Read(std::string_view name) const { return ReadFile(Path(name)).value_or("none"); }
  void Write(std::string_view name, std::string_view text) const {
    ASSERT_OK(WriteFileAtomically(Path(name), text));
  }

  void WriteMany(std::string_view name, int rows) const {
    std::ofstream file(Path(name));
    file << "a,b\n";
    for (int i = 0; i < rows; ++i) file << i % 7 << ".5," << i << "\n";
  }

  Outcome Sluice(std::vector<std::string> arguments, uint64_t max_file_bytes = 0) const {
    return RunSluice(std::move(arguments),
                     {.directory = folder_, .max_file_bytes = max_file_bytes});
  }
  Outcome Score(const std::string& data, std::vector<std::string> flags = {},
                uint64_t max_file_bytes = 0) const {
    flags.insert(flags.begin(), {"run", model_, "--data=" + data});
    return Sluice(std::move(flags), max_file_bytes);
  }

  const std::string folder_ = TestDirectory();
  std::string model_ = TestDirectory() + "/model.onnx";
};

TEST_F(ScoringTablesTest, AClassifierNeedsNoBindingAndGetsAColumnForEachClass) {
  const Outcome outcome = Score("pets.csv", {"--label=species", "--output=scores.csv"});
  EXPECT_EQ(outcome.err,
            "sluice: pets.csv: renamed \"purr (Hz)\" to purr_Hz\n"
            "sluice: pets.csv: input \"X\" takes 2 columns in this order: purr_Hz, bark\n");
  EXPECT_THAT(outcome.out, ContainsRegex("top-1 +50.00% \\(1 of 2\\)\n$"));
  EXPECT_EQ(Read("scores.csv"), kPetScores);
}

TEST_F(ScoringTablesTest, ATableGivesWhatItsRecordsGive) {
  Write("saved.csv", "\xef\xbb\xbfpurr (Hz);bark;species\r\n0,75;0;cat\r\n\r\n0,5;1;cat\r\n");
  Write("pets.jsonl",
        "{\"purr (Hz)\":0.75,\"bark\":0,\"species\":\"cat\"}\n"
        "{\"species\":\"cat\",\"bark\":1,\"purr (Hz)\":0.5}\n");
  ASSERT_EQ(Sluice({"record", "create", "pets.csv", "--output=pets.mindrecord"}).exit_code, 0);
  const std::string expected = Score("pets.mindrecord", {"--bind=X=purr (Hz),bark"}).out;
  EXPECT_THAT(expected,
              StartsWith(R"({"row":0,"columns":{"bark":0,"purr_Hz":0.75,"species":"cat"},)"
                         R"("outputs":{"species":"cat","probability":{"cat":0.75,)"));
  EXPECT_EQ(Score("pets.csv", {"--bind=X=purr (Hz)..bark"}).out, expected);
  EXPECT_EQ(Score("saved.csv", {"--decimal=,"}).out, expected);
  EXPECT_EQ(Score("pets.jsonl").out, expected);
  EXPECT_THAT(Score("pets.mindrecord"), FailsWith(1, "give them in the model's order"));
}

TEST_F(ScoringTablesTest, FlagsNameColumnsAsTheFileDoes) {
  Write("sizes.csv", "身高(cm),臂长(cm),类别\n1,2,cat\n");
  const Outcome outcome =
      Score("sizes.csv", {"--bind=X=臂长(cm),身高 [cm]", "--label=类别", "--output=-"});
  EXPECT_THAT(outcome.out, HasSubstr(R"("probability":{"cat":2.0,"dog":1.0})"));
  EXPECT_THAT(outcome.err, HasSubstr("100.00% (1 of 1)"));
  // MindRecord has kept only "cm" and "cm_2" of those names.
  ASSERT_EQ(Sluice({"record", "create", "sizes.csv", "--output=sizes"}).exit_code, 0);
  EXPECT_THAT(Score("sizes", {"--bind=X=臂长(cm),cm"}), FailsWith(1, "臂长(cm)"));
}

TEST_F(ScoringTablesTest, SaysWhatToDoWithAFileOfAnotherName) {
  Write("pets.txt", kPets);
  EXPECT_THAT(Score("pets.txt"), FailsWith(1, "give --data_format"));
  EXPECT_EQ(Score("pets.txt", {"--data_format=csv"}).out, Score("pets.csv").out);
  Write("pets.xlsx", "PK\x03\x04 and so on");
  EXPECT_THAT(Score("pets.xlsx"), FailsWith(1, "save the sheet as CSV"));
}

TEST_F(ScoringTablesTest, AnArrayFileIsARowForEachFirstIndex) {
  ASSERT_OK(PrepareNpy(Path("x.npy"), Tensor::From<double>({2, 2}, {1, 0, 0, 2}))->Commit());
  EXPECT_EQ(Score("x.npy", {"--output=scores.tsv"}).exit_code, 0);
  EXPECT_EQ(Read("scores.tsv"),
            "\"row\"\t\"species\"\t\"probability_cat\"\t\"probability_dog\"\n"
            "0\t\"cat\"\t1.0\t0.0\n"
            "1\t\"dog\"\t0.0\t2.0\n");
}

TEST_F(ScoringTablesTest, DigitsReachAStringInputAsTheyWereTyped) {
  model_ = WriteOnnxGraph("g (string[n,1] zip) => (string[n,1] y) { y = Identity(zip) }");
  Write("zips.csv", "zip\n94103\n");
  EXPECT_THAT(Score("zips.csv"), FailsWith(1, "--types=zip:string reads as text"));
  EXPECT_THAT(Score("zips.csv", {"--types=zip:string"}).out, HasSubstr(R"("y":["94103"])"));
}

TEST_F(ScoringTablesTest, ABadRowIsNamedByItsLine) {
  Write("bad.csv", "a,b\n1,0\n\n1e300,0\n0,1,2\n0,1\n");
  EXPECT_THAT(Score("bad.csv"), FailsWith(1, "bad.csv: line 5: "));
  const Outcome outcome = Score("bad.csv", {"--on_error=skip", "--output=scores.csv"});
  EXPECT_THAT(outcome.err, HasSubstr("skipped bad.csv: line 4: column \"a\": expected values"));
  EXPECT_THAT(outcome.out, ContainsRegex("rows +2\nskipped +2"));
  EXPECT_THAT(Read("scores.csv"), ContainsRegex("\n0,.*cat.*\n3,.*dog"));
}

TEST_F(ScoringTablesTest, EachFormatReadsBackAndIsTheSameAtAnyBatchSizeAndThreadCount) {
  WriteMany("many.csv", 3000);
  const std::string expected = Score("many.csv", {"--columns=a,b"}).out;
  for (const std::string name : {"s.csv", "s.parquet", "s.mindrecord"}) {
    ASSERT_EQ(Score("many.csv", {"--output=" + name, "--threads=1"}).exit_code, 0);
    const size_t first = std::hash<std::string>()(Read(name));
    ASSERT_EQ(Score("many.csv", {"--output=" + name, "--threads=4", "--batch_size=7"}).exit_code,
              0);
    EXPECT_EQ(std::hash<std::string>()(Read(name)), first) << name;
    EXPECT_THAT(Score(name, {"--bind=X=probability_cat,probability_dog"}).out,
                testing::EndsWith(R"("row":2999,"species":"dog"},"outputs":{"species":"dog",)"
                                  R"("probability":{"cat":3.5,"dog":2999.0}}})"
                                  "\n"));
  }
  EXPECT_EQ(Score("many.csv", {"--threads=4", "--batch_size=7"}).out, expected);
}

TEST_F(ScoringTablesTest, AFailureKeepsEarlierScoresAndLeavesNothingElse) {
  WriteMany("many.csv", 20'000);
  for (const std::string name : {"s.csv", "s.parquet", "s.mindrecord"}) {
    ASSERT_EQ(Score("pets.csv", {"--output=" + name}).exit_code, 0);
    const auto state = [&] {
      return std::pair(std::distance(fs::directory_iterator(folder_), {}),
                       std::hash<std::string>()(Read(name)));
    };
    const auto before = state();
    EXPECT_THAT(Score("many.csv", {"--output=" + name}, 20'000), FailsWith(1, name));
    EXPECT_EQ(state(), before) << name;
  }
}

TEST_F(ScoringTablesTest, MemoryDoesNotGrowWithTheTable) {
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
  GTEST_SKIP() << "A sanitizer holds on to freed memory";
#endif
  const auto peak = [&](int rows) {
    WriteMany("many.csv", rows);
    const Outcome outcome = Score("many.csv", {"--output=s.csv", "--threads=2"});
    EXPECT_EQ(outcome.exit_code, 0);
    return outcome.peak_memory_bytes;
  };
  EXPECT_LT(peak(600'000), peak(200'000) + (2 << 20));
}

TEST_F(ScoringTablesTest, TheFlagBeatsTheExtension) {
  EXPECT_EQ(Score("pets.csv", {"--output=scores.npy", "--output_format=csv"}).exit_code, 0);
  EXPECT_EQ(Read("scores.npy"), kPetScores);
  EXPECT_EQ(Score("pets.csv", {"--output=scores.txt"}).exit_code, 0);
  EXPECT_THAT(Read("scores.txt"), StartsWith("{\"row\":0,"));
}

TEST_F(ScoringTablesTest, RefusesWhatItCannotOrShouldNotWrite) {
  EXPECT_THAT(Score("pets.csv", {"--output=s.npy"}), FailsWith(2, "expected a file of jsonl, csv"));
  EXPECT_THAT(Score("pets.csv", {"--output=s.csv.gz"}), FailsWith(2, "not compressed"));
  EXPECT_THAT(Score("pets.csv", {"--output_format=xml"}), FailsWith(2, "found \"xml\""));
  EXPECT_THAT(Score("pets.csv", {"--output_format=csv"}), FailsWith(2, "needs --output=FILE"));
  EXPECT_THAT(Score("pets.csv", {"--output=./pets.csv"}), FailsWith(1, "a file of the data set"));
  ASSERT_EQ(Sluice({"record", "create", "pets.csv", "--output=pets.mindrecord"}).exit_code, 0);
  EXPECT_THAT(Score("pets.csv", {"--output=pets.mindrecord"}), FailsWith(1, "would overwrite"));
  EXPECT_THAT(Score("pets.mindrecord", {"--delimiter=;"}), FailsWith(2, "goes with a table"));
}

TEST_F(ScoringTablesTest, BothFormsCanBeProfiled) {
  ASSERT_EQ(Score("pets.csv", {"--profile=data.json"}).exit_code, 0);
  for (const std::string_view stage : {"read", "decode", "infer", "format", "write"}) {
    EXPECT_THAT(Read("data.json"), HasSubstr(absl::StrCat("\"name\":\"", stage, "\"")));
  }
  ASSERT_OK(PrepareNpy(Path("x.npy"), Tensor::From<float>({1, 2}, {1, 0}))->Commit());
  ASSERT_EQ(Sluice({"run", model_, "--input=X=x.npy", "--output_dir=out", "--profile=one.json"})
                .exit_code,
            0);
  EXPECT_THAT(Read("one.json"), HasSubstr("ArgMax"));
}

}  // namespace
}  // namespace sluice
