#include "graph_engine/serving/capture_format.h"

#include <utility>

#include "graph_engine/compiled/identity.h"
#include "graph_engine/serving/grpc_codec.h"
#include "nlohmann/json.hpp"
#include "runtime/base/json.h"
#include "runtime/base/status.h"
#include "runtime/base/version.h"
#include "runtime/kernels/instruction_set.h"

namespace sluice::serving {
namespace {

constexpr int32_t kFormatVersion = 1;

// In the order of their names, as a reader gives them.
enum Column {
  kBuild,
  kFormat,
  kId,
  kInstructionSet,
  kModel,
  kOptions,
  kRequest,
  kResponse,
  kSluiceVersion,
  kTime,
  kModelVersion
};

}  // namespace

Conditions Conditions::Here(std::map<std::string, std::string> options) {
  return {std::string(kVersion), compiled::kSourceHash, std::string(kernels::InstructionSetName()),
          std::move(options)};
}

const mindrecord::Schema& CaptureSchema() {
  using enum mindrecord::FieldType;
  static const auto& schema = *new mindrecord::Schema{{{"build", kString},
                                                       {"format", kInt32},
                                                       {"id", kString},
                                                       {"instruction_set", kString},
                                                       {"model", kString},
                                                       {"options", kString},
                                                       {"request", kBytes},
                                                       {"response", kBytes},
                                                       {"sluice_version", kString},
                                                       {"time_us", kInt64},
                                                       {"version", kInt64}}};
  return schema;
}

mindrecord::Row ToRow(const Exchanged& exchanged) {
  const InferResponse& response = exchanged.response;
  const Conditions& conditions = exchanged.conditions;
  wire::InferRequest request;
  request.set_model_name(response.model);
  request.set_id(response.id);
  EncodeInputs(exchanged.inputs, request);
  mindrecord::Row row(CaptureSchema().fields.size());
  row[kBuild] = conditions.build;
  row[kFormat] = kFormatVersion;
  row[kId] = response.id;
  row[kInstructionSet] = conditions.instruction_set;
  row[kModel] = response.model;
  row[kOptions] = nlohmann::json(conditions.options)
                      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  row[kRequest] = request.SerializeAsString();
  row[kResponse] = EncodeResponse(response).SerializeAsString();
  row[kSluiceVersion] = conditions.sluice_version;
  row[kTime] = exchanged.time_us;
  row[kModelVersion] = response.version;
  return row;
}

absl::StatusOr<Exchanged> FromRow(const mindrecord::Row& row) {
  const auto text = [&](Column column) -> const std::string& {
    return std::get<std::string>(row[column]);
  };
  if (const int32_t format = std::get<int32_t>(row[kFormat]); format != kFormatVersion) {
    return Unimplemented("it is of format ", format, ", and this Sluice reads ", kFormatVersion);
  }
  Exchanged exchanged = {
      .time_us = std::get<int64_t>(row[kTime]),
      .conditions = {text(kSluiceVersion), text(kBuild), text(kInstructionSet)},
      .response = {text(kModel), std::get<int64_t>(row[kModelVersion]), text(kId)}};
  SLUICE_ASSIGN_OR_RETURN(const nlohmann::json options,
                          Annotate(ParseUserJson(text(kOptions)), "options"));
  for (const auto& [key, value] : options.items()) {
    if (!value.is_string())
      return DataLoss("options: expected strings, found ", DescribeJson(value));
    exchanged.conditions.options[key] = value.get<std::string>();
  }
  wire::InferRequest request;
  wire::InferResponse response;
  if (!request.ParseFromString(text(kRequest)) || !response.ParseFromString(text(kResponse))) {
    return DataLoss("its request or its response is not a message of the protocol");
  }
  SLUICE_ASSIGN_OR_RETURN(InferRequest decoded, DecodeRequest(request));
  exchanged.inputs = std::move(decoded.inputs);
  SLUICE_ASSIGN_OR_RETURN(exchanged.response.outputs, DecodeOutputs(response));
  return exchanged;
}

}  // namespace sluice::serving
