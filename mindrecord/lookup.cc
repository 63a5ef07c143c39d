#include "mindrecord/lookup.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_join.h"
#include "mindrecord/plain_bytes.h"
#include "mindrecord/scan.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::mindrecord {
namespace {

template <typename T>
std::string_view CanonicalFloat(std::string_view bytes) {
  static constexpr T kZero = 0;
  static constexpr T kNan = std::numeric_limits<T>::quiet_NaN();
  const auto number = LoadPlain<T>(bytes);
  if (std::isnan(number)) return PlainBytes(&kNan);
  return number == 0 ? PlainBytes(&kZero) : bytes;
}

// Bytes that are the same exactly for values of one class.
std::string_view Key(FieldType type, std::string_view bytes) {
  if (type == FieldType::kFloat32) return CanonicalFloat<float>(bytes);
  return type == FieldType::kFloat64 ? CanonicalFloat<double>(bytes) : bytes;
}

absl::Status ForEachKey(const Reader& reader, int column,
                        absl::FunctionRef<void(int64_t row, std::string_view key)> visit) {
  const Field& field = reader.schema().fields[column];
  if (field.is_blob()) {
    return InvalidArgument("column \"", field.name, "\": expected a number or a string to find ",
                           "rows by, found ", field.TypeString());
  }
  for (Scanner scanner(reader, {0, reader.num_rows()}, {column}); !scanner.done();) {
    SLUICE_RETURN_IF_ERROR(scanner.Next());
    const ColumnValues& values = scanner.batch().columns[0];
    for (int64_t i = 0; i < values.size(); ++i) {
      visit(scanner.first_row() + i, Key(field.type, values[i]));
    }
  }
  return absl::OkStatus();
}

// Empty, and so unlike any number's, if no T equals `number`.
template <typename T, typename S>
std::string BytesAs(S number) {
  if constexpr (std::is_integral_v<T>) {
    const auto exact = static_cast<long double>(number);
    if (exact != std::trunc(exact) || exact < std::numeric_limits<T>::min() ||
        exact > std::numeric_limits<T>::max()) {
      return "";
    }
  }
  const auto converted = static_cast<T>(number);
  return std::string(PlainBytes(&converted));
}

// `value` as the field would hold it.
absl::StatusOr<std::string> BytesIn(const Field& field, const Value& value) {
  return std::visit(
      [&]<typename S>(const S& given) -> absl::StatusOr<std::string> {
        if constexpr (std::is_arithmetic_v<S>) {
          if (field.type == FieldType::kInt32) return BytesAs<int32_t>(given);
          if (field.type == FieldType::kInt64) return BytesAs<int64_t>(given);
          if (field.type == FieldType::kFloat32) return BytesAs<float>(given);
          if (field.type == FieldType::kFloat64) return BytesAs<double>(given);
        } else if constexpr (std::is_same_v<S, std::string>) {
          if (!field.dtype()) return given;
        }
        const char* found = std::is_same_v<S, Tensor> ? "an array" : "a string";
        return InvalidArgument("column \"", field.name, "\": expected a value of ",
                               field.TypeString(), " to look for, found ",
                               std::is_arithmetic_v<S> ? "a number" : found);
      },
      value);
}

// The two are scalars of one type.
bool Precedes(const Value& a, const Value& b) {
  return std::visit(
      [&]<typename T>(const T& first) {
        if constexpr (std::is_same_v<T, Tensor>) {
          return false;
        } else if constexpr (std::is_floating_point_v<T>) {
          return !std::isnan(first) && !(first >= std::get<T>(b));
        } else {
          return first < std::get<T>(b);
        }
      },
      a);
}

}  // namespace

absl::StatusOr<int> FindIndexField(const Reader& reader, std::string_view name) {
  const std::vector<std::string>& names = reader.header().index_fields;
  if (std::ranges::find(names, name) != names.end()) return reader.schema().Find(name);
  return absl::NotFoundError(
      absl::StrCat(reader.shards().front().path, ": expected one of its index fields (",
                   names.empty() ? "it has none" : Printable(absl::StrJoin(names, ", ")),
                   "), found \"", Printable(name), "\""));
}

absl::StatusOr<std::vector<int64_t>> FindRows(const Reader& reader, int column,
                                              const Value& value) {
  const Field& field = reader.schema().fields[column];
  SLUICE_ASSIGN_OR_RETURN(const std::string bytes, BytesIn(field, value));
  const std::string_view wanted = Key(field.type, bytes);
  std::vector<int64_t> rows;
  SLUICE_RETURN_IF_ERROR(ForEachKey(reader, column, [&](int64_t row, std::string_view key) {
    if (key == wanted) rows.push_back(row);
  }));
  return rows;
}

absl::StatusOr<std::vector<RowClass>> GroupRows(const Reader& reader, int column) {
  absl::flat_hash_map<std::string, std::vector<int64_t>> by_key;
  SLUICE_RETURN_IF_ERROR(ForEachKey(
      reader, column, [&](int64_t row, std::string_view key) { by_key[key].push_back(row); }));
  std::vector<RowClass> classes;
  classes.reserve(by_key.size());
  for (auto& [key, rows] : by_key) {
    SLUICE_ASSIGN_OR_RETURN(Value value, ToValue(reader.schema().fields[column], key));
    rows.shrink_to_fit();
    classes.push_back({std::move(value), std::move(rows)});
  }
  std::ranges::sort(classes, Precedes, &RowClass::value);
  return classes;
}

}  // namespace sluice::mindrecord
