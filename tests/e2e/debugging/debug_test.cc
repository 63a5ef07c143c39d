// The `sluice debug` commands, and `sluice run` with --dump and --debugger.
#include <filesystem>
#include <fstream>
#include <random>

#include "absl/strings/str_replace.h"
#include "graph_engine/testing/onnx_file.h"
#include "runtime/base/file.h"
#include "runtime/tensor/npy.h"
#include "runtime/testing/test.h"
#include "tests/e2e/debugging/debug_server.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using testing::HasSubstr;

// The root of x - `shift`, which is NaN for a small x. Fusion makes it one step.
std::string RootModel(const std::string& shift) {
  return WriteOnnxGraph(
      absl::StrCat("g (float[N,1] x) => (float[N,1] y) <float shift = {", shift, R"(}> {
    ["/block/Sub"] a = Sub(x, shift)  ["/block/Sqrt"] b = Sqrt(a)  ["/head/Neg"] y = Neg(b) })"));
}

class DebugTest : public testing::Test {
 protected:
  DebugTest() { std::ofstream(rows_) << "x\n6\n11\n18\n1\n3\n"; }

  Json Report(std::vector<std::string> arguments, int exit_code) {
    arguments.insert(arguments.begin(), "debug");
    arguments.emplace_back("--json");
    const Outcome outcome = RunSluice(arguments);
    EXPECT_EQ(outcome.exit_code, exit_code) << outcome.err;
    return Json::parse(outcome.out, nullptr, /*allow_exceptions=*/false);
  }

  void Dump(const std::string& model, const std::string& name,
            const std::string& flag = "--threads=2") {
    const Outcome outcome = RunSluice(
        {"run", model, "--data", rows_, "--batch_size=2", "--dump", folder_ + name, flag});
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  }

  static Json ValuesOf(const DebugServer& server, const std::string& node) {
    const Json query = {{"name", node + ":0"}, {"detail", "data"}};
    server.Post("tensor-history", {{"name", node}});
    EXPECT_TRUE(server.PollUntil({{"receive_tensor", {{"node_name", node}}}}));
    if (server.Get("tensors", query)["tensor_value"]["value"].is_null()) {
      EXPECT_TRUE(server.PollUntil({{"receive_tensor", {{"tensor_name", node + ":0"}}}}));
    }
    return server.Get("tensors", query)["tensor_value"]["value"];
  }

  // In batches of two, the second has the NaN.
  static void ExpectToStopAtTheNan(const DebugServer& server) {
    ASSERT_TRUE(server.Wait({{"state", "waiting"}, {"step", 0}}));
    const Json made =
        server.Post("create-watchpoint",
                    {{"condition", {{"id", "tensor_overflow"}, {"params", Json::array()}}}});
    ASSERT_EQ(made.value("id", 0), 1) << made;
    server.Post("update-watchpoint",
                {{"watch_point_id", 1}, {"watch_nodes", {"head"}}, {"mode", 0}});
    server.Post("control", {{"mode", "continue"}, {"steps", -1}});
    ASSERT_TRUE(server.Wait({{"state", "waiting"}, {"step", 2}}));
    const Json hits = server.Post("search-watchpoint-hits",
                                  {{"group_condition", {{"limit", 10}, {"offset", 0}}}});
    ASSERT_EQ(hits["watch_point_hits"].size(), 1) << hits;
    EXPECT_EQ(hits["watch_point_hits"][0]["node_name"], "block/Sqrt");
    EXPECT_EQ(ValuesOf(server, "block/Sub").dump(), "[[16.0],[-1.0]]");
  }

  const std::string folder_ = TestDirectory() + "/";
  const std::string rows_ = folder_ + "rows.csv";
  const std::string model_ = RootModel("2.0");
};

TEST_F(DebugTest, CheckNamesTheNodeAndRowInsideAFusedStep) {
  const Json finding = Report({"check", model_, "--data", rows_}, 3)["finding"];
  EXPECT_TRUE(Holds(finding, {{"node", "/block/Sqrt"}, {"row", 3}, {"tensor", {{"nans", 1}}}}))
      << finding;
  EXPECT_EQ(finding["inputs"][0]["min"], -1);
  EXPECT_THAT(RunSluice({"debug", "check", model_, "--data", rows_}).out,
              HasSubstr("/block/Sqrt (Sqrt)"));
  EXPECT_EQ(Report({"check", RootModel("1.0"), "--data", rows_}, 0),
            Json({{"runs", 1}, {"rows", 5}, {"finding", nullptr}}));
}

