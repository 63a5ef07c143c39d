// simdjson's on-demand parser reads numbers straight into tensors. It checks only what is read, so
// values that mean nothing here are walked too.
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "graph_engine/serving/http_codec.h"
#include "graph_engine/serving/wire_tensor.h"
#include "runtime/base/status.h"
#include "simdjson.h"

namespace sluice::serving {
namespace {

namespace json = simdjson::ondemand;
using json::json_type;

constexpr int kMaxDepth = kMaxWireRank + 8;
// Each thread keeps a parser for bodies up to this size.
constexpr size_t kSmallBody = 1 << 16;

std::string_view TokenOf(json::value& value) {
  return absl::StripTrailingAsciiWhitespace(value.raw_json_token());
}

// For a value of the wrong type. Other errors are those of syntax, and are thrown.
template <typename T>
absl::Status Read(json::value& value, std::string_view what, std::string_view expected, T& out) {
  const std::string_view token = TokenOf(value);
  const simdjson::error_code error = value.get(out);
  if (!error) return absl::OkStatus();
  if (error != simdjson::INCORRECT_TYPE && error != simdjson::NUMBER_ERROR &&
      error != simdjson::NUMBER_OUT_OF_RANGE && error != simdjson::BIGINT_ERROR) {
    throw simdjson::simdjson_error(error);
  }
  return InvalidArgument(what, ": expected ", expected, ", found ", Quote(token));
}

template <typename Visit>
absl::Status ForEachField(json::object& object, Visit visit) {
  for (json::field field : object) {
    const std::string_view key = field.unescaped_key();
    SLUICE_RETURN_IF_ERROR(visit(key, field.value()));
  }
  return absl::OkStatus();
}

template <typename Visit>
absl::Status ForEachField(json::value& value, std::string_view what, Visit visit) {
  json::object object;
  SLUICE_RETURN_IF_ERROR(Read(value, what, "an object", object));
  return ForEachField(object, visit);
}

template <typename Visit>
absl::Status ForEachItem(json::value& value, std::string_view what, Visit visit) {
  json::array array;
  SLUICE_RETURN_IF_ERROR(Read(value, what, "an array", array));
  for (json::value item : array) SLUICE_RETURN_IF_ERROR(visit(item));
  return absl::OkStatus();
}

// Absent for null, an array or an object.
absl::StatusOr<std::optional<ParameterValue>> ReadAny(json::value& value) {
  if (value.current_depth() > kMaxDepth) return InvalidArgument("the JSON is nested too deeply");
  const auto walk = [](json::value& inner) { return ReadAny(inner).status(); };
  switch (value.type()) {
    case json_type::boolean:
      return value.get_bool().value();
    case json_type::string:
      return std::string(value.get_string().value());
    case json_type::number: {
      const json::number number = value.get_number();
      if (number.is_int64()) return number.get_int64();
      if (number.is_uint64()) return number.get_uint64();
      return number.get_double();
    }
    case json_type::array:
      SLUICE_RETURN_IF_ERROR(ForEachItem(value, "", walk));
      return std::nullopt;
    case json_type::object:
      SLUICE_RETURN_IF_ERROR(ForEachField(
          value, "", [&](std::string_view, json::value& inner) { return walk(inner); }));
      return std::nullopt;
    default:
      if (!value.is_null()) throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
      return std::nullopt;
  }
}

template <typename Set>
absl::Status ReadParameters(json::value& value, Set set) {
  return ForEachField(value, "parameters", [&](std::string_view key, json::value& field) {
    SLUICE_ASSIGN_OR_RETURN(const std::optional<ParameterValue> found, ReadAny(field));
    return found ? set(key, *found) : absl::OkStatus();
  });
}

absl::Status ReadText(json::value& value, std::string_view what, std::string& out) {
  std::string_view text;
  SLUICE_RETURN_IF_ERROR(Read(value, what, "a string", text));
  out = text;
  return absl::OkStatus();
}

template <typename T>
absl::Status ReadElement(json::value& value, T& out) {
  if constexpr (std::is_same_v<T, bool>) {
    return Read(value, "data", "true or false", out);
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    return Read(value, "data", "a string", out);
  } else if constexpr (std::is_integral_v<T>) {
    std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t> wide = 0;
    SLUICE_RETURN_IF_ERROR(
        Read(value, "data", std::is_signed_v<T> ? "a whole number" : "a natural number", wide));
    if (!std::in_range<T>(wide)) return InvalidArgument("data: ", wide, " is out of range");
    out = static_cast<T>(wide);
    return absl::OkStatus();
  } else {
    if (double wide = 0; !value.get(wide)) {
      out = static_cast<T>(wide);
      return absl::OkStatus();
    }
    std::string_view word = TokenOf(value);
    if (word.size() > 2 && word[0] == '"') word = word.substr(1, word.size() - 2);
    if (word == "NaN") {
      out = std::numeric_limits<T>::quiet_NaN();
    } else if (word == "Infinity" || word == "-Infinity") {
      out = std::numeric_limits<T>::infinity() * (word[0] == '-' ? -1 : 1);
    } else {
      return InvalidArgument("data: expected a number, found ", Quote(word));
    }
    return absl::OkStatus();
  }
}

// Fills `rest` from its front, through any nesting.
template <typename T>
absl::Status ReadElements(json::value& list, std::span<T>& rest) {
  if (list.current_depth() > kMaxDepth) return InvalidArgument("data: it is nested too deeply");
  return ForEachItem(list, "data", [&](json::value& item) {
    if (item.raw_json_token().starts_with('[')) return ReadElements(item, rest);
    if (rest.empty()) return InvalidArgument("data: it has more elements than the shape");
    return ReadElement(item, std::exchange(rest, rest.subspan(1)).front());
  });
}

class Decoder {
 public:
  Decoder(size_t json_size, std::string_view binary) : room_(json_size / 2), binary_(binary) {}

