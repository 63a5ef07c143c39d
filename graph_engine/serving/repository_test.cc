#include <atomic>
#include <thread>

#include "absl/strings/escaping.h"
#include "graph_engine/model.h"
#include "graph_engine/serving/model_cache.h"
#include "graph_engine/serving/testing.h"
#include "runtime/batching/infer_server.h"
#include "runtime/net/http_server.h"

namespace sluice::serving {
namespace {

using ::testing::HasSubstr;

std::string Accumulating(int factor) {
  return absl::StrCat(
      "g (float[n,2] x, float[n,2] total, float[n,1] start) => (float[n,2] y, float[n,2] next)",
      "<float k = {", factor, "}> { next = Add(x, total) t = Mul(next, k) y = Add(t, start) }");
}

class RepositoryTest : public ServingTest {
 protected:
  void StartWithAll() { Start({.threads = 2, .explicit_control = true, .first_models = {"*"}}); }
  Json Load(const std::string& name, const Json& parameters = nullptr) const {
    return Ask("/v2/repository/models/" + name + "/load",
               {Json{{"parameters", parameters}}.dump()});
  }
  Json Index() const { return Ask("/v2/repository/index", {""}); }
};

TEST_F(RepositoryTest, WhatCannotBeServedShowsItsReason) {
  const std::pair<const char*, const char*> cases[] = {
      {"backend: 'python'", "backend is 'python'"},
      {"ensemble_scheduling {}", "ensemble_scheduling is not supported"},
      {"input { name: 'x' allow_ragged_batch: true }", "input.allow_ragged_batch"},
      {"\nmax_batch: 4", "line 2"},
      {"name: 'other'", "not its folder's"},
      {"input { name: 'x' data_type: TYPE_INT64 }", "data_type is TYPE_INT64"},
      {"max_batch_size: 4 input { name: 'x' dims: [-1, 2] }", "dims come to [-1,-1,2]"},
      {"input { name: 'x' dims: [3] reshape { shape: [1, 2] } }", "cannot be reshaped"},
      {"output { name: 'y' label_filename: '../x' }", "inside the model's folder"},
      {"default_model_filename: 'model.pt'", "has no model.pt, only model.onnx"},
      {"parameters { key: 'sluice.dump_passes' value { string_value: 'x' } }", "cannot be set"},
      {"version_policy { specific { versions: 5 } }", "version_policy"},
      {"model_warmup { name: 'w' }", "model_warmup 'w': input 'x' is missing"},
  };
  for (size_t i = 0; i < std::size(cases); ++i) {
    const std::string name(1, static_cast<char>('a' + i));
    PutModel(name + "/1", Scaling(2));
    Put(name + "/config.pbtxt", cases[i].first);
  }
  Start();
  const Json index = Index();
  for (size_t i = 0; i < std::size(cases); ++i) {
    EXPECT_EQ(index[i]["state"], "UNAVAILABLE");
    EXPECT_THAT(index[i].value("reason", ""), HasSubstr(cases[i].second));
  }
  EXPECT_THAT(Infer("a", Request({1, 2})), Fails(404, "backend is 'python'"));
  EXPECT_EQ(Ask("/v2/repository/index", {R"({"ready":true})"}), Json::array());
}

TEST_F(RepositoryTest, FollowsAConfigAsWindowsSavesIt) {
  for (const int version : {1, 2, 10}) PutModel(absl::StrCat("m/", version), Scaling(version));
  PutModel("m/011", Scaling(0));
  Put("m/labels.txt",
      "\xEF\xBB\xBF"
      "cat\r\ndog\r\n");
  Put("m/config.pbtxt",
      "\xEF\xBB\xBF"
      "platform: \"onnxruntime_onnx\"\r\n"
      R"(max_batch_size: 4
      input [{ name: "x" data_type: TYPE_FP32 dims: [1, 2] reshape: { shape: [2] } }]
      output [{ name: "y" data_type: TYPE_FP32 dims: [2, 1] reshape: { shape: [2] } label_filename: "labels.txt" }]
      version_policy: { latest: { num_versions: 2 } }
      instance_group [{ count: 2 kind: KIND_GPU }]
      optimization { graph { level: 1 } }
      model_warmup [{ batch_size: 2 inputs { key: "x" value { data_type: TYPE_FP32 dims: [1, 2] zero_data: true } } }])");
  Start();
  EXPECT_EQ(Ask("/v2/models/m")["versions"], Json({"2", "10"}));
  Json request = Request({1, 2, 4, 3});
  request["inputs"][0]["shape"] = {2, 1, 2};
  EXPECT_EQ(Infer("m/versions/2", request), Json({2, 4, 8, 6}));
  EXPECT_EQ(Ask("/v2/models/m/infer", {request.dump()})["outputs"][0]["shape"], Json({2, 2, 1}));
  request["outputs"] = {{{"name", "y"}, {"parameters", {{"classification", 1}}}}};
  EXPECT_EQ(Infer("m", request), Json({"20.000000:1:dog", "40.000000:0:cat"}));
}

TEST_F(RepositoryTest, ReloadsUnderLoadFailNoRequestAndABrokenVersionChangesNothing) {
  PutModel("m/1", Scaling(1));
  StartWithAll();
  std::atomic<int> wrong = 0;
  const auto use = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const Json answer = Ask("/v2/models/m/infer", {Request({1, 1}).dump()});
      wrong += answer.is_string() || answer["outputs"][0]["data"][0] !=
                                         std::stoi(answer["model_version"].get<std::string>());
    }
  };
  {
    const std::jthread a(use), b(use);
    for (int version = 2; version <= 8; ++version) {
      PutModel(absl::StrCat("m/", version), Scaling(version));
      EXPECT_EQ(Load("m"), nullptr);
      EXPECT_EQ(Infer("m", Request({1, 1})), Json({version, version}));
    }
    Put("m/9/model.onnx", "broken");
    EXPECT_THAT(Load("m"), Fails(400, "cannot load 'm': m/9/model.onnx"));
  }
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(Index()[0], Json({{"name", "m"}, {"version", "8"}, {"state", "READY"}}));
  EXPECT_EQ(Index()[1]["version"], "9");
  EXPECT_EQ(Ask("/v2/repository/models/m/unload", {""}), nullptr);
  EXPECT_THAT(Infer("m", Request({1, 1})), Fails(404, "unloaded"));
}