TEST_F(DebugTest, CheckTakesAnotherCondition) {
  const Json finding = Report(
      {"check", RootModel("-100.0"), "--data", rows_, "--condition=tensor_too_large,max_gt=112"},
      3)["finding"];
  EXPECT_TRUE(Holds(finding, {{"node", "/block/Sub"}, {"row", 2}, {"found", {{"max_gt", 118}}}}))
      << finding;
  EXPECT_THAT(RunSluice({"debug", "check", model_, "--data", rows_, "--condition=big"}),
              FailsWith(2, "--condition"));
}

TEST_F(DebugTest, AnIntendedInfinityIsNoFindingButAnOverflowIs) {
  const std::string masked =
      WriteOnnxGraph(R"(g (float[N,1] x) => (float[N,2] y) <float[2] mask = {0, -inf}> {
    a = Add(x, mask)  y = Softmax(a) })");
  EXPECT_EQ(Report({"check", masked, "--data", rows_}, 0)["finding"], nullptr);
  const std::string overflowing =
      WriteOnnxGraph(R"(g (float[N,1] x) => (float[N,1] y) { a = Mul(x, x)  ["exp"] y = Exp(a) })");
  const Json finding = Report({"check", overflowing, "--data", rows_}, 3)["finding"];
  EXPECT_TRUE(Holds(finding, {{"node", "exp"}, {"row", 1}})) << finding;
}

TEST_F(DebugTest, DiffNamesTheChangedNodeAndSavesIt) {
  const std::string a = RootModel("0.0");
  const Json first = Report(
      {"diff", a, RootModel("0.5"), "--data", rows_, "--save_case", folder_ + "case"}, 3)["first"];
  EXPECT_TRUE(
      Holds(first, {{"node", "/block/Sub"}, {"inherited_error", 0}, {"largest_difference", 0.5}}))
      << first;
  EXPECT_EQ(first["own_error"], first["error"]);
  const Outcome rerun = RunSluice({"run", folder_ + "case/model.onnx",
                                   "--input=x=" + folder_ + "case/test_data_set_0/input_0.pb",
                                   "--output_dir", folder_});
  ASSERT_EQ(rerun.exit_code, 0) << rerun.err;
  EXPECT_EQ(ReadNpy(folder_ + "output_0.npy").value().At<float>(0), 5.5);
  EXPECT_EQ(
      Report({"diff", a, "--data", rows_, "--option_a=sluice.disable_passes=all"}, 0)["first"],
      nullptr);
}

TEST_F(DebugTest, OnlyThePlantedNodeStaysInFloat32) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> x(64);
  for (float& each : x) each = uniform(random);
  ASSERT_OK(WriteNpy(folder_ + "x.npy", Tensor(DType::kFloat32, {1, 64}, x.data())));
  // The second product has a huge weight in each column, on an input that is zero.
  std::string weights[3];
  for (int i = 0; i < 3 * 4096; ++i) {
    const int layer = i / 4096;
    const float value = layer == 0 && i % 64 == 0     ? 0
                        : layer == 1 && i % 4096 < 64 ? 1e4f
                                                      : uniform(random);
    absl::StrAppend(&weights[layer], i % 4096 == 0 ? "" : ",", value);
  }
  const std::string model = WriteOnnxGraph(
      absl::StrCat("g (float[1,64] x) => (float[1,64] y) <float[64,64] u = {", weights[0],
                   "}, float[64,64] v = {", weights[1], "}, float[64,64] w = {", weights[2], R"(}> {
    ["one"] a = MatMul(x, u)  ["two"] b = MatMul(a, v)  ["three"] y = MatMul(b, w) })"));
  const std::string input = "--input=x=" + folder_ + "x.npy";
  const Json report = Report({"diff", model, input, "--save_mixlist", folder_ + "list.json"}, 3);
  EXPECT_EQ(report["first"]["node"], "two");
  EXPECT_EQ(report["mixlist"]["nodes"], Json::array({"two"}));
  Report({"diff", model, input, "--option_b=ge.exec.precision_mode=allow_mix_precision",
          "--option_b=ge.exec.modify_mixlist=" + folder_ + "list.json"},
         0);
}