  absl::StatusOr<InferRequest> Decode(json::document& document) {
    if (document.type() != json_type::object) return InvalidArgument("expected a JSON object");
    json::object object = document.get_object();
    SLUICE_RETURN_IF_ERROR(ForEachField(object, [&](std::string_view key, json::value& value) {
      if (key == "id") return ReadText(value, key, request_.id);
      if (key == "inputs") return ForEachItem(value, key, [&](auto& item) { return Input(item); });
      if (key == "outputs")
        return ForEachItem(value, key, [&](auto& item) { return Output(item); });
      if (key != "parameters") return ReadAny(value).status();
      return ReadParameters(value, std::bind_front(&InferRequest::SetParameter, &request_));
    }));
    if (!document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    if (!binary_.empty()) {
      return InvalidArgument(binary_.size(), " bytes follow those of the last binary_data_size");
    }
    return std::move(request_);
  }

 private:
  struct Description {
    std::string datatype;
    std::optional<Shape> shape;
    std::optional<int64_t> binary_size;
    int data_fields = 0;
  };

  absl::Status Output(json::value& value) {
    WantedOutput& output = request_.outputs.emplace_back();
    SLUICE_RETURN_IF_ERROR(
        ForEachField(value, "outputs", [&](std::string_view key, json::value& field) {
          if (key == "name") return ReadText(field, key, output.name);
          if (key != "parameters") return ReadAny(field).status();
          return ReadParameters(field, std::bind_front(&WantedOutput::SetParameter, &output));
        }));
    return output.name.empty() ? InvalidArgument("an output has no name") : absl::OkStatus();
  }

  absl::Status Input(json::value& value) {
    NamedTensor& input = request_.inputs.emplace_back();
    json::object object;
    SLUICE_RETURN_IF_ERROR(Read(value, "inputs", "an object", object));
    Description description;
    absl::Status status = ForEachField(object, [&](std::string_view key, json::value& field) {
      return key == "name" ? ReadText(field, key, input.name) : Describe(key, field, description);
    });
    if (status.ok() && input.name.empty()) return InvalidArgument("an input has no name");
    if (status.ok()) status = ReadTensor(object, description, input.tensor);
    return status.ok() ? status : Annotate(status, "input ", Quote(input.name));
  }

  static absl::Status Describe(std::string_view key, json::value& value, Description& description) {
    if (key == "datatype") return ReadText(value, key, description.datatype);
    if (key == "shape") {
      Shape& shape = description.shape.emplace();
      return ForEachItem(value, key, [&](json::value& size) {
        if (shape.size() > kMaxWireRank) return CountElements(DType::kBool, shape).status();
        return Read(size, key, "a whole number", shape.emplace_back());
      });
    }
    if (key == "data") {
      ++description.data_fields;
      return absl::OkStatus();
    }
    if (key != "parameters") return ReadAny(value).status();
    return ReadParameters(value, [&](std::string_view name, const ParameterValue& found) {
      if (name != "binary_data_size") return RefuseSharedMemory(name);
      const auto* size = std::get_if<int64_t>(&found);
      if (!size || *size < 0) return InvalidArgument(name, ": expected a number of bytes");
      description.binary_size = *size;
      return absl::OkStatus();
    });
  }

  absl::Status ReadTensor(json::object& object, const Description& description, Tensor& tensor) {
    SLUICE_ASSIGN_OR_RETURN(const DType dtype, ParseWireType(description.datatype));
    if (!description.shape) return InvalidArgument("it has no shape");
    const Shape& shape = *description.shape;
    if (description.data_fields + description.binary_size.has_value() != 1) {
      return InvalidArgument("expected either data or the parameter binary_data_size, once");
    }
    if (const std::optional<int64_t> size = description.binary_size) {
      if (*size > std::ssize(binary_)) {
        return InvalidArgument("binary_data_size is ", *size, ", but only ", binary_.size(),
                               " bytes are left after the JSON");
      }
      SLUICE_ASSIGN_OR_RETURN(tensor, DecodeRaw(dtype, shape, binary_.substr(0, *size)));
      binary_.remove_prefix(*size);
      return absl::OkStatus();
    }
    if (IsHalf(dtype)) return InvalidArgument(description.datatype, " must be sent as binary data");
    SLUICE_ASSIGN_OR_RETURN(const int64_t count, CountElements(dtype, shape));
    if (count > room_) {
      return InvalidArgument("data: expected ", count,
                             " elements, which the body is too short for");
    }
    room_ -= count;
    SLUICE_ASSIGN_OR_RETURN(tensor, Tensor::Allocate(dtype, shape));
    // The data may have come before its type, so the object is gone through again.
    object.reset().value();
    for (json::field field : object) {
      if (field.key() != "data") continue;
      return ReadData(field.value(), tensor);
    }
    return InvalidArgument("the key \"data\" is written with escapes");
  }

  static absl::Status ReadData(json::value& data, Tensor& tensor) {
    const auto read = [&]<typename T>() {
      std::span<T> rest = tensor.values<T>();
      SLUICE_RETURN_IF_ERROR(ReadElements(data, rest));
      if (rest.empty()) return absl::OkStatus();
      return InvalidArgument("data: expected ", tensor.size(), " elements, found ",
                             tensor.size() - std::ssize(rest));
    };
    if (tensor.dtype() != DType::kString) return VisitDType(tensor.dtype(), read);
    SLUICE_RETURN_IF_ERROR(read.operator()<std::string_view>());
    SLUICE_ASSIGN_OR_RETURN(tensor, tensor.Clone());
    return absl::OkStatus();
  }

  int64_t room_;  // An element takes two bytes at least, with its comma.
  std::string_view binary_;
  InferRequest request_;
};

}  // namespace

absl::StatusOr<InferRequest> DecodeHttpRequest(std::string_view json, std::string_view binary) {
  thread_local json::parser kept;
  json::parser fresh;
  const simdjson::padded_string padded(json);
  try {
    json::document document = (json.size() <= kSmallBody ? kept : fresh).iterate(padded);
    return Decoder(json.size(), binary).Decode(document);
  } catch (const simdjson::simdjson_error& error) {
    return InvalidArgument("the body is not valid JSON: ", error.what());
  }
}

}  // namespace sluice::serving
