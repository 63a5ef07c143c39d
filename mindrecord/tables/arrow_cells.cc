#include "mindrecord/tables/arrow_cells.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "arrow/array.h"
#include "arrow/extension_type.h"
#include "arrow/scalar.h"
#include "mindrecord/tables/arrow_status.h"
#include "mindrecord/tables/text_cell.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "runtime/tensor/convert.h"
#include "runtime/tensor/json.h"

namespace sluice::mindrecord {
namespace {

using Kind = Cell::Kind;
using Type = arrow::Type;

template <typename T>
const T& As(const arrow::Array& array) {
  return static_cast<const T&>(array);
}

std::optional<DType> NumberType(const arrow::Array& array) {
  constexpr std::pair<Type::type, DType> kTypes[] = {
      {Type::INT64, DType::kInt64},        {Type::DOUBLE, DType::kFloat64},
      {Type::INT32, DType::kInt32},        {Type::FLOAT, DType::kFloat32},
      {Type::INT8, DType::kInt8},          {Type::INT16, DType::kInt16},
      {Type::UINT8, DType::kUint8},        {Type::UINT16, DType::kUint16},
      {Type::UINT32, DType::kUint32},      {Type::UINT64, DType::kUint64},
      {Type::HALF_FLOAT, DType::kFloat16}, {Type::DURATION, DType::kInt64}};
  for (const auto& [id, dtype] : kTypes) {
    if (array.type_id() == id) return dtype;
  }
  return std::nullopt;
}

// Borrows the array's memory.
Tensor View(const arrow::Array& array, DType dtype, int64_t begin, Shape shape) {
  const uint8_t* data =
      array.data()->GetValues<uint8_t>(1, (array.offset() + begin) * SizeOf(dtype));
  return {dtype, std::move(shape), const_cast<uint8_t*>(data)};
}

// Where a list has its items.
struct Items {
  const arrow::Array* array = nullptr;
  Range range;
};

template <typename List>
Items ItemsIn(const arrow::Array& array, int64_t index) {
  const auto& list = As<List>(array);
  const int64_t begin = list.value_offset(index);
  return {list.values().get(), {begin, begin + list.value_length(index)}};
}

std::optional<Items> ItemsOf(const arrow::Array& array, int64_t index) {
  const Type::type id = array.type_id();
  if (id == Type::LIST || id == Type::MAP) return ItemsIn<arrow::ListArray>(array, index);
  if (id == Type::LARGE_LIST) return ItemsIn<arrow::LargeListArray>(array, index);
  if (id == Type::FIXED_SIZE_LIST) return ItemsIn<arrow::FixedSizeListArray>(array, index);
  if (id == Type::LIST_VIEW) return ItemsIn<arrow::ListViewArray>(array, index);
  if (id == Type::LARGE_LIST_VIEW) return ItemsIn<arrow::LargeListViewArray>(array, index);
  return std::nullopt;
}

std::optional<std::string_view> BytesOf(const arrow::Array& array, int64_t index) {
  const Type::type id = array.type_id();
  if (arrow::is_binary_like(id)) return As<arrow::BinaryArray>(array).GetView(index);
  if (arrow::is_large_binary_like(id)) return As<arrow::LargeBinaryArray>(array).GetView(index);
  if (arrow::is_binary_view_like(id)) return As<arrow::BinaryViewArray>(array).GetView(index);
  if (id == Type::FIXED_SIZE_BINARY) return As<arrow::FixedSizeBinaryArray>(array).GetView(index);
  return std::nullopt;
}

absl::Status AppendJsonAt(const arrow::Array& array, int64_t index, std::string& out) {
  if (array.IsNull(index)) {
    out += "null";
  } else if (const std::optional<Items> items = ItemsOf(array, index)) {
    out += '[';
    for (int64_t i = items->range.begin; i < items->range.end; ++i) {
      if (i > items->range.begin) out += ',';
      SLUICE_RETURN_IF_ERROR(AppendJsonAt(*items->array, i, out));
    }
    out += ']';
  } else if (array.type_id() == Type::STRUCT) {
    out += '{';
    for (int i = 0; i < array.num_fields(); ++i) {
      if (i > 0) out += ',';
      AppendJsonString(array.type()->field(i)->name(), out);
      out += ':';
      SLUICE_RETURN_IF_ERROR(AppendJsonAt(*As<arrow::StructArray>(array).field(i), index, out));
    }
    out += '}';
  } else {
    SLUICE_ASSIGN_OR_RETURN(const Cell cell, CellAt(array, index));
    if (cell.kind == Kind::kString || cell.kind == Kind::kBytes) {
      AppendJsonString(cell.kind == Kind::kBytes ? absl::Base64Escape(cell.text) : cell.text, out);
    } else if (cell.kind == Kind::kFloat && cell.text.empty()) {
      cell.narrow ? AppendJsonNumber(static_cast<float>(cell.real), out)
                  : AppendJsonNumber(cell.real, out);
    } else {
      out += cell.ToText();
    }
  }
  return absl::OkStatus();
}

// Goes down through lists within lists. False unless those at each depth have one length.
bool FindElements(Items& items, Shape& shape) {
  shape.push_back(items.range.size());
  while (items.range.size() > 0) {
    const std::optional<Items> first = ItemsOf(*items.array, items.range.begin);
    if (!first) break;
    int64_t end = first->range.begin;
    for (int64_t i = items.range.begin; i < items.range.end; ++i) {
      const Range range = ItemsOf(*items.array, i)->range;
      if (items.array->IsNull(i) || range.begin != end || range.size() != first->range.size()) {
        return false;
      }
      end = range.end;
    }
    shape.push_back(first->range.size());
    items = {first->array, {first->range.begin, end}};
  }
  return true;
}

// Absent unless the list is an array of numbers. A null among them is NaN.
absl::StatusOr<std::optional<Cell>> ListAsArray(Items items) {
  Shape shape;
  if (!FindElements(items, shape)) return std::nullopt;
  const auto& [elements, range] = items;
  std::optional<DType> dtype = NumberType(*elements);
  Tensor numbers;
  if (dtype && range.size() > 0) {
    numbers = View(*elements, *dtype, range.begin, shape);
  } else if (range.size() == 0 || elements->type_id() == Type::BOOL) {
    SLUICE_ASSIGN_OR_RETURN(numbers, Tensor::Allocate(dtype.value_or(DType::kBool), shape));
    for (int64_t i = 0; i < range.size(); ++i) {
      numbers.data<bool>()[i] = As<arrow::BooleanArray>(*elements).Value(range.begin + i);
    }
  } else {
    return std::nullopt;
  }
  SLUICE_ASSIGN_OR_RETURN(Cell cell, ArrayCell(numbers));
  if (cell.kind != Kind::kArray) return std::nullopt;
  for (int64_t i = 0; elements->null_count() > 0 && i < range.size(); ++i) {
    if (!elements->IsNull(range.begin + i)) continue;
    Tensor& array = cell.array;
    if (array.dtype() == DType::kFloat32) {
      array.data<float>()[i] = std::numeric_limits<float>::quiet_NaN();
      continue;
    }
    if (array.dtype() == DType::kInt64 &&
        !std::ranges::all_of(array.values<int64_t>(), IsExactAsDouble)) {
      return std::nullopt;
    }
    SLUICE_ASSIGN_OR_RETURN(array, ConvertTensor(array, DType::kFloat64));
    array.data<double>()[i] = std::numeric_limits<double>::quiet_NaN();
  }
  return cell;
}

// Dates, times and decimals.
absl::StatusOr<Cell> FormattedCell(const arrow::Array& array, int64_t index) {
  SLUICE_ASSIGN_OR_RETURN(const auto scalar, FromArrow(array.GetScalar(index)));
  Cell cell = {.kind = Kind::kString};
  std::string text = scalar->ToString();
  if (array.type_id() == Type::TIMESTAMP) std::ranges::replace(text, ' ', 'T');
  if (arrow::is_decimal(array.type_id())) {
    const auto& type = static_cast<const arrow::DecimalType&>(*array.type());
    const bool whole = type.scale() == 0;
    if (whole || type.precision() <= std::numeric_limits<double>::digits10) {
      cell = ParseScalar(text, '.');
    }
  }
  cell.text = std::move(text);
  return cell;
}

}  // namespace

absl::StatusOr<Cell> CellAt(const arrow::Array& array, int64_t index) {
  const Type::type id = array.type_id();
  if (array.IsNull(index)) return Cell{};
  if (const std::optional<DType> dtype = NumberType(array)) {
    return NumberCell(View(array, *dtype, index, {}), 0);
  }
  if (const std::optional<std::string_view> bytes = BytesOf(array, index)) {
    const bool is_text = (arrow::is_string(id) || id == Type::STRING_VIEW) && IsUtf8(*bytes);
    return Cell{.kind = is_text ? Kind::kString : Kind::kBytes, .text = std::string(*bytes)};
  }
  if (id == Type::BOOL) {
    return Cell{.kind = Kind::kBool, .integer = As<arrow::BooleanArray>(array).Value(index)};
  }
  if (id == Type::DICTIONARY) {
    const auto& coded = As<arrow::DictionaryArray>(array);
    return CellAt(*coded.dictionary(), coded.GetValueIndex(index));
  }
  if (id == Type::EXTENSION) return CellAt(*As<arrow::ExtensionArray>(array).storage(), index);
  if (arrow::is_temporal(id) || arrow::is_decimal(id)) return FormattedCell(array, index);

  const std::optional<Items> items = ItemsOf(array, index);
  if (!items && id != Type::STRUCT) {
    return Unimplemented("cannot read the type ", array.type()->ToString(),
                         "; --columns chooses the others");
  }
  if (items) {
    SLUICE_ASSIGN_OR_RETURN(std::optional<Cell> numbers, ListAsArray(*items));
    if (numbers) return *std::move(numbers);
  }
  Cell cell = {.kind = Kind::kJson};
  SLUICE_RETURN_IF_ERROR(AppendJsonAt(array, index, cell.text));
  return cell;
}

}  // namespace sluice::mindrecord