TEST_F(DebugTest, ALiveModelStopsAtAHitAndEndsWhenTerminated) {
  DebugServer server({model_, "--data", rows_, "--batch_size=2"});
  ExpectToStopAtTheNan(server);
  server.Post("control", {{"mode", "terminate"}});
  EXPECT_EQ(server.process().Wait().exit_code, 0);
}

TEST_F(DebugTest, InitializersAreWeightsWhateverTheirNames) {
  const DebugServer server(
      {WriteOnnxGraph(R"(g (float[N,1] x) => (float[N,32] y) <float[1,32] w7 = {
    1,2,3,4,5,6,7,8,1,2,3,4,5,6,7,8,1,2,3,4,5,6,7,8,1,2,3,4,5,6,7,8}> { y = MatMul(x, w7) })"),
       "--data", rows_});
  const std::string found = server.Get("search", {{"node_category", "weight"}}).dump();
  EXPECT_THAT(found, HasSubstr("w7"));
  EXPECT_THAT(found, testing::Not(HasSubstr("x\"")));
}

TEST_F(DebugTest, ALiveModelRunsToANode) {
  const DebugServer server({model_, "--data", rows_});
  server.Post("control", {{"mode", "continue"}, {"level", "node"}, {"name", "block/Sqrt"}});
  EXPECT_TRUE(server.Wait({{"state", "waiting"}, {"node_name", "block/Sqrt"}}));
  server.Post("control", {{"mode", "continue"}, {"level", "node"}});
  EXPECT_TRUE(server.Wait({{"state", "waiting"}, {"node_name", "head/Neg"}}));
}

TEST_F(DebugTest, ARemoteRunStopsAtAHitAndTheServerOutlivesIt) {
  const DebugServer server({"--grpc_port=0"});
  const std::vector<std::string> command = {
      "run", model_, "--data", rows_, "--batch_size=2", "--debugger", server.grpc_address()};
  {
    const SluiceProcess vanishing(command);
    ExpectToStopAtTheNan(server);
  }
  SluiceProcess run(command);
  ASSERT_TRUE(server.Wait({{"state", "waiting"}, {"step", 0}}));
  server.Post("control", {{"mode", "terminate"}});
  EXPECT_THAT(run.Wait(), FailsWith(1, "the debugger terminated the run"));
}

TEST_F(DebugTest, ADumpIsSteppedThroughAndDownloaded) {
  Dump(model_, "dump");
  DebugServer server({"--grpc_port=off", "--dump_root", folder_});
  ASSERT_TRUE(server.OpenDump("dump").is_string());
  ExpectToStopAtTheNan(server);
  const Json which = {{"name", "block/Sub:0"}};
  server.Post("tensor-files/load", which);
  std::ofstream(folder_ + "got.npy") << server.Send("GET", "tensor-files/download", which).body;
  ASSERT_OK_AND_ASSIGN(const Tensor got, ReadNpy(folder_ + "got.npy"));
  EXPECT_THAT(got.values<float>(), testing::ElementsAre(16, -1));
}

