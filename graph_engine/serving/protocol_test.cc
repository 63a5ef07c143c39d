#include <future>

#include "graph_engine/serving/grpc_codec.h"
#include "graph_engine/serving/testing.h"
#include "runtime/batching/testing.h"
#include "runtime/net/compression.h"
#include "runtime/net/rpc_client.h"
#include "runtime/net/testing.h"

namespace sluice::serving {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using ::testing::HasSubstr;

class ProtocolTest : public ServingTest {
 protected:
  ProtocolTest() { PutModel("m/1", Scaling(2)); }

  Json Stats() const { return Ask("/v2/models/m/stats")["model_stats"][0]; }

  std::string MetricsText() const {
    return net::Fetch(absl::StrCat("http://127.0.0.1:", *server_->metrics_port(), "/metrics"))
        .value()
        .body;
  }

  void AwaitPending(int count) const {
    const std::string line =
        absl::StrCat(R"(pending_request_count{model="m",version="1"} )", count, "\n");
    while (MetricsText().find(line) == std::string::npos) std::this_thread::yield();
  }

  absl::StatusOr<std::vector<std::string>> Rpc(std::string_view method,
                                               const std::vector<std::string>& requests,
                                               const net::Headers& metadata = {}) const {
    return net::RpcClient(absl::StrCat("127.0.0.1:", *server_->grpc_port()), metadata)
        .Call(absl::StrCat("/inference.GRPCInferenceService/", method), requests);
  }

  static std::string RpcRequest(const std::string& id, const std::vector<float>& x) {
    wire::InferRequest request;
    request.set_model_name("m");
    request.set_id(id);
    wire::Tensor& input = *request.add_inputs();
    input.set_name("x");
    input.set_datatype("FP32");
    input.mutable_shape()->Add(1);
    input.mutable_shape()->Add(2);
    input.mutable_contents()->mutable_fp32_contents()->Add(x.begin(), x.end());
    return request.SerializeAsString();
  }
};

TEST_F(ProtocolTest, DescribesItselfAndItsModel) {
  Start();
  EXPECT_EQ(Ask("/v2")["name"], "sluice");
  for (const char* path :
       {"/v2/health/live", "/v2/health/ready", "/v2/models/m/versions/1/ready"}) {
    EXPECT_EQ(Ask(path), nullptr);
  }
  EXPECT_EQ(Ask("/v2/models/m"),
            Json::parse(R"({"name":"m","versions":["1"],"platform":"onnxruntime_onnx",
    "inputs":[{"name":"x","datatype":"FP32","shape":[-1,2]}],
    "outputs":[{"name":"y","datatype":"FP32","shape":[-1,2]}]})"));
  const Json config = Ask("/v2/models/m/config");
  EXPECT_EQ(config["max_batch_size"], 16);
  EXPECT_EQ(config["input"][0]["dims"], Json({2}));
  EXPECT_EQ(config["input"][0]["data_type"], "TYPE_FP32");
  EXPECT_THAT(Ask("/v2/models/m/versions/2/ready"), Fails(400, "no version 2"));
  EXPECT_THAT(Ask("/v2/models/other"), Fails(404, "no model 'other'"));
  EXPECT_THAT(Ask("/v2/models/m/infer"), Fails(405, "expected POST"));
  EXPECT_THAT(Ask("/v3"), Fails(404, "no route"));
  EXPECT_THAT(Ask("/v2/models/..%2Fm/infer", {"{}"}), Fails(400, "path parts"));
  EXPECT_THAT(Ask("/v2/repository/models/m/unload", {""}), Fails(403, "--model_control=explicit"));
}

TEST_F(ProtocolTest, ReadsJsonAsClientsWriteIt) {
  Start();
  EXPECT_EQ(Ask("/v2/models/m/infer",
                {R"({"inputs":[{"data":[[1,2.5e0],[NaN, "-Infinity"]],"x":{"a":[null]},
      "shape":[2,2],"datatype":"FP32","name":"x"}],"id":"\"é"})"}),
            Json::parse(R"({"model_name":"m","model_version":"1","id":"\"é","outputs":[
      {"name":"y","datatype":"FP32","shape":[2,2],"data":[2,5,"NaN","-Infinity"]}]})"));
  EXPECT_EQ(Infer("m", Request(Json::array())), Json::array());
  EXPECT_EQ(Infer("m", Request(std::vector(200'000, 1))), Json(std::vector(200'000, 2)));
}

