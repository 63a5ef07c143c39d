#include "graph_engine/serving/message_json.h"

#include "absl/strings/escaping.h"
#include "graph_engine/serving/infer.h"
#include "nlohmann/json.hpp"
#include "runtime/base/json.h"
#include "runtime/base/status.h"

namespace sluice::serving {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using nlohmann::json;

json ObjectOf(const Message& message);

// `index` is -1 for a field that is not repeated.
json ValueOf(const Message& message, const FieldDescriptor* field, int index = -1) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
#define SLUICE_GET(Type)                            \
  (index < 0 ? reflection.Get##Type(message, field) \
             : reflection.GetRepeated##Type(message, field, index))
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return SLUICE_GET(Int32);
    case FieldDescriptor::CPPTYPE_INT64:
      return SLUICE_GET(Int64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return SLUICE_GET(UInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return SLUICE_GET(UInt64);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return SLUICE_GET(Double);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return SLUICE_GET(Float);
    case FieldDescriptor::CPPTYPE_BOOL:
      return SLUICE_GET(Bool);
    case FieldDescriptor::CPPTYPE_ENUM:
      return std::string(SLUICE_GET(Enum)->name());
    case FieldDescriptor::CPPTYPE_STRING:
      return SLUICE_GET(String);
    default:
      return ObjectOf(SLUICE_GET(Message));
  }
#undef SLUICE_GET
}

json ObjectOf(const Message& message) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  json object = json::object();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    if (field->has_presence() && !reflection.HasField(message, field)) continue;
    json& value = object[std::string(field->name())];
    if (!field->is_repeated()) {
      value = ValueOf(message, field);
      continue;
    }
    value = field->is_map() ? json::object() : json::array();
    for (int index = 0; index < reflection.FieldSize(message, field); ++index) {
      json item = ValueOf(message, field, index);
      if (field->is_map()) {
        value[item["key"].is_string() ? item["key"].get<std::string>() : item["key"].dump()] =
            item["value"];
      } else {
        value.push_back(std::move(item));
      }
    }
  }
  return object;
}

std::string Dump(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

absl::StatusOr<json> ParseObject(std::string_view text) {
  SLUICE_ASSIGN_OR_RETURN(json value,
                          Annotate(ParseUserJson(text.empty() ? "{}" : text), "the body"));
  if (!value.is_object())
    return InvalidArgument("expected a JSON object, found ", DescribeJson(value));
  return value;
}

}  // namespace

std::string ToJson(const Message& message) { return Dump(ObjectOf(message)); }
std::string ToJson(const wire::Index& index) { return Dump(ObjectOf(index)["models"]); }

absl::StatusOr<wire::IndexRequest> ParseIndexRequest(std::string_view json) {
  SLUICE_ASSIGN_OR_RETURN(auto body, ParseObject(json));
  const auto& ready = body["ready"];
  if (!ready.is_null() && !ready.is_boolean())
    return InvalidArgument("ready: expected true or false");
  wire::IndexRequest request;
  request.set_ready(ready == true);
  return request;
}

absl::StatusOr<wire::ControlRequest> ParseControlRequest(std::string_view json) {
  SLUICE_ASSIGN_OR_RETURN(auto body, ParseObject(json));
  const auto& parameters = body["parameters"];
  if (!parameters.is_null() && !parameters.is_object())
    return InvalidArgument("parameters: expected an object");
  wire::ControlRequest request;
  for (const auto& [key, value] : parameters.items()) {
    wire::ControlRequest::Value& parameter = (*request.mutable_parameters())[key];
    if (!value.is_string()) continue;
    const auto& text = value.get_ref<const std::string&>();
    if (!key.starts_with("file:")) {
      parameter.set_string_param(text);
    } else if (!absl::Base64Unescape(text, parameter.mutable_bytes_param())) {
      return InvalidArgument("parameter ", Quote(key), ": expected base64");
    }
  }
  return request;
}

}  // namespace sluice::serving
