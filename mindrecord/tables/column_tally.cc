#include "mindrecord/tables/column_tally.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "mindrecord/tables/text_cell.h"

namespace sluice::mindrecord {
namespace {

using Kind = Cell::Kind;

FieldType NumberType(bool is_float, bool wide) {
  if (is_float) return wide ? FieldType::kFloat64 : FieldType::kFloat32;
  return wide ? FieldType::kInt64 : FieldType::kInt32;
}

// What missing values become, unless they make bad rows.
std::string MissingNote(const Field& field, int64_t missing) {
  const bool is_free = field.shape && std::ranges::count(*field.shape, Field::kFreeDim) > 0;
  const bool is_float = !field.shape && field.dtype() && IsFloat(*field.dtype());
  if (missing == 0 || !(is_free || is_float || !field.dtype())) return "";
  return absl::StrCat("has ", Count(missing, "missing value"), ", read as ",
                      is_float ? "NaN" : "empty");
}

}  // namespace

void ColumnTally::Group::Add(const Cell& cell, int64_t at) {
  if (count++ > 0) return;
  place = at;
  description = cell.Describe();
}

void ColumnTally::Add(const Cell& cell, int64_t place) {
  if (cell.kind == Kind::kMissing) {
    if (cell.text.empty()) return;
  } else {
    ++values_;
  }
  kinds_[static_cast<size_t>(cell.padded ? Kind::kDigits : cell.kind)].Add(cell, place);
  if (cell.kind == Kind::kArray) AddArray(cell, place);
  if (cell.kind == Kind::kString) {
    all_dressed_ = all_dressed_ && IsDressedNumber(cell.text);
    declared_text_ = !cell.parsed;
  }
  if (cell.kind == Kind::kInteger || cell.kind == Kind::kFloat) {
    (cell.kind == Kind::kFloat ? has_float_ : has_integer_) = true;
    wide_ |= !cell.narrow;
    if (!IsExactAsDouble(cell.integer)) inexact_.Add(cell, place);
  }
}

void ColumnTally::AddArray(const Cell& cell, int64_t place) {
  const Tensor& array = cell.array;
  if (array.size() == 0) {
    has_empty_array_ = true;
    empty_array_type_ = NumberType(IsFloat(array.dtype()), SizeOf(array.dtype()) == 8);
    return;
  }
  (IsFloat(array.dtype()) ? has_float_ : has_integer_) = true;
  wide_ |= SizeOf(array.dtype()) == 8;
  if (array.dtype() == DType::kInt64) {
    const auto numbers = array.values<int64_t>();
    if (const auto large = std::ranges::find_if_not(numbers, IsExactAsDouble);
        large != numbers.end()) {
      inexact_.Add({.kind = Kind::kInteger, .integer = *large}, place);
    }
  }
  if (!shape_) shape_ = array.shape();
  const bool same_rank = std::ssize(*shape_) == array.rank();
  for (int64_t axis = 0; same_rank && axis < array.rank(); ++axis) {
    if ((*shape_)[axis] != array.dim(axis)) (*shape_)[axis] = Field::kFreeDim;
  }
  if (!same_rank || std::ranges::count(*shape_, Field::kFreeDim) > 1) misshapen_.Add(cell, place);
}

std::optional<Shape> ColumnTally::ArrayShape() const {
  if (Of(Kind::kArray).count == 0) return std::nullopt;
  if (misshapen_.count > 0 || !shape_) return Shape{Field::kFreeDim};
  Shape shape = *shape_;
  if (has_empty_array_ && std::ranges::count(shape, Field::kFreeDim) == 0) {
    shape.front() = Field::kFreeDim;
  }
  if (unwrap_ && shape == Shape{1}) return std::nullopt;
  return shape;
}

std::string ColumnTally::Example(const Group& group) const {
  return absl::StrCat(unit_, " ", group.place, " has ", group.description);
}

ColumnTally::Verdict ColumnTally::Decide(const ColumnChoice& choice, int64_t rows) const {
  const int64_t missing = rows - values_;
  Verdict verdict;
  if (choice.type) {
    verdict.field = choice.field.value_or(Field{choice.name, *choice.type});
    if (!choice.field && verdict.field.dtype()) verdict.field.shape = ArrayShape();
  } else {
    verdict = Infer(choice.name, missing);
  }
  if (verdict.note.empty()) {
    // In a column of text, "NA" is a word like any other.
    const int64_t marked = verdict.field.dtype() ? 0 : Of(Kind::kMissing).count;
    verdict.note = MissingNote(verdict.field, missing - marked);
  }
  return verdict;
}

ColumnTally::Verdict ColumnTally::Infer(const std::string& name, int64_t missing) const {
  const int64_t numbers = Of(Kind::kInteger).count + Of(Kind::kFloat).count;
  const Field text = {name, FieldType::kString};
  if (Of(Kind::kBytes).count > 0 && Of(Kind::kJson).count == 0) return {{name, FieldType::kBytes}};
  if (values_ == 0) return {text};
  if (values_ != numbers && values_ != Of(Kind::kBool).count && values_ != Of(Kind::kArray).count) {
    return {text, WhyText(name)};
  }
  if (misshapen_.count > 0) {
    return {text, absl::StrCat("is JSON text, as only one length may differ between rows and ",
                               Example(misshapen_), "; --types=", name, ":float32 makes it flat")};
  }

  Field field = {name, NumberType(has_float_, wide_), ArrayShape()};
  if (field.shape && !shape_) field.type = empty_array_type_;
  // Only a float has a value that can stand for none.
  const bool widened = missing > 0 && !field.shape && !has_float_;
  if (widened || (has_float_ && has_integer_)) {
    if (inexact_.count > 0) {
      return {text, absl::StrCat("is text, as it has ", widened ? "missing values" : "fractions",
                                 " and ", Example(inexact_), ", which a float would round")};
    }
    field.type = FieldType::kFloat64;
  }
  return {field, widened ? absl::StrCat("is float64, as it ", MissingNote(field, missing)) : ""};
}

std::string ColumnTally::WhyText(const std::string& name) const {
  const Group& strings = Of(Kind::kString);
  if (Of(Kind::kJson).count > 0) {
    return absl::StrCat("is JSON text, as ", Example(Of(Kind::kJson)),
                        ", which is not an array of numbers");
  }
  if (strings.count == 0 && Of(Kind::kDigits).count > 0) {
    return absl::StrCat("is text, as ", Example(Of(Kind::kDigits)),
                        ", which a number would not keep as it is");
  }
  if (strings.count > 0 && all_dressed_) {
    return absl::StrCat("is text, as ", Example(strings), ", which is ",
                        declared_text_ ? "a string" : "not a plain number");
  }
  if (2 * strings.count > values_) return "";
  // The rarest kind is the likeliest mistake.
  const Group* odd = &strings;
  for (const Kind kind : {Kind::kBool, Kind::kArray, Kind::kInteger, Kind::kFloat}) {
    const Group& group = Of(kind);
    if (strings.count == 0 && group.count > 0 && (odd->count == 0 || group.count < odd->count)) {
      odd = &group;
    }
  }
  return absl::StrCat("is text, as ", Example(*odd), "; with --types=", name,
                      has_integer_ && !has_float_ ? ":int64" : ":float64",
                      " such rows are bad rows");
}

}  // namespace sluice::mindrecord