TEST_F(ProtocolTest, BadRequestsNameTheirCause) {
  Start({.max_request_bytes = 1 << 20});
  const auto input = [](std::string_view fields) {
    return absl::StrCat(R"({"inputs":[{"name":"x",)", fields, "}]}");
  };
  const auto floats = [&](std::string_view fields) {
    return input(absl::StrCat(R"("datatype":"FP32",)", fields));
  };
  const std::pair<std::string, const char*> cases[] = {
      {"", "not valid JSON"},
      {R"({"inputs":[)", "not valid JSON"},
      {R"({"x":[tru]})", "not valid JSON"},
      {"{} {}", "not valid JSON"},
      {"[]", "expected a JSON object"},
      {R"({"x":)" + std::string(5000, '[') + std::string(5000, ']') + "}", "nested too deeply"},
      {"{}", "input 'x' is missing"},
      {R"({"inputs":3})", "inputs: expected an array"},
      {R"({"outputs":[{"name":"z"}]})", "no output 'z', only 'y'"},
      {R"({"parameters":{"priority":-1}})", "parameter priority"},
      {input(R"("datatype":"F","shape":[],"data":[])"), "expected a datatype"},
      {input(R"("datatype":"INT8","shape":[1],"data":[300])"), "300 is out of range"},
      {input(R"("datatype":"INT8","shape":[1,2],"data":[1,2])"),
       "expected FP32[-1,2], found INT8[1,2]"},
      {input(R"("datatype":"FP16","shape":[1],"data":[1])"), "binary"},
      {floats(R"("shape":[1,2],"data":[1])"), "expected 2 elements, found 1"},
      {floats(R"("shape":[1,2],"data":[1,2,3])"), "more elements"},
      {floats(R"("shape":[1,2],"data":[1,"a"])"), "expected a number"},
      {floats(R"("shape":[-1,2],"data":[1,2])"), "input 'x'"},
      {floats(R"("shape":[1000000000,2],"data":[1,2])"), "too short"},
      {floats(R"("shape":[4611686018427387904,4],"data":[])"), "is too large"},
      {floats(R"("shape":[1,2],"parameters":{"binary_data_size":8})"), "only 0 bytes are left"},
      {floats(R"("shape":[1,2],"parameters":{"shared_memory_region":"a"})"), "shared memory"},
  };
  for (const auto& [body, why] : cases)
    EXPECT_THAT(Ask("/v2/models/m/infer", {body}), Fails(400, why)) << body;
  EXPECT_EQ(Stats()["inference_stats"]["fail"]["count"], std::size(cases));

  const std::string large(2 << 20, ' ');
  EXPECT_THAT(Ask("/v2/models/m/infer", {large}), Fails(413, "larger than the limit"));
  EXPECT_THAT(Ask("/v2/models/m/infer",
                  {Compress(large, net::Coding::kGzip), {{"Content-Encoding", "gzip"}}}),
              Fails(413, "expands"));
  EXPECT_THAT(Ask("/v2/models/m/infer", {"{}", {{"Inference-Header-Content-Length", "3"}}}),
              Fails(400, "at most the body's 2 bytes"));
}

TEST_F(ProtocolTest, CarriesBinaryBareAndCompressedTensors) {
  PutModel("text/1", "g (string[n] x) => (string[n] y) { y = Identity(x) }");
  Start();
  const std::string json = R"({"inputs":[{"name":"x","datatype":"BYTES","shape":[2],
      "parameters":{"binary_data_size":10}}],"parameters":{"binary_data_output":true}})";
  const std::string raw = "\2\0\0\0\xff\0\0\0\0\0"s;
  const net::HttpResponse response = Fetch(
      "/v2/models/text/infer", {Compress(json + raw, net::Coding::kDeflate),
                                {{"Inference-Header-Content-Length", absl::StrCat(json.size())},
                                 {"Content-Encoding", "deflate"},
                                 {"Accept-Encoding", "gzip"}}});
  const std::string body = net::Decompress(response.body, 1000).value();
  EXPECT_EQ(net::FindHeader(response.headers, "Inference-Header-Content-Length"),
            absl::StrCat(body.size() - 10));
  EXPECT_THAT(body, testing::EndsWith(R"("parameters":{"binary_data_size":10}}]})" + raw));
  // 1.0 and 2.0, and then 2.0 and 4.0.
  EXPECT_THAT(Fetch("/v2/models/m/infer",
                    {"\0\0\x80\x3f\0\0\0\x40"s, {{"Inference-Header-Content-Length", "0"}}})
                  .body,
              testing::EndsWith("\0\0\0\x40\0\0\x80\x40"s));
}

