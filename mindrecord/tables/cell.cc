#include "mindrecord/tables/cell.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "runtime/tensor/convert.h"
#include "runtime/tensor/json.h"

namespace sluice::mindrecord {
namespace {

DType StoredType(DType dtype) {
  if (IsFloat(dtype)) return dtype == DType::kFloat64 ? dtype : DType::kFloat32;
  return dtype == DType::kUint32 || SizeOf(dtype) == 8 ? DType::kInt64 : DType::kInt32;
}

bool IsPastInt64(uint64_t number) { return number > std::numeric_limits<int64_t>::max(); }

template <typename T>
bool IsExactAs(int64_t integer) {
  const auto real = static_cast<T>(integer);
  return real < 0x1p63 && static_cast<int64_t>(real) == integer;
}

}  // namespace

std::string Cell::ToText() const {
  std::string out = text;
  if (!out.empty()) return out;
  if (kind == Kind::kBool) out = integer != 0 ? "true" : "false";
  if (kind == Kind::kInteger) out = absl::StrCat(integer);
  if (kind == Kind::kArray) AppendJsonTensor(array, out);
  if (kind == Kind::kFloat) {
    narrow ? AppendJsonNumber(static_cast<float>(real), out) : AppendJsonNumber(real, out);
    std::erase(out, '"');  // Of NaN and the infinities.
  }
  return out;
}

std::string Cell::Describe() const {
  if (kind == Kind::kMissing && text.empty()) return "no value";
  if (kind == Kind::kArray) return absl::StrCat("an array of shape ", ShapeToString(array.shape()));
  if (kind == Kind::kBytes) return Count(std::ssize(text), "byte");
  return Quote(ToText());
}

Cell NumberCell(const Tensor& numbers, int64_t index) {
  const DType dtype = numbers.dtype();
  const bool narrow = SizeOf(StoredType(dtype)) == 4;
  if (IsFloat(dtype)) {
    return {.kind = Cell::Kind::kFloat, .narrow = narrow, .real = numbers.At<double>(index)};
  }
  if (dtype == DType::kUint64 && IsPastInt64(numbers.At<uint64_t>(index))) {
    return {.kind = Cell::Kind::kDigits, .text = absl::StrCat(numbers.At<uint64_t>(index))};
  }
  return {.kind = dtype == DType::kBool ? Cell::Kind::kBool : Cell::Kind::kInteger,
          .narrow = narrow,
          .integer = numbers.At<int64_t>(index)};
}

absl::StatusOr<Cell> ArrayCell(const Tensor& numbers) {
  Cell cell = {.kind = Cell::Kind::kArray};
  if (numbers.dtype() == DType::kUint64 &&
      std::ranges::any_of(numbers.values<uint64_t>(), IsPastInt64)) {
    cell.kind = Cell::Kind::kJson;
    AppendJsonTensor(numbers, cell.text);
    return cell;
  }
  const DType dtype = StoredType(numbers.dtype());
  SLUICE_ASSIGN_OR_RETURN(
      cell.array, dtype == numbers.dtype() ? numbers.Clone() : ConvertTensor(numbers, dtype));
  return cell;
}

bool IsExactAsDouble(int64_t integer) { return IsExactAs<double>(integer); }
bool IsExactAsFloat(int64_t integer) { return IsExactAs<float>(integer); }

std::string Quote(std::string_view text) {
  size_t size = std::min<size_t>(text.size(), 48);
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  return absl::StrCat("\"", Printable(text.substr(0, size)), size < text.size() ? "..." : "", "\"");
}

std::string Count(int64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace sluice::mindrecord
