#include "mindrecord/batch.h"

#include <algorithm>

#include "mindrecord/plain_bytes.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

constexpr int64_t kMinCapacity = 64;

}  // namespace

// realloc moves a large block by remapping it, so growing does not copy large values again.
bool ColumnValues::Grow(int64_t needed) {
  const int64_t capacity = std::max({needed + 1, 2 * capacity_, kMinCapacity});
  char* const old = data_.release();
  char* const grown = static_cast<char*>(std::realloc(old, capacity));
  data_.reset(grown != nullptr ? grown : old);
  if (grown != nullptr) capacity_ = capacity;
  return grown != nullptr;
}

Shape ShapeOf(const Field& field, int64_t bytes) {
  const std::optional<DType> dtype = field.dtype();
  if (!field.shape || !dtype) return {};
  Shape shape = *field.shape;
  std::ranges::replace(shape, Field::kFreeDim,
                       bytes / SizeOf(*dtype) / std::max<int64_t>(std::abs(NumElements(shape)), 1));
  return shape;
}

bool CanHold(const Field& field, int64_t bytes) {
  if (!field.dtype()) return true;
  return ByteSize(*field.dtype(), ShapeOf(field, bytes)).value_or(-1) == bytes;
}

std::string_view BytesOf(const Value& value) {
  return std::visit(
      []<typename T>(const T& held) -> std::string_view {
        if constexpr (std::is_same_v<T, std::string>) {
          return held;
        } else if constexpr (std::is_same_v<T, Tensor>) {
          return {reinterpret_cast<const char*>(held.bytes()),
                  static_cast<size_t>(held.byte_size())};
        } else {
          return {reinterpret_cast<const char*>(&held), sizeof held};
        }
      },
      value);
}

absl::StatusOr<Value> ToValue(const Field& field, std::string_view bytes) {
  const std::optional<DType> dtype = field.dtype();
  if (!dtype) return std::string(bytes);
  if (field.is_array()) {
    SLUICE_ASSIGN_OR_RETURN(Tensor array,
                            Tensor::Allocate(*dtype, ShapeOf(field, std::ssize(bytes))));
    bytes.copy(reinterpret_cast<char*>(array.bytes()), array.byte_size());
    return array;
  }
  if (field.type == FieldType::kInt32) return LoadPlain<int32_t>(bytes);
  if (field.type == FieldType::kInt64) return LoadPlain<int64_t>(bytes);
  if (field.type == FieldType::kFloat32) return LoadPlain<float>(bytes);
  return LoadPlain<double>(bytes);
}

}  // namespace sluice::mindrecord
