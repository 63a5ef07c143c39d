#include "profiling/report.h"

#include <string>

#include "absl/strings/str_replace.h"
#include "profiling/analysis.h"
#include "profiling/comparison.h"
#include "profiling/machine.h"
#include "profiling/page.h"
#include "profiling/profile_json.h"
#include "runtime/testing/test.h"

namespace sluice::profiling {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Profile Example() {
  return {.model = "m.onnx",
          .inputs = {{"x", "float32[250]", 1000}},
          .threads = 2,
          .runs = 9,
          .latency_ns = 10'000,
          .unrecorded_latency_ns = 9'900,
          .steps = {{.name = "conv",
                     .op = "Conv",
                     .origins = {"conv", "relu"},
                     .kernel = "gemm",
                     .inputs = {"float32[250]"},
                     .outputs = {"int8[9]"},
                     .ns = 4000,
                     .operations = 300'000,
                     .bytes = 1000,
                     .busy_threads = 2},
                    {.name = "sum",
                     .op = "Add",
                     .kernel = "vector",
                     .ns = 5000,
                     .operations = 100,
                     .bytes = 3000,
                     .busy_threads = 1}},
          .overheads = {{"between steps", 1000}},
          .loading = {{"import", 5e6}},
          .machine = Machine{"cpu", "AVX2", {100, 50, 400}, {{"L1", 1000, 10}, {"memory", 0, 2}}},
          .memory = PeakMemory{"sum", 3000, 64, {{"y", "float32[750]", 3000}}}};
}

TEST(AnalysisTest, AStepIsBoundByTheSlowerOfItsArithmeticAndItsMemory) {
  Profile profile = Example();
  const Analysis analysis = Analyze(profile);
  EXPECT_EQ(analysis.steps[0].limit(), "compute");
  EXPECT_DOUBLE_EQ(analysis.steps[0].bound_ns, 3000);
  EXPECT_EQ(analysis.steps[1].limit(), "memory");
  EXPECT_DOUBLE_EQ(analysis.steps[1].bound_ns, 1000 / 10.0 + 2000 / 2.0);
  ASSERT_EQ(analysis.losses.size(), 2);
  EXPECT_EQ(analysis.losses[0].step, 1);
  EXPECT_EQ(analysis.losses[0].advice,
            "keeps 1.0 of 2 threads busy; they reach 44% of peak bandwidth");
  EXPECT_EQ(analysis.losses[1].advice, "its kernel reaches 75% of peak arithmetic");

  profile.steps[0].arithmetic = Arithmetic::kInt8;
  EXPECT_DOUBLE_EQ(Analyze(profile).steps[0].bound_ns, 750);
}

TEST(AnalysisTest, WeightsAreAsFarAsTheWholeRunPutsThemButForLaterCalls) {
  Profile profile = Example();
  StepProfile& step = profile.steps[0];
  EXPECT_DOUBLE_EQ(Analyze(profile).steps[0].memory_ns, 100);
  step.weight_bytes = 1000;  // The run touches 4000 bytes, of which a quarter fit in the cache.
  EXPECT_DOUBLE_EQ(Analyze(profile).steps[0].memory_ns, 25 + 375);
  step.calls = 10;
  step.bytes = step.weight_bytes = 10'000;
  EXPECT_DOUBLE_EQ(Analyze(profile).steps[0].memory_ns, 400 + 900);
}

TEST(ReportTest, ShowsEveryColumnAndEndsWithLossesAndMemory) {
  EXPECT_THAT(
      FormatReport(Example()),
      AllOf(
          HasSubstr("Latency       10.0 us (9.9 us unrecorded)"),
          ContainsRegex(
              R"(conv +Conv +gemm +4.0 us +40.0% +2.0 +75.0 +75% +0.2 +2% +compute +\[250\] -> int8\[9\] +relu)"),
          ContainsRegex(R"(\(between steps\) +1.0 us +10.0%.*Total +10.0 us +100.0%)"),
          ContainsRegex("By step.*By operator.*lose most.*Peak memory\n  2.9 KiB during sum")));
}

TEST(ReportTest, TimesAloneMakeATable) {
  const Profile bare = {
      .model = "m", .runs = 1, .latency_ns = 50, .steps = {{.name = "a", .ns = 50}}};
  EXPECT_EQ(FormatReport(bare), R"(Model    m
Runs     1
Latency  50 ns

By step
  Step    Time   Share
  a      50 ns  100.0%
  Total  50 ns  100.0%
)");
  EXPECT_THAT(ProfileToHtml({}, {}), Not(HasSubstr("nan")));
}

TEST(ComparisonTest, AFusedStepStandsBesideAllThatItReplaces) {
  const Profile unfused = {.steps = {{.name = "conv", .op = "Conv", .ns = 5000},
                                     {.name = "relu", .op = "Relu", .ns = 3000},
                                     {.name = "gone", .op = "Abs", .ns = 7}}};
  const std::vector<ComparedRow> rows = CompareSteps(unfused, Example());
  ASSERT_EQ(rows.size(), 3);
  EXPECT_THAT(rows[0].sides[0].operators, ElementsAre("Conv", "Relu"));
  EXPECT_THAT(FormatComparison(unfused, Example()),
              AllOf(ContainsRegex(R"(conv +8.0 us +4.0 us +-4.0 us +2.00x +Conv\+Relu -> Conv)"),
                    ContainsRegex(R"(sum +- +5.0 us +\+5.0 us)"), ContainsRegex("gone +7 ns +- ")));
  EXPECT_EQ(CompareOperators(unfused, Example())[0].name, "Add");
}

TEST(JsonTest, AProfileSurvivesSaving) {
  for (const Profile& profile : {Example(), Profile()}) {
    const std::string text = ProfileToJson(profile);
    ASSERT_OK_AND_ASSIGN(const Profile read, ProfileFromJson("\xef\xbb\xbf" + text));
    EXPECT_EQ(ProfileToJson(read), text);
  }
}

TEST(JsonTest, ABadProfileIsRefusedWithItsPlace) {
  const std::string text = ProfileToJson(Example());
  const auto with = [&](std::string_view from, std::string_view to) {
    return ProfileFromJson(absl::StrReplaceAll(text, {{from, to}}));
  };
  EXPECT_THAT(with("\"version\": 1", "\"version\": 2"), IsError("found version 2, from a newer"));
  EXPECT_THAT(with("\"vector\"", "7"), IsError("steps[1].kernel: expected text, found 7"));
  EXPECT_THAT(with("\"runs\": 9", "\"runs\": -9"), IsError("runs: expected a number from 0"));
  EXPECT_THAT(with("\"gbps\": 10.0", "\"x\": 1"), IsError("machine.levels[0].gbps: expected"));
  EXPECT_THAT(ProfileFromJson(text.substr(0, 500)), IsError("expected JSON"));
  EXPECT_THAT(ProfileFromJson(TraceToJson({})), IsError("such as a trace"));
  EXPECT_THAT(ProfileFromJson(std::string("\xff\xfe{\0", 4)), IsError("UTF-16"));
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  EXPECT_THAT(with("\"m.onnx\"", deep), IsError("model: expected text, found an array"));
}

TEST(JsonTest, AnyNumbersThatAreAcceptedCanBeShown) {
  const std::string text = ProfileToJson(Example());
  int accepted = 0;
  for (size_t at = text.find(": "); at != text.npos; at = text.find(": ", at + 1)) {
    for (const char* number : {"0", "1e-300", "1e18"}) {
      const absl::StatusOr<Profile> read = ProfileFromJson(
          text.substr(0, at + 2) + number + text.substr(text.find_first_of(",\n", at)));
      if (!read.ok()) continue;
      ++accepted;
      EXPECT_THAT(ProfileToHtml(*read, {}, &*read), Not(ContainsRegex("[^a-z]nan[^a-z]")));
    }
  }
  EXPECT_GT(accepted, 100);
}

TEST(PageTest, NamesStayText) {
  const std::string evil = "<script>\"&'\x1b\xff卷";
  Profile profile = Example();
  profile.model = profile.inputs[0].name = profile.loading[0].name = profile.machine->cpu = evil;
  profile.machine->levels[1].name = profile.overheads[0].name = evil;
  profile.memory = {evil, 1, 1, {{evil, evil, 1}}};
  StepProfile& step = profile.steps[0];
  step.name = step.op = step.kernel = step.origins[1] = step.inputs[0] = evil;
  const Trace run = {
      .thread_names = {{1, evil}}, .labels = {{"step", evil, evil}}, .slices = {{0, 1, 0, 9}}};
  const std::string html = ProfileToHtml(profile, run, &profile);
  EXPECT_THAT(html,
              AllOf(HasSubstr(R"(&lt;script&gt;&quot;&amp;&#39;\x1b\xff卷)"), HasSubstr("<circle"),
                    HasSubstr("id=\"lanes\""), Not(HasSubstr("http:")), Not(HasSubstr("\x1b"))));
  EXPECT_EQ(html.find("<script"), html.rfind("<script"));
  for (const std::string& text : {FormatReport(profile), FormatComparison(profile, profile)}) {
    EXPECT_THAT(text, AllOf(HasSubstr(R"(<script>"&'\x1b\xff卷)"), Not(HasSubstr("\x1b"))));
  }
  ASSERT_OK_AND_ASSIGN(const Profile read, ProfileFromJson(ProfileToJson(profile)));
  EXPECT_EQ(read.steps[0].name, "<script>\"&'\x1b\ufffd卷");
}

// A loop that the compiler had removed would pass these limits, which are far beyond any core.
TEST(MachineTest, PeaksArePossibleOnes) {
  ASSERT_OK_AND_ASSIGN(const Machine machine, MeasureMachine(ThreadPool::Serial(), 1));
  const auto possible = AllOf(testing::Gt(0.01), testing::Lt(3000));
  EXPECT_THAT(machine.gflops, testing::Each(possible));
  ASSERT_FALSE(machine.levels.empty());
  for (const MemoryLevel& level : machine.levels) EXPECT_THAT(level.gbps, possible) << level.name;
}

}  // namespace
}  // namespace sluice::profiling
