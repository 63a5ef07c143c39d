#include "graph_engine/serving/wire_tensor.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "graph_engine/serving/infer.h"
#include "runtime/base/status.h"

namespace sluice::serving {
namespace {

using WireType = std::pair<DType, std::string_view>;

// In the order of DataType, from 1.
constexpr WireType kTypes[] = {
    {DType::kBool, "BOOL"},     {DType::kUint8, "UINT8"},   {DType::kUint16, "UINT16"},
    {DType::kUint32, "UINT32"}, {DType::kUint64, "UINT64"}, {DType::kInt8, "INT8"},
    {DType::kInt16, "INT16"},   {DType::kInt32, "INT32"},   {DType::kInt64, "INT64"},
    {DType::kFloat16, "FP16"},  {DType::kFloat32, "FP32"},  {DType::kFloat64, "FP64"},
    {DType::kString, "BYTES"},  {DType::kBFloat16, "BF16"},
};

using Length = uint32_t;

absl::StatusOr<Tensor> DecodeStrings(Shape shape, int64_t count, std::string_view bytes) {
  std::vector<std::string_view> texts;
  while (!bytes.empty() && std::ssize(texts) < count) {
    Length length = 0;
    std::memcpy(&length, bytes.data(), std::min(sizeof(length), bytes.size()));
    if (sizeof(length) + length > bytes.size()) {
      return InvalidArgument("element ", texts.size(), " runs past the end of the data");
    }
    texts.push_back(bytes.substr(sizeof(length), length));
    bytes.remove_prefix(sizeof(length) + length);
  }
  if (!bytes.empty()) return InvalidArgument("expected ", count, " elements, found more");
  return CopyStrings(std::move(shape), texts);
}

}  // namespace

int ConfigTypeOf(DType dtype) {
  const WireType* found = std::ranges::find(kTypes, dtype, &WireType::first);
  return found == std::end(kTypes) ? 0 : static_cast<int>(found - kTypes) + 1;
}

std::optional<DType> FromConfigType(int number) {
  if (number < 1 || number > std::ssize(kTypes)) return std::nullopt;
  return kTypes[number - 1].first;
}

std::string_view WireTypeName(DType dtype) {
  const int number = ConfigTypeOf(dtype);
  return number > 0 ? kTypes[number - 1].second : "";
}

absl::StatusOr<DType> ParseWireType(std::string_view name) {
  const WireType* found = std::ranges::find(kTypes, name, &WireType::second);
  if (found != std::end(kTypes)) return found->first;
  return InvalidArgument("expected a datatype such as FP32 or INT64, found ", Quote(name));
}

absl::StatusOr<int64_t> CountElements(DType dtype, const Shape& shape) {
  if (shape.size() > kMaxWireRank)
    return InvalidArgument("the shape has over ", kMaxWireRank, " sizes");
  const absl::StatusOr<int64_t> bytes = ByteSize(dtype, shape);
  if (!bytes.ok()) return InvalidArgument(bytes.status().message());
  return *bytes / SizeOf(dtype);
}

absl::StatusOr<Tensor> CopyStrings(Shape shape, std::span<const std::string_view> texts) {
  SLUICE_ASSIGN_OR_RETURN(const int64_t count, CountElements(DType::kString, shape));
  if (count != std::ssize(texts)) {
    return InvalidArgument("expected ", count, " elements, found ", texts.size());
  }
  if (count == 0) return Tensor::Allocate(DType::kString, std::move(shape));
  return Tensor(DType::kString, std::move(shape), const_cast<std::string_view*>(texts.data()))
      .Clone();
}

absl::StatusOr<Tensor> DecodeRaw(DType dtype, Shape shape, std::string_view bytes) {
  SLUICE_ASSIGN_OR_RETURN(const int64_t count, CountElements(dtype, shape));
  if (dtype == DType::kString) return DecodeStrings(std::move(shape), count, bytes);
  if (count * SizeOf(dtype) != std::ssize(bytes)) {
    return InvalidArgument("expected ", count * SizeOf(dtype), " bytes for ", WireTypeName(dtype),
                           ShapeToString(shape), ", found ", bytes.size());
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, std::move(shape)));
  if (dtype == DType::kBool) {
    std::ranges::transform(bytes, tensor.data<bool>(), [](char byte) { return byte != 0; });
  } else {
    std::ranges::copy(bytes, reinterpret_cast<char*>(tensor.bytes()));
  }
  return tensor;
}

int64_t RawSize(const Tensor& tensor) {
  if (tensor.dtype() != DType::kString) return tensor.byte_size();
  int64_t size = 0;
  for (const std::string_view text : tensor.values<std::string_view>()) {
    size += sizeof(Length) + text.size();
  }
  return size;
}

void AppendRaw(const Tensor& tensor, std::string& out) {
  if (tensor.dtype() != DType::kString) {
    out.append(reinterpret_cast<const char*>(tensor.bytes()), tensor.byte_size());
    return;
  }
  for (const std::string_view text : tensor.values<std::string_view>()) {
    const auto length = static_cast<Length>(text.size());
    out.append(reinterpret_cast<const char*>(&length), sizeof(length)).append(text);
  }
}

}  // namespace sluice::serving
