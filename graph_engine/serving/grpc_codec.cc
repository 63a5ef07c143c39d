#include "graph_engine/serving/grpc_codec.h"

#include <type_traits>
#include <utility>

#include "graph_engine/serving/wire_tensor.h"
#include "runtime/base/status.h"

namespace sluice::serving {
namespace {

using Tensors = google::protobuf::RepeatedPtrField<wire::Tensor>;
using Raw = google::protobuf::RepeatedPtrField<std::string>;

ParameterValue ValueOf(const wire::Parameter& parameter) {
  if (parameter.has_bool_param()) return parameter.bool_param();
  if (parameter.has_int64_param()) return parameter.int64_param();
  if (parameter.has_uint64_param()) return parameter.uint64_param();
  if (parameter.has_double_param()) return parameter.double_param();
  return parameter.string_param();
}

template <typename T>
const auto& ContentsFor(const wire::Contents& contents) {
  if constexpr (std::is_same_v<T, bool>) {
    return contents.bool_contents();
  } else if constexpr (std::is_same_v<T, float>) {
    return contents.fp32_contents();
  } else if constexpr (std::is_same_v<T, double>) {
    return contents.fp64_contents();
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return contents.int64_contents();
  } else if constexpr (std::is_same_v<T, uint64_t>) {
    return contents.uint64_contents();
  } else if constexpr (std::is_signed_v<T>) {
    return contents.int_contents();
  } else {
    return contents.uint_contents();
  }
}

absl::StatusOr<Tensor> DecodeContents(DType dtype, const Shape& shape,
                                      const wire::Contents& contents) {
  if (IsHalf(dtype)) return InvalidArgument(WireTypeName(dtype), " must be sent as raw contents");
  if (dtype == DType::kString) {
    const auto& texts = contents.bytes_contents();
    return CopyStrings(shape, std::vector<std::string_view>(texts.begin(), texts.end()));
  }
  SLUICE_ASSIGN_OR_RETURN(const int64_t count, CountElements(dtype, shape));
  return VisitDType(dtype, [&]<typename T>() -> absl::StatusOr<Tensor> {
    const auto& values = ContentsFor<T>(contents);
    if (values.size() != count) {
      return InvalidArgument("expected ", count, " elements, found ", values.size());
    }
    if constexpr (sizeof(T) < sizeof(int32_t) && !std::is_same_v<T, bool>) {
      for (const auto value : values) {
        if (!std::in_range<T>(value)) return InvalidArgument(value, " is out of range");
      }
    }
    return Tensor::From<std::remove_cvref_t<decltype(values)>, T>(shape, values);
  });
}

absl::StatusOr<Tensor> DecodeTensor(const wire::Tensor& tensor, const std::string* raw) {
  for (const auto& [key, value] : tensor.parameters())
    SLUICE_RETURN_IF_ERROR(RefuseSharedMemory(key));
  SLUICE_ASSIGN_OR_RETURN(const DType dtype, ParseWireType(tensor.datatype()));
  const Shape shape(tensor.shape().begin(), tensor.shape().end());
  if (!raw) return DecodeContents(dtype, shape, tensor.contents());
  if (tensor.contents().ByteSizeLong() > 0) return InvalidArgument("it has contents, and raw ones");
  return DecodeRaw(dtype, shape, *raw);
}

absl::StatusOr<std::vector<NamedTensor>> DecodeTensors(std::string_view kind,
                                                       const Tensors& tensors, const Raw& raw) {
  if (!raw.empty() && raw.size() != tensors.size()) {
    return InvalidArgument("expected raw contents for ", tensors.size(), " ", kind, "s, found ",
                           raw.size());
  }
  std::vector<NamedTensor> decoded;
  for (int i = 0; i < tensors.size(); ++i) {
    absl::StatusOr<Tensor> tensor = DecodeTensor(tensors[i], raw.empty() ? nullptr : &raw[i]);
    if (!tensor.ok()) return Annotate(tensor.status(), kind, " ", Quote(tensors[i].name()));
    decoded.push_back({tensors[i].name(), *std::move(tensor)});
  }
  return decoded;
}

void EncodeTensors(std::span<const NamedTensor> named, Tensors& tensors, Raw& raw) {
  for (const auto& [name, tensor, binary] : named) {
    wire::Tensor& described = *tensors.Add();
    described.set_name(name);
    described.set_datatype(WireTypeName(tensor.dtype()));
    described.mutable_shape()->Add(tensor.shape().begin(), tensor.shape().end());
    AppendRaw(tensor, *raw.Add());
  }
}

}  // namespace

absl::StatusOr<InferRequest> DecodeRequest(const wire::InferRequest& message) {
  InferRequest request = {.id = message.id()};
  for (const auto& [key, value] : message.parameters()) {
    SLUICE_RETURN_IF_ERROR(request.SetParameter(key, ValueOf(value)));
  }
  SLUICE_ASSIGN_OR_RETURN(request.inputs,
                          DecodeTensors("input", message.inputs(), message.raw_input_contents()));
  for (const wire::InferRequest::Wanted& output : message.outputs()) {
    WantedOutput& wanted = request.outputs.emplace_back(output.name());
    for (const auto& [key, value] : output.parameters()) {
      SLUICE_RETURN_IF_ERROR(wanted.SetParameter(key, ValueOf(value)));
    }
  }
  return request;
}

absl::StatusOr<std::vector<NamedTensor>> DecodeOutputs(const wire::InferResponse& message) {
  return DecodeTensors("output", message.outputs(), message.raw_output_contents());
}

void EncodeInputs(std::span<const NamedTensor> inputs, wire::InferRequest& message) {
  EncodeTensors(inputs, *message.mutable_inputs(), *message.mutable_raw_input_contents());
}

wire::InferResponse EncodeResponse(const InferResponse& response) {
  wire::InferResponse message;
  message.set_model_name(response.model);
  message.set_model_version(absl::StrCat(response.version));
  message.set_id(response.id);
  EncodeTensors(response.outputs, *message.mutable_outputs(),
                *message.mutable_raw_output_contents());
  return message;
}

}  // namespace sluice::serving
