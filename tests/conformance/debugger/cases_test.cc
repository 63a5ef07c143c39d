// MindInsight's replies, in $SLUICE_SHARED_DATA/debugger, against the real server over sockets.
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "glog/logging.h"
#include "graph_engine/trace/dump_name.h"
#include "runtime/base/file.h"
#include "runtime/tensor/npy.h"
#include "runtime/testing/test.h"
#include "tests/conformance/debugger/mock_client.h"
#include "tests/e2e/debugging/debug_server.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

fs::path Shared(const std::string& name) {
  const char* folder = std::getenv("SLUICE_SHARED_DATA");
  CHECK(folder != nullptr) << "pass --test_env=SLUICE_SHARED_DATA=FOLDER";
  return fs::path(folder) / "debugger" / name;
}

Json ReadJson(const std::string& name) {
  return DebugServer::Parse({.body = ReadFile(Shared(name)).value()});
}

ms::Graph LeNet() {
  ms::Graph graph;
  CHECK(graph.ParseFromString(ReadFile(Shared("lenet.pb")).value()));
  return graph;
}

void Put(const fs::path& path, const std::string& bytes) {
  fs::create_directories(path.parent_path());
  std::ofstream(path) << bytes;
}

// The same tensor for every operator and parameter.
void FillStep(const fs::path& folder, const Json& made) {
  std::vector<int32_t> values = made["values"];
  const std::vector<int64_t> dims = made["dims"];
  const fs::path file = TestDirectory() + "/tensor.npy";
  ASSERT_OK(WriteNpy(file, Tensor(DType::kInt32, Shape(dims.begin(), dims.end()), values.data())));
  const ms::Graph graph = LeNet();
  for (const ms::Port& parameter : graph.parameters()) {
    fs::copy(
        file,
        folder / DumpName{.type = "Parameter", .name = std::string(parameter.name())}.ToRank());
  }
  for (const ms::Node& node : graph.node()) {
    const std::string name(node.full_name());
    fs::copy(file, folder / DumpName{.type = std::string(node.op_type()), .name = name}.ToRank(),
             fs::copy_options::skip_existing);
  }
}

void BuildDump(const Json& recipe, const fs::path& root) {
  for (const auto& [from, destinations] : recipe["copy"].items()) {
    for (const std::string to : destinations) {
      for (const auto& entry : fs::recursive_directory_iterator(Shared(from))) {
        if (entry.is_regular_file())
          Put(root / to / entry.path().lexically_relative(Shared(from)),
              ReadFile(entry.path()).value());
      }
    }
  }
  for (const std::string folder : recipe["dirs"]) {
    fs::create_directories(root / folder);
    if (recipe.contains("every_tensor") && !folder.ends_with("execution_order"))
      FillStep(root / folder, recipe["every_tensor"]);
  }
  for (const auto& [path, fields] : recipe["graphs"].items()) {
    ms::Model model;
    *model.mutable_graph() = LeNet();
    if (fields.contains("name")) model.mutable_graph()->set_name(fields["name"].get<std::string>());
    if (fields.contains("root_name"))
      model.mutable_graph()->set_root_name(fields["root_name"].get<std::string>());
    Put(root / path, model.SerializeAsString());
  }
  const Json texts = recipe.value("text", Json::object());
  for (const auto& [path, text] : texts.items()) Put(root / path, text);
}

// "a.b", "a.*" or "a[].b"
void Remove(Json& value, std::string_view path) {
  if (!value.is_object()) return;
  auto [key, rest] =
      std::pair<std::string_view, std::string_view>(absl::StrSplit(path, absl::MaxSplits('.', 1)));
  const bool is_list = absl::ConsumeSuffix(&key, "[]");
  if (key == "*") value.clear();
  if (!value.contains(key)) return;
  if (rest.empty()) {
    value.erase(key);
  } else if (is_list) {
    for (Json& element : value[key]) Remove(element, rest);
  } else {
    Remove(value[key], rest);
  }
}

void Request(const DebugServer& server, const Json& step, const std::vector<std::string>& ignored) {
  const net::HttpResponse response = server.Send(
      step["method"], step["path"], step.value("body", step.value("query", Json::object())));
  EXPECT_EQ(response.status, step.value("status", 200)) << response.body;
  Json reply = DebugServer::Parse(response);
  if (step.contains("expect_subset")) EXPECT_TRUE(Holds(reply, step["expect_subset"])) << reply;
  if (!step.contains("expect") && !step.contains("expect_file")) return;
  Json expected = step.contains("expect") ? step["expect"] : ReadJson(step["expect_file"]);
  for (const std::string& path : ignored) {
    Remove(reply, path);
    Remove(expected, path);
  }
  EXPECT_TRUE(reply == expected) << "to mend it: "
                                 << Json::diff(reply, expected).dump().substr(0, 1000);
}

void RunSteps(const DebugServer& server, const Json& test) {
  std::vector<std::string> ignored = test["ignore"];
  if (test.value("note", "").find("ignore has_prev_step") != std::string::npos)
    ignored.emplace_back("tensor_history[].has_prev_step");
  for (const Json& step : test["steps"]) {
    SCOPED_TRACE(step.dump().substr(0, 200));
    if (step.contains("wait")) {
      ASSERT_TRUE(server.Wait(step["wait"]));
    } else if (step.contains("poll_until")) {
      ASSERT_TRUE(server.PollUntil(step["poll_until"]));
    } else {
      Request(server, step, ignored);
    }
  }
}

using DebuggerCases = testing::TestWithParam<Json>;

TEST_P(DebuggerCases, GiveMindInsightsReplies) {
  const Json& setup = GetParam()["setup"];
  const fs::path root = TestDirectory();
  std::jthread client;  // It ends once the server has.
  DebugServer server({"--grpc_port=0", "--dump_root", root});
  if (const std::string dump = setup.value("dump", ""); !dump.empty()) {
    BuildDump(ReadJson("cases.json")["dumps"][dump], root / dump);
    const Json answer = server.OpenDump(dump);
    ASSERT_TRUE(answer.is_string()) << answer;
  } else if (!setup["client"].is_null()) {
    client = std::jthread(RunMockClient, server.grpc_address(), setup["client"], LeNet());
  }
  RunSteps(server, GetParam());
  server.process().Signal(SIGTERM);
  EXPECT_EQ(server.process().Wait().exit_code, 0);
}

INSTANTIATE_TEST_SUITE_P(
    Shared, DebuggerCases,
    testing::ValuesIn(ReadJson("cases.json")["cases"].get<std::vector<Json>>()),
    [](const auto& info) { return info.param["name"].template get<std::string>(); });

}  // namespace

}  // namespace sluice