TEST_F(ProtocolTest, MergesRequestsAndCountsThem) {
  batching::FakeClock clock;
  Put("m/config.pbtxt",
      "max_batch_size: 3 dynamic_batching { max_queue_delay_microseconds: 1000 }");
  Start({.metrics_port = 0, .clock = &clock});
  auto first = std::async([&] { return Infer("m", Request({1, 2, 3, 4})); });
  EXPECT_EQ(Infer("m", Request({5, 6})), Json({10, 12}));
  EXPECT_EQ(first.get(), Json({2, 4, 6, 8}));
  EXPECT_THAT(Infer("m", Request({1, 2, 3, 4, 5, 6, 7, 8})), Fails(400, "max_batch_size is 3"));
  EXPECT_EQ(Stats()["execution_count"], 1);
  EXPECT_EQ(Stats()["batch_stats"][0]["batch_size"], 3);
  for (const char* line :
       {R"(nv_inference_request_success{model="m",version="1"} 2)",
        R"(nv_inference_count{model="m",version="1"} 3)",
        R"(nv_inference_request_failure{model="m",reason="OTHER",version="1"} 1)"}) {
    EXPECT_THAT(MetricsText(), HasSubstr(line));
  }
  server_.reset();
}

TEST_F(ProtocolTest, AWaitingRequestTimesOutIsCancelledOrIsDrained) {
  batching::FakeClock clock;
  Put("m/config.pbtxt",
      R"(max_batch_size: 8 dynamic_batching { max_queue_delay_microseconds: 1000000
      default_queue_policy { max_queue_size: 1 } })");
  Start({.metrics_port = 0, .clock = &clock});
  auto late = std::async([&] { return Infer("m", Request({1, 2}, {{"timeout", 100}})); });
  AwaitPending(1);
  EXPECT_THAT(Infer("m", Request({1, 2})), Fails(503, "the queue is full"));
  clock.Advance(101us);
  EXPECT_THAT(late.get(), Fails(503, "timeout"));
  {
    const std::string body = Request({1, 2}).dump();
    const net::RawClient vanishing(server_->http_port());
    vanishing.Send(absl::StrCat("POST /v2/models/m/infer HTTP/1.1\r\nContent-Length: ", body.size(),
                                "\r\n\r\n", body));
    AwaitPending(1);
  }
  AwaitPending(0);
  EXPECT_EQ(Stats()["execution_count"], 0);

  auto accepted = std::async([&] { return Infer("m", Request({1, 2})); });
  AwaitPending(1);
  auto stopped = std::async([&] { server_->Stop(1h); });
  while (net::RawClient(server_->http_port()).is_connected()) std::this_thread::yield();
  clock.Advance(1s);
  EXPECT_EQ(accepted.get(), Json({2, 4}));
  stopped.wait();
  server_.reset();
}

TEST_F(ProtocolTest, AnswersGrpcCallsAndStreamsInOrder) {
  Start({.threads = 2, .grpc_port = 0});
  wire::InferResponse response;
  ASSERT_TRUE(response.ParseFromString(Rpc("ModelInfer", {RpcRequest("a", {1, 2})}).value()[0]));
  EXPECT_TRUE(
      Identical(DecodeOutputs(response).value()[0].tensor, Tensor::From<float>({1, 2}, {2, 4})));
  EXPECT_THAT(Rpc("ModelInfer", {RpcRequest("a", {1})}), IsError("expected 2 elements, found 1"));
  EXPECT_THAT(Rpc("ModelInfer", {"\xff"}), IsError("not one of this method"));
  EXPECT_TRUE(absl::IsUnimplemented(Rpc("Other", {""}).status()));

  std::vector<std::string> requests;
  requests.reserve(300);
  for (int i = 0; i < 300; ++i)
    requests.push_back(RpcRequest(absl::StrCat(i), std::vector<float>(i == 7 ? 1 : 2)));
  ASSERT_OK_AND_ASSIGN(const auto answers, Rpc("ModelStreamInfer", requests));
  ASSERT_EQ(answers.size(), requests.size());
  for (int i = 0; i < 300; ++i) {
    wire::StreamResponse answer;
    ASSERT_TRUE(answer.ParseFromString(answers[i]));
    EXPECT_EQ(answer.infer_response().id(), absl::StrCat(i));
    EXPECT_EQ(answer.error_message().empty(), i != 7);
  }
  EXPECT_TRUE(absl::IsInvalidArgument(
      Rpc("ModelStreamInfer", requests, {{"triton_grpc_error", "true"}}).status()));
}

TEST_F(ProtocolTest, ATokenGuardsAllButProbes) {
  Start({.access = {.token = "secret"}, .grpc_port = 0, .metrics_port = 0});
  EXPECT_THAT(Ask("/v2"), Fails(401, "Bearer"));
  EXPECT_THAT(MetricsText(), HasSubstr("Bearer"));
  EXPECT_EQ(Fetch("/v2", {.headers = {{"Authorization", "Bearer secret"}}}).status, 200);
  EXPECT_EQ(Fetch("/v2/health/ready").status, 200);
  EXPECT_TRUE(absl::IsUnauthenticated(Rpc("ModelStreamInfer", {}).status()));
  EXPECT_OK(Rpc("ServerMetadata", {""}, {{"authorization", "Bearer secret"}}));
  EXPECT_OK(Rpc("ServerReady", {""}));
}

}  // namespace

}  // namespace sluice::serving
