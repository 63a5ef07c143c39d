#include "tests/fuzz/requests/decode_request.h"

#include <algorithm>

#include "glog/logging.h"
#include "graph_engine/serving/grpc_codec.h"
#include "graph_engine/serving/http_codec.h"
#include "graph_engine/serving/message_json.h"

namespace sluice {
namespace {

void Echo(const serving::InferRequest& request) {
  const serving::InferResponse response = {"m", 1, request.id, request.inputs};
  serving::EncodeHttpResponse(response).IgnoreError();
  const std::vector<serving::NamedTensor> back =
      serving::DecodeOutputs(serving::EncodeResponse(response)).value();
  for (size_t i = 0; i < back.size(); ++i)
    CHECK(Identical(back[i].tensor, request.inputs[i].tensor));
}

}  // namespace

absl::Status DecodeAnyRequest(std::string_view bytes) {
  const size_t end = std::min(bytes.find('\0'), bytes.size());
  serving::ParseControlRequest(bytes).IgnoreError();
  absl::StatusOr<serving::InferRequest> request = serving::DecodeHttpRequest(
      bytes.substr(0, end), bytes.substr(std::min(end + 1, bytes.size())));
  if (wire::InferRequest message; !request.ok() && message.ParseFromString(bytes)) {
    request = serving::DecodeRequest(message);
  }
  if (request.ok()) Echo(*request);
  return request.status();
}

std::vector<std::string> SampleRequests() {
  using namespace std::string_literals;
  const std::string http =
      R"({"id":"a","parameters":{"priority":1,"sequence_id":"s","other":[null,{"k":1.5}]},"inputs":[
      {"name":"a","datatype":"FP32","shape":[2,2],"data":[[1,2.5],[NaN,-4e3]]},
      {"data":["x","\u00e9"],"name":"b","datatype":"BYTES","shape":[2]},
      {"name":"c","datatype":"UINT8","shape":[1],"data":[7]},
      {"name":"d","datatype":"BYTES","shape":[1],"parameters":{"binary_data_size":6}}],
      "outputs":[{"name":"y","parameters":{"classification":2,"binary_data":true}}]})" +
      "\0\2\0\0\0hi"s;
  const size_t end = http.find('\0');
  wire::InferRequest message;
  serving::EncodeInputs(
      serving::DecodeHttpRequest(http.substr(0, end), http.substr(end + 1)).value().inputs,
      message);
  return {http, message.SerializeAsString()};
}

}  // namespace sluice
