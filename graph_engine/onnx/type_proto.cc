#include "graph_engine/onnx/type_proto.h"

#include <algorithm>

#include "graph_engine/ir/onnx_dtype.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

// Sizes of one name must be equal, except under the names that exporters give to any free size.
Dim ImportDim(const onnx::TensorShapeProto::Dimension& dim) {
  if (dim.has_dim_value() && dim.dim_value() >= 0) return dim.dim_value();
  const std::string& name = dim.dim_param();
  const bool anonymous = name.empty() || name[0] == '?' || name == "None" || name == "-1";
  return anonymous ? Dim::Unknown() : Dim::Symbol(name);
}

absl::StatusOr<TensorType> ImportTensorType(const onnx::TypeProto::Tensor& proto) {
  TensorType type;
  SLUICE_ASSIGN_OR_RETURN(type.dtype, DTypeFromOnnx(proto.elem_type()));
  if (!proto.has_shape()) return type;
  type.dims.emplace();
  Shape known;
  for (const auto& dim : proto.shape().dim()) {
    type.dims->push_back(ImportDim(dim));
    known.push_back(std::max<int64_t>(dim.dim_value(), 0));
  }
  SLUICE_RETURN_IF_ERROR(ByteSize(type.dtype, known).status());
  return type;
}

absl::StatusOr<TensorType> ImportContainer(Container container, const onnx::TypeProto& item) {
  SLUICE_ASSIGN_OR_RETURN(const TensorType type, ImportType(item));
  if (!CanHold(container, type.dtype)) {
    return Unimplemented("a container of ", type.dtype, " is not supported");
  }
  return TensorType{ContainerOf(container, type.dtype), Dims{Dim::Unknown()}};
}

}  // namespace

absl::StatusOr<TensorType> ImportType(const onnx::TypeProto& proto) {
  switch (proto.value_case()) {
    case onnx::TypeProto::kTensorType:
      return ImportTensorType(proto.tensor_type());
    case onnx::TypeProto::kSequenceType:
      return ImportContainer(Container::kSequence, proto.sequence_type().elem_type());
    case onnx::TypeProto::kOptionalType:
      return ImportContainer(Container::kOptional, proto.optional_type().elem_type());
    case onnx::TypeProto::kMapType:
      return ImportContainer(proto.map_type().key_type() == onnx::TensorProto::STRING
                                 ? Container::kStringMap
                                 : Container::kIntMap,
                             proto.map_type().value_type());
    case onnx::TypeProto::VALUE_NOT_SET:
      return InvalidArgument("it has no type");
    default:
      return Unimplemented("sparse and opaque values are not supported");
  }
}

onnx::TypeProto ExportType(const TensorType& type) {
  onnx::TypeProto proto;
  switch (const Container container = OuterContainer(type.dtype)) {
    case Container::kNone:
      break;
    case Container::kSequence:
      *proto.mutable_sequence_type()->mutable_elem_type() = ExportType({ItemType(type.dtype)});
      return proto;
    case Container::kOptional:
      *proto.mutable_optional_type()->mutable_elem_type() = ExportType({ItemType(type.dtype)});
      return proto;
    default:
      proto.mutable_map_type()->set_key_type(
          DTypeToOnnx(container == Container::kIntMap ? DType::kInt64 : DType::kString));
      *proto.mutable_map_type()->mutable_value_type() = ExportType({ItemType(type.dtype)});
      return proto;
  }
  proto.mutable_tensor_type()->set_elem_type(DTypeToOnnx(type.dtype));
  if (!type.has_rank()) return proto;
  onnx::TensorShapeProto& shape = *proto.mutable_tensor_type()->mutable_shape();
  for (const Dim& dim : *type.dims) {
    onnx::TensorShapeProto::Dimension& added = *shape.add_dim();
    if (dim.is_constant()) added.set_dim_value(dim.value());
  }
  return proto;
}

}  // namespace sluice
