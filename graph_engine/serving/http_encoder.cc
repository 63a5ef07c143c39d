#include <algorithm>

#include "absl/strings/str_join.h"
#include "graph_engine/serving/http_codec.h"
#include "graph_engine/serving/wire_tensor.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "runtime/tensor/json.h"

namespace sluice::serving {
namespace {

absl::Status AppendOutput(const NamedTensor& output, std::string& json) {
  const Tensor& tensor = output.tensor;
  json += R"({"name":)";
  AppendJsonString(output.name, json);
  absl::StrAppend(&json, R"(,"datatype":")", WireTypeName(tensor.dtype()), R"(","shape":[)",
                  absl::StrJoin(tensor.shape(), ","), "],");
  if (output.binary) {
    absl::StrAppend(&json, R"("parameters":{"binary_data_size":)", RawSize(tensor), "}}");
    return absl::OkStatus();
  }
  if (IsHalf(tensor.dtype()) || (tensor.dtype() == DType::kString &&
                                 !std::ranges::all_of(tensor.values<std::string_view>(), IsUtf8))) {
    return InvalidArgument("output ", Quote(output.name), ": JSON cannot hold these ",
                           WireTypeName(tensor.dtype()), " values; ask for binary_data");
  }
  json += R"("data":)";
  AppendJsonTensor(tensor.Reshaped({tensor.size()}), json);
  json += '}';
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<HttpBody> EncodeHttpResponse(const InferResponse& response) {
  HttpBody body = {R"({"model_name":)"};
  std::string& json = body.bytes;
  AppendJsonString(response.model, json);
  absl::StrAppend(&json, R"(,"model_version":")", response.version, "\",");
  if (!response.id.empty()) {
    json += R"("id":)";
    AppendJsonString(response.id, json);
    json += ',';
  }
  json += R"("outputs":[)";
  for (const NamedTensor& output : response.outputs) {
    if (json.back() != '[') json += ',';
    SLUICE_RETURN_IF_ERROR(AppendOutput(output, json));
  }
  json += "]}";
  for (const NamedTensor& output : response.outputs) {
    if (!output.binary) continue;
    if (!body.json_length) body.json_length = std::ssize(json);
    AppendRaw(output.tensor, body.bytes);
  }
  return body;
}

}  // namespace sluice::serving
