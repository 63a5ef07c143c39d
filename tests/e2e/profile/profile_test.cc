// `sluice profile MODEL`, and the traces of other commands.
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "graph_engine/testing/onnx_file.h"
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "tests/e2e/program.h"

namespace sluice {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kName = "<b>\"卷积\" & 'co'\x1b[0m";

class ProfileTest : public testing::Test {
 protected:
  ProfileTest() {
    onnx::ModelProto proto = ParseOnnxModel(R"(<ir_version: 8, opset_import: ["": 17]>
      g(float[512,512] x) => (float[512,512] y) { p = MatMul(x, x) r = Relu(p) y = Softmax(r) })");
    proto.mutable_graph()->mutable_node(0)->set_name(kName);
    EXPECT_OK(WriteFileAtomically(model, proto.SerializeAsString()));
  }

  static std::string Succeed(std::vector<std::string> arguments) {
    const Outcome outcome = RunSluice(std::move(arguments));
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.out;
  }

  static std::string Read(const std::string& path) { return ReadFile(path).value_or(""); }

  // The number of slices of each name.
  static std::map<std::string, int> Slices(const std::string& path) {
    std::map<std::string, int> counts;
    for (const json& event : json::parse(Read(path))) counts[event["name"]] += event["ph"] == "X";
    return counts;
  }

  const std::string folder = TestDirectory();
  const std::string model = folder + "/model.onnx";
  const std::string trace = folder + "/trace.json";
};

TEST_F(ProfileTest, WritesATableAPageAndATraceInWhichNamesStayText) {
  const std::string page = folder + "/page.html";
  EXPECT_THAT(Succeed({"profile", model, "--runs=3", "--html", page, "--trace", trace}),
              AllOf(HasSubstr(R"(<b>"卷积" & 'co'\x1b[0m)"), Not(HasSubstr("\x1b")),
                    ContainsRegex("By step.*GFLOP/s.*By operator.*lose most.*Peak memory")));
  EXPECT_THAT(Read(page),
              AllOf(HasSubstr("&lt;b&gt;&quot;卷积&quot; &amp;"), Not(HasSubstr("<b>\"")),
                    HasSubstr("Timeline"), HasSubstr("<circle")));
  std::map<std::string, int> slices = Slices(trace);
  EXPECT_EQ(slices[std::string(kName)], 3);
  EXPECT_EQ(slices["run"], 3);
  EXPECT_EQ(slices["import"], 1);
  EXPECT_EQ(slices["fuse_epilogues"], 1);
}

TEST_F(ProfileTest, TheStepsAloneAddUpToTheLatency) {
  const json profile =
      json::parse(Succeed({"profile", model, "--runs=8", "--threads=1", "--json"}));
  for (const char* table : {"steps", "operators"}) {
    double ms = 0;
    for (const json& row : profile[table]) ms += row["time_ms"].get<double>();
    EXPECT_NEAR(ms / profile["latency_ms"].get<double>(), 1, 0.02) << table;
  }
  const json& product = profile["steps"][0];
  EXPECT_EQ(product["name"], kName);
  EXPECT_EQ(product["operations"], 2 * 512 * 512 * 512);
  EXPECT_EQ(product["bound"], "compute");
  EXPECT_EQ(profile["steps"].back()["bound"], "memory");
}

TEST_F(ProfileTest, ComparesModelsAndSavedProfiles) {
  const std::string saved = folder + "/saved.json";
  ASSERT_OK(WriteFileAtomically(saved, Succeed({"profile", model, "--runs=1", "--json"})));
  EXPECT_THAT(Succeed({"profile", saved}), HasSubstr("By operator"));
  EXPECT_THAT(Succeed({"profile", saved, "--compare", saved}),
              ContainsRegex("Total .* 0 ns +1.00x"));
  const std::string other = WriteOnnxGraph("g(float[2] x) => (float[2] z) { z = Neg(x) }");
  const json change =
      json::parse(Succeed({"profile", saved, "--compare", other, "--runs=1", "--json"}));
  EXPECT_EQ(change["before"]["model"], other);
  EXPECT_TRUE(change["steps"][0]["before_ms"].is_null());
  EXPECT_TRUE(change["steps"].back()["after_ms"].is_null());
}

TEST_F(ProfileTest, RefusesWhatItCannotDoAndLeavesNoFile) {
  ASSERT_OK(WriteFileAtomically(trace, "[]"));
  EXPECT_THAT(RunSluice({"profile"}), FailsWith(2, "expected MODEL"));
  EXPECT_THAT(RunSluice({"profile", model, "--runs=0"}), FailsWith(2, "--runs"));
  EXPECT_THAT(RunSluice({"profile", model, "--html", model}), FailsWith(2, "a file of its own"));
  EXPECT_THAT(RunSluice({"profile", model, "--html", folder + "/no/page"}),
              FailsWith(1, "no/page"));
  EXPECT_THAT(RunSluice({"profile", model, "--compare", trace, "--html", folder + "/page"}),
              FailsWith(1, "trace.json: expected what \"sluice profile MODEL --json\" prints"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 2);
}

TEST_F(ProfileTest, IsOneOfThreeCommands) {
  EXPECT_THAT(Succeed({"profile", "--help"}),
              AllOf(HasSubstr("--compare"), ContainsRegex("See also:.*profile decode")));
  EXPECT_THAT(Succeed({"profile", "decode", "--help"}), HasSubstr("Usage: sluice profile decode"));
}

TEST_F(ProfileTest, TheSessionOptionRecordsAnyCommandIntoAFolder) {
  Succeed({"bench", model, "--runs=2", "--warmup=0", "--option=ge.exec.profilingMode=1",
           R"(--option=ge.exec.profilingOptions={"output": ")" + folder + "/traces/\"}"});
  const std::filesystem::path path = *std::filesystem::directory_iterator(folder + "/traces");
  EXPECT_EQ(Slices(path)[std::string(kName)], 3);
}

}  // namespace
}  // namespace sluice