TEST_F(DebugTest, TheDeviceLayoutGivesRawTensorsAndExplainsContainers) {
  Dump(model_, "own");
  const std::string graph =
      ReadFile(folder_ + "own/rank_0/graphs/ms_output_trace_code_graph_0.pb").value();
  const auto put = [&](const std::string& name, const std::string& bytes) {
    fs::create_directories(fs::path(folder_ + name).parent_path());
    std::ofstream(folder_ + name) << bytes;
  };
  const std::string settings = R"({"common_dump_settings": {"net_name": "net"}, ")";
  put("sync/.metadata/data_dump.json", settings + R"(e2e_dump_settings": {"enable": true}})");
  put("sync/net/device_0/graphs/ms_output_trace_code_graph_0.pb", graph);
  put("sync/net/device_0/iteration_1/block--Sub_output_0_shape_2_1_UInt8_DefaultFormat.bin", "AB");
  put("async/.metadata/data_dump.json", settings + R"(async_dump_settings": {"enable": true}})");
  put("async/device_0/graphs/ms_output_trace_code_graph_0.pb", graph);
  put("async/device_0/net_graph_0/0/1/Sub.block_Sub.3.1700000000", "container");

  DebugServer server({"--grpc_port=off", "--dump_root", folder_});
  for (const std::string name : {"sync", "async"}) {
    ASSERT_TRUE(server.OpenDump(name).is_string());
    server.Post("control", {{"mode", "continue"}, {"steps", 1}});
    ASSERT_TRUE(server.Wait({{"state", "waiting"}, {"step", 1}}));
    server.Post("tensor-history", {{"name", "block/Sub"}});
    ASSERT_TRUE(server.PollUntil({{"receive_tensor", {{"node_name", "block/Sub"}}}}));
    EXPECT_THAT(server.Get("tensors", {{"name", "block/Sub:0"}}).dump(),
                HasSubstr(name == "sync" ? "[[65],[66]]" : "documented"));
  }
}

TEST_F(DebugTest, DumpsAreComparedByTensorsOrByStatistics) {
  Dump(model_, "a");
  Dump(model_, "same");
  Dump(model_, "some", "--option=ge.exec.dumpStep=1-2");
  EXPECT_FALSE(fs::exists(folder_ + "some/rank_0/model/0/0"));
  const std::string other =
      WriteOnnxGraph(R"(g (float[N,1] x) => (float[N,1] y) <float shift = {2.0}> {
    ["/block/Sub"] a = Sub(x, shift)  ["/block/Sqrt"] b = Abs(a)  ["/head/Neg"] y = Neg(b) })");
  Dump(other, "b");
  Dump(other, "statistics", "--option=sluice.dump_statistics_only=1");
  EXPECT_EQ(Report({"diff", folder_ + "a", folder_ + "same"}, 0)["first"], nullptr);
  EXPECT_EQ(Report({"diff", folder_ + "a", folder_ + "some"}, 0)["first"], nullptr);
  for (const char* name : {"b", "statistics"}) {
    EXPECT_THAT(Report({"diff", folder_ + "a", folder_ + name}, 3)["first"]["node"].dump(),
                HasSubstr("block/Sqrt"));
  }
  EXPECT_THAT(RunSluice({"run", model_, "--data", rows_, "--dump", folder_ + "a"}),
              FailsWith(1, "it has a dump"));
}

TEST_F(DebugTest, NothingLeadsOutsideTheRootAndDamageIsAnError) {
  Dump(model_, "outside");
  Dump(model_, "root/damaged");
  Dump(model_, "root/sound");
  fs::create_directory_symlink(folder_ + "outside", folder_ + "root/link");
  std::ofstream(folder_ + "root/damaged/rank_0/graphs/ms_output_trace_code_graph_0.pb")
      << "\xff\xff";
  DebugServer server({"--grpc_port=off", "--dump_root", folder_ + "root"});
  for (const std::string& name : {std::string("../outside"), folder_ + "outside",
                                  std::string("link"), std::string("damaged")}) {
    EXPECT_TRUE(server.OpenDump(name).contains("error_code")) << name;
  }
  EXPECT_TRUE(server.OpenDump("sound").is_string());
  EXPECT_EQ(server.Send("POST", "retrieve", {{"mode", 7}}).status, 400);
}

TEST_F(DebugTest, ForeignPagesAreRefused) {
  const DebugServer server({"--grpc_port=off"});
  const Json all = {{"mode", "all"}};
  EXPECT_EQ(server.Send("POST", "retrieve", all).status, 200);
  EXPECT_EQ(server.Send("POST", "retrieve", all, {{"Origin", "http://example.test"}}).status, 403);
  EXPECT_EQ(server.Send("POST", "retrieve", all, {{"Host", "example.test"}}).status, 403);
  EXPECT_THAT(RunSluice({"debug", "serve", "--host=0.0.0.0", "--port=0"}),
              FailsWith(1, "needs --token_file"));
}

}  // namespace

}  // namespace sluice
