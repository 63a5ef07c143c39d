// A server on loopback, with a repository that the test writes.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_TESTING_H_
#define SLUICE_GRAPH_ENGINE_SERVING_TESTING_H_

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "graph_engine/serving/server.h"
#include "graph_engine/testing/onnx_file.h"
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "runtime/net/http_client.h"
#include "runtime/testing/test.h"

namespace sluice::serving {

using Json = nlohmann::json;

// y = factor * x
inline std::string Scaling(int factor) {
  return absl::StrCat("g (float[n,2] x) => (float[n,2] y) <float k = {", factor,
                      "}> { y = Mul(x, k) }");
}

class ServingTest : public testing::Test {
 protected:
  void Put(const std::string& file, std::string_view bytes) const {
    const std::filesystem::path path = std::filesystem::path(root_) / file;
    std::filesystem::create_directories(path.parent_path());
    ASSERT_OK(WriteFileAtomically(path, bytes));
  }

  void PutModel(const std::string& folder, std::string_view graph) const {
    Put(folder + "/model.onnx", ReadFile(WriteOnnxGraph(graph)).value());
  }

  void Start(ServerOptions options = {}) {
    if (options.path.empty()) options.path = root_;
    server_.reset();
    server_ = Server::Start(options).value();
  }

  net::HttpResponse Fetch(std::string_view path, const net::FetchOptions& options = {}) const {
    return net::Fetch(absl::StrCat("http://127.0.0.1:", server_->http_port(), path), options)
        .value();
  }

  // The body if the status is 200, and otherwise "STATUS: ERROR".
  Json Ask(std::string_view path, const net::FetchOptions& options = {}) const {
    const net::HttpResponse response = Fetch(path, options);
    const Json body = response.body.empty() ? Json() : Json::parse(response.body);
    return response.status == 200
               ? body
               : Json(absl::StrCat(response.status, ": ", body["error"].get<std::string>()));
  }

  static Json Request(const Json& data, const Json& parameters = Json::object()) {
    return {
        {"inputs",
         {{{"name", "x"}, {"datatype", "FP32"}, {"shape", {data.size() / 2, 2}}, {"data", data}}}},
        {"parameters", parameters}};
  }

  // The data of the first output, or the error.
  Json Infer(const std::string& model, const Json& request) const {
    const Json answer = Ask("/v2/models/" + model + "/infer", {request.dump()});
    return answer.is_string() ? answer : answer["outputs"][0]["data"];
  }

  const std::string root_ = TestDirectory();
  std::unique_ptr<Server> server_;
};

// Matches what Ask gives for that status, with `text` in its message.
MATCHER_P2(Fails, status, text, absl::StrCat("is a ", status, " that mentions ", text)) {
  *result_listener << arg.dump();
  if (!arg.is_string()) return false;
  const std::string error = arg;
  return error.starts_with(absl::StrCat(status)) && error.find(text) != error.npos;
}

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_TESTING_H_
