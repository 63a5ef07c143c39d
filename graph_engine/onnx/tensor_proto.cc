#include "graph_engine/onnx/tensor_proto.h"

#include <algorithm>
#include <bit>
#include <memory>

#include "absl/strings/numbers.h"
#include "graph_engine/ir/onnx_dtype.h"
#include "graph_engine/onnx/proto_file.h"
#include "onnx/onnx_pb.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian.");

// In all of these, `type` is a tensor without data.
absl::Status WrongSize(const Tensor& type, int64_t expected, uint64_t found,
                       std::string_view unit) {
  return DataLoss("expected ", expected, " ", unit, " for ", type.TypeString(), ", found ", found);
}

// ONNX packs the elements of under a byte, from the low bits up.
int64_t StoredBytes(const Tensor& type) { return CeilDiv(type.size() * BitWidth(type.dtype()), 8); }

absl::StatusOr<Tensor> ReadExternal(const onnx::TensorProto& proto, const Tensor& type,
                                    const ExternalReader& external) {
  if (!external) return InvalidArgument("external data needs a model that is loaded from a file");
  std::string location;
  uint64_t offset = 0;
  uint64_t length = StoredBytes(type);
  for (const onnx::StringStringEntryProto& entry : proto.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if ((entry.key() == "offset" && !absl::SimpleAtoi(entry.value(), &offset)) ||
        (entry.key() == "length" && !absl::SimpleAtoi(entry.value(), &length))) {
      return InvalidArgument(entry.key(), ": expected a number, found '", entry.value(), "'");
    }
  }
  if (length != StoredBytes(type)) return WrongSize(type, StoredBytes(type), length, "bytes");
  return external(location, offset, length);
}

absl::StatusOr<Tensor> TakeRaw(onnx::TensorProto& proto, const Tensor& type) {
  if (proto.raw_data().size() != StoredBytes(type)) {
    return WrongSize(type, StoredBytes(type), proto.raw_data().size(), "bytes");
  }
  auto bytes = std::make_shared<std::string>(std::move(*proto.mutable_raw_data()));
  return Tensor(DType::kUint8, {std::ssize(*bytes)}, bytes->data(), bytes);
}

// Each number holds the bytes of one element, or one byte of packed elements, in its low bits.
template <typename Field>
absl::StatusOr<Tensor> TakeNumbers(Field* field, const Tensor& type) {
  const Field numbers = std::move(*field);
  const int64_t size = SizeOf(type.dtype());
  if (numbers.size() != StoredBytes(type) / size) {
    return WrongSize(type, StoredBytes(type) / size, numbers.size(), "numbers");
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor bytes, Tensor::Allocate(DType::kUint8, {StoredBytes(type)}));
  for (int i = 0; i < numbers.size(); ++i) {
    std::copy_n(reinterpret_cast<const std::byte*>(&numbers[i]), size, bytes.bytes() + i * size);
  }
  return bytes;
}

absl::StatusOr<Tensor> TakeBytes(onnx::TensorProto& proto, const Tensor& type,
                                 const ExternalReader& external) {
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    return ReadExternal(proto, type, external);
  }
  if (proto.has_raw_data()) return TakeRaw(proto, type);
  switch (type.dtype()) {
    case DType::kFloat32:
      return TakeNumbers(proto.mutable_float_data(), type);
    case DType::kFloat64:
      return TakeNumbers(proto.mutable_double_data(), type);
    case DType::kInt64:
      return TakeNumbers(proto.mutable_int64_data(), type);
    case DType::kUint32:
    case DType::kUint64:
      return TakeNumbers(proto.mutable_uint64_data(), type);
    default:
      return TakeNumbers(proto.mutable_int32_data(), type);
  }
}

