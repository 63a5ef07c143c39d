#include "mindrecord/tables/cell_value.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"
#include "mindrecord/tables/text_cell.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::mindrecord {
namespace {

using Kind = Cell::Kind;

template <typename T>
std::optional<T> FromInteger(int64_t integer) {
  bool fits = false;
  if constexpr (std::is_integral_v<T>) {
    fits = std::in_range<T>(integer);
  } else {
    fits = sizeof(T) == 4 ? IsExactAsFloat(integer) : IsExactAsDouble(integer);
  }
  return fits ? std::optional(static_cast<T>(integer)) : std::nullopt;
}

template <typename T>
std::optional<T> FromFloat(double real) {
  if constexpr (std::is_integral_v<T>) {
    // From 2^53 on, digits may have been lost already.
    if (!(std::abs(real) < 0x1p53) || real != std::trunc(real)) return std::nullopt;
    return FromInteger<T>(static_cast<int64_t>(real));
  } else {
    const auto rounded = static_cast<T>(real);
    return std::isinf(rounded) == std::isinf(real) ? std::optional(rounded) : std::nullopt;
  }
}

template <typename T>
std::optional<T> ToNumber(const Cell& cell) {
  if (cell.kind == Kind::kInteger || cell.kind == Kind::kBool) return FromInteger<T>(cell.integer);
  if (cell.kind == Kind::kFloat) return FromFloat<T>(cell.real);
  if (cell.kind == Kind::kMissing) return FromFloat<T>(std::numeric_limits<double>::quiet_NaN());
  if (cell.kind == Kind::kArray && cell.array.size() == 1) {
    return ToNumber<T>(NumberCell(cell.array, 0));
  }
  return std::nullopt;
}

// The field's shape for an array that has that shape, or is flat or empty.
std::optional<Shape> FitShape(Shape shape, const Tensor& array) {
  const auto free = std::ranges::find(shape, Field::kFreeDim);
  if (free != shape.end()) {
    *free = 1;
    *free = array.size() / NumElements(shape);
  }
  const bool fits = shape == array.shape() || ((array.rank() == 1 || array.size() == 0) &&
                                               NumElements(shape) == array.size());
  return fits ? std::optional(shape) : std::nullopt;
}

template <typename T>
absl::StatusOr<Value> ToArray(const Cell& cell, const Field& field) {
  Tensor array = cell.array;
  if (cell.kind == Kind::kMissing) {
    SLUICE_ASSIGN_OR_RETURN(array, Tensor::Allocate(DTypeOf<T>(), {0}));
  } else if (const std::optional<T> number =
                 cell.kind == Kind::kArray ? std::nullopt : ToNumber<T>(cell)) {
    array = Tensor::From<T>({1}, {*number});
  }
  const bool is_array = cell.kind == Kind::kArray || array.rank() > 0;
  std::optional<Shape> shape = is_array ? FitShape(*field.shape, array) : std::nullopt;
  // A field of one free dimension takes any array, flat.
  if (cell.kind == Kind::kArray && field.shape == Shape{Field::kFreeDim}) shape = {array.size()};
  if (!shape) return InvalidArgument("expected ", field.TypeString(), ", found ", cell.Describe());
  if (array.dtype() == DTypeOf<T>()) return array.Reshaped(*shape);

  SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(DTypeOf<T>(), *shape));
  const bool is_float = IsFloat(array.dtype());
  for (int64_t i = 0, size = array.size(); i < size; ++i) {
    const std::optional<T> number =
        is_float ? FromFloat<T>(array.At<double>(i)) : FromInteger<T>(array.At<int64_t>(i));
    if (!number) {
      return InvalidArgument("element ", i, ": expected a value that ", FieldTypeName(field.type),
                             " holds, found ", NumberCell(array, i).Describe());
    }
    result.data<T>()[i] = *number;
  }
  return result;
}

template <typename T>
absl::StatusOr<Value> ToNumbers(Cell cell, const Field& field) {
  // As JSON writers quote long integers. Commas could be read in two ways.
  if (cell.kind == Kind::kString && cell.text.find(',') == cell.text.npos && !cell.parsed) {
    Cell parsed = ParseScalar(cell.text, '.');
    parsed.text = std::move(cell.text);
    cell = std::move(parsed);
  }
  if (field.shape) return ToArray<T>(cell, field);
  if (const std::optional<T> number = ToNumber<T>(cell)) return *number;
  return InvalidArgument("expected ", IsNumber(cell) ? "a value that " : "", field.TypeString(),
                         IsNumber(cell) ? " holds" : "", ", found ", cell.Describe());
}

absl::StatusOr<Value> ToString(Cell cell) {
  if (cell.kind == Kind::kBytes && !IsUtf8(cell.text)) {
    return InvalidArgument("expected UTF-8 text, found ", Quote(cell.text));
  }
  return cell.text.empty() ? cell.ToText() : std::move(cell.text);
}

absl::StatusOr<Value> ToBytes(Cell cell, bool from_text) {
  if (from_text) {
    std::string bytes;
    // In CSV, an apostrophe keeps a "+" from beginning a formula.
    const std::string text = cell.ToText();
    if (absl::Base64Unescape(absl::StripPrefix(text, "'"), &bytes)) return bytes;
    return InvalidArgument("expected bytes in base64, found ", cell.Describe());
  }
  if (cell.kind == Kind::kBytes || cell.kind == Kind::kString || cell.kind == Kind::kMissing) {
    return std::move(cell.text);
  }
  return InvalidArgument("expected bytes, found ", cell.Describe());
}

}  // namespace

absl::StatusOr<Value> ToValue(Cell cell, const Field& field, bool from_text) {
  switch (field.type) {
    case FieldType::kInt32:
      return ToNumbers<int32_t>(std::move(cell), field);
    case FieldType::kInt64:
      return ToNumbers<int64_t>(std::move(cell), field);
    case FieldType::kFloat32:
      return ToNumbers<float>(std::move(cell), field);
    case FieldType::kFloat64:
      return ToNumbers<double>(std::move(cell), field);
    case FieldType::kString:
      return ToString(std::move(cell));
    case FieldType::kBytes:
      break;
  }
  return ToBytes(std::move(cell), from_text);
}

}  // namespace sluice::mindrecord