TEST_F(RepositoryTest, ARescanFollowsTheFiles) {
  PutModel("old/1", Scaling(1));
  Start();
  std::filesystem::remove_all(root_ + "/old");
  PutModel("a/1", Scaling(3));
  server_->Rescan();
  while (Fetch("/v2/models/old/ready").status == 200) std::this_thread::yield();
  EXPECT_EQ(Infer("a", Request({1, 1})), Json({3, 3}));
  EXPECT_EQ(Index().size(), 1);
}

TEST_F(RepositoryTest, LoadsWhatAClientSendsUnlessItIsCompiled) {
  StartWithAll();
  const std::string onnx = WriteOnnxGraph(Scaling(5));
  const auto upload = [](const std::string& path) {
    return Json{{"config", "{}"},
                {"file:1/model.onnx", absl::Base64Escape(ReadFile(path).value())}};
  };
  EXPECT_EQ(Load("sent", upload(onnx)), nullptr);
  EXPECT_EQ(Infer("sent", Request({1, 2})), Json({5, 10}));
  ASSERT_OK(Model::CompileToFile(onnx, onnx + ".sluice"));
  EXPECT_THAT(Load("sent", upload(onnx + ".sluice")), Fails(400, "must be ONNX"));
  EXPECT_THAT(Load("absent"), Fails(404, "no model"));
}

TEST_F(RepositoryTest, ASequenceKeepsItsStateAcrossVersions) {
  PutModel("s/1", Accumulating(1));
  Put("s/config.pbtxt", R"(max_batch_size: 4 sequence_batching {
      control_input { name: "start" control { kind: CONTROL_SEQUENCE_START fp32_false_true: [0, 100] } }
      state { input_name: "total" output_name: "next" data_type: TYPE_FP32 dims: [2] } })");
  StartWithAll();
  EXPECT_EQ(Ask("/v2/models/s")["inputs"].size(), 1);
  EXPECT_THAT(Infer("s", Request({1, 2})), Fails(400, "sequence_id"));
  EXPECT_EQ(Infer("s", Request({1, 2}, {{"sequence_id", 7}, {"sequence_start", true}})),
            Json({101, 102}));
  EXPECT_EQ(Infer("s", Request({5, 5}, {{"sequence_id", "b"}, {"sequence_start", true}})),
            Json({105, 105}));
  PutModel("s/2", Accumulating(10));
  EXPECT_EQ(Load("s"), nullptr);
  EXPECT_EQ(Infer("s", Request({1, 2}, {{"sequence_id", 7}, {"sequence_end", true}})),
            Json({20, 40}));
  EXPECT_THAT(Infer("s", Request({1, 2}, {{"sequence_id", 7}})), Fails(400, "has ended"));
}

TEST(ModelCacheTest, KnowsModelsByContentAndDropsUnusedOnes) {
  batching::ModelCache cache(1, /*capacity=*/2);
  const std::string path = WriteOnnxGraph(Scaling(2));
  ASSERT_OK_AND_ASSIGN(const auto model, cache.Load(path));
  EXPECT_EQ(cache.Parse(ReadFile(path).value()).value(), model);
  EXPECT_NE(cache.Load(path, {{"sluice.disable_passes", "all"}}).value(), model);
  ASSERT_OK(WriteFileAtomically(path, ReadFile(WriteOnnxGraph(Scaling(3))).value()));
  EXPECT_NE(cache.Load(path).value(), model);
  EXPECT_EQ(cache.size(), 2);
  EXPECT_TRUE(cache.Unload(*model));
  EXPECT_FALSE(cache.Unload(*model));
  cache.Clear();

  ASSERT_OK_AND_ASSIGN(const auto session,
                       batching::InferServer().CreateSyncSession({.model = model}));
  ASSERT_OK_AND_ASSIGN(const auto response,
                       session->RequestSync({{{{Tensor::From<float>({1, 2}, {1, 2})}}}}));
  EXPECT_TRUE(Identical(response.samples[0].tensors[0], Tensor::From<float>({1, 2}, {2, 4})));
}

TEST(ModelCacheTest, FetchesAUrl) {
  const std::string bytes = ReadFile(WriteOnnxGraph(Scaling(2))).value();
  net::HttpOptions options;
  options.handle = [&](const net::HttpRequest& request, net::HttpReply reply) {
    net::HttpResponse response = {.status = request.target == "/gone" ? 404 : 200, .body = bytes};
    if (request.target == "/cut") {
      response.more_bytes = 1;
      response.more = [] { return absl::AbortedError(""); };
    }
    std::move(reply)(std::move(response));
  };
  const auto server = net::HttpServer::Start(options).value();
  const std::string url = absl::StrCat("http://127.0.0.1:", server->port());
  batching::ModelCache cache(1);
  EXPECT_EQ(cache.Load(url + "/model.onnx").value(), cache.Parse(bytes).value());
  EXPECT_THAT(cache.Load(url + "/gone"), IsError("answered 404"));
  EXPECT_THAT(cache.Load(url + "/cut"), IsError("/cut"));
}

}  // namespace

}  // namespace sluice::serving