// For bool, of which a file may hold any byte, and the packed types.
absl::StatusOr<Tensor> Unpack(const uint8_t* bytes, const Tensor& type) {
  SLUICE_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type.dtype(), type.shape()));
  const int bits = BitWidth(type.dtype());
  const bool is_signed = type.dtype() == DType::kInt4 || type.dtype() == DType::kInt2;
  int64_t position = 0;
  for (uint8_t& element : tensor.values<uint8_t>()) {
    const uint8_t high = bytes[position / 8] << (8 - bits - position % 8);
    element = bits == 8   ? high != 0
              : is_signed ? static_cast<int8_t>(high) >> (8 - bits)
                          : high >> (8 - bits);
    position += bits;
  }
  return tensor;
}

// Where entry `entry` of a sparse tensor goes. Its indices are flat, or have one for each axis.
absl::StatusOr<int64_t> Position(const Tensor& indices, int64_t entry, const Tensor& dense) {
  const Shape dims = indices.rank() == 1 ? Shape{dense.size()} : dense.shape();
  int64_t position = 0;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const int64_t index = indices.data<int64_t>()[entry * dims.size() + axis];
    if (index < 0 || index >= dims[axis]) {
      return InvalidArgument("expected a sparse index below ", dims[axis], ", found ", index);
    }
    position = position * dims[axis] + index;
  }
  return position;
}

}  // namespace

absl::StatusOr<Tensor> TakeTensor(onnx::TensorProto& proto, const ExternalReader& external) {
  SLUICE_ASSIGN_OR_RETURN(const DType dtype, DTypeFromOnnx(proto.data_type()));
  const Tensor type(dtype, Shape(proto.dims().begin(), proto.dims().end()), nullptr);
  if (dtype == DType::kString) {
    return Tensor::FromStrings(type.shape(),
                               {proto.string_data().begin(), proto.string_data().end()});
  }
  SLUICE_RETURN_IF_ERROR(ByteSize(dtype, type.shape()).status());
  SLUICE_ASSIGN_OR_RETURN(const Tensor bytes, TakeBytes(proto, type, external));
  if (dtype == DType::kBool || BitWidth(dtype) < 8) return Unpack(bytes.data<uint8_t>(), type);
  const Tensor tensor(dtype, type.shape(), bytes.bytes(), std::make_shared<Tensor>(bytes));
  const bool aligned = reinterpret_cast<uintptr_t>(bytes.bytes()) % SizeOf(dtype) == 0;
  return aligned && bytes.has_data() ? tensor : tensor.Clone();
}

absl::StatusOr<Tensor> TakeTensor(onnx::SparseTensorProto& proto, const ExternalReader& external) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor values, TakeTensor(*proto.mutable_values(), external));
  SLUICE_ASSIGN_OR_RETURN(const Tensor indices, TakeTensor(*proto.mutable_indices(), external));
  const int64_t count = values.size();
  if (indices.dtype() != DType::kInt64 ||
      (indices.shape() != Shape{count} && indices.shape() != Shape{count, proto.dims_size()})) {
    return InvalidArgument("expected int64 indices for ", count, " sparse values, found ",
                           indices.TypeString());
  }
  SLUICE_ASSIGN_OR_RETURN(
      const Tensor dense,
      Tensor::Allocate(values.dtype(), Shape(proto.dims().begin(), proto.dims().end())));
  std::fill_n(dense.bytes(), dense.byte_size(), std::byte{0});
  const int64_t size = SizeOf(values.dtype());
  for (int64_t i = 0; i < count; ++i) {
    SLUICE_ASSIGN_OR_RETURN(const int64_t position, Position(indices, i, dense));
    std::copy_n(values.bytes() + i * size, size, dense.bytes() + position * size);
  }
  return dense.dtype() == DType::kString ? dense.Clone() : dense;
}

absl::StatusOr<Tensor> ReadOnnxTensor(const std::string& path) {
  onnx::TensorProto proto;
  SLUICE_RETURN_IF_ERROR(ReadProtoFile(path, "an ONNX tensor", proto));
  return Annotate(TakeTensor(proto, FolderReader(path)), path);
}

}  // namespace sluice
