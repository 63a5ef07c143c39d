#include "mindrecord/indexed_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>

#include "absl/functional/overload.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "runtime/tensor/json.h"
#include "sqlite3.h"

namespace sluice::mindrecord {
namespace {

// The query's first columns. The index fields follow.
constexpr std::array<std::string_view, 8> kPlaceColumns = {
    "ROW_ID",           "ROW_GROUP_ID",        "PAGE_ID_RAW",
    "PAGE_OFFSET_RAW",  "PAGE_OFFSET_RAW_END", "PAGE_ID_BLOB",
    "PAGE_OFFSET_BLOB", "PAGE_OFFSET_BLOB_END"};

constexpr size_t kMaxShownBytes = 60;

std::string_view TextAt(sqlite3_stmt* query, int column) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(query, column));
  return {text, static_cast<size_t>(sqlite3_column_bytes(query, column))};
}

std::string Show(sqlite3_stmt* query, int column) {
  const int type = sqlite3_column_type(query, column);
  if (type == SQLITE_NULL) return "NULL";
  const std::string text = Printable(TextAt(query, column).substr(0, kMaxShownBytes));
  return type == SQLITE_TEXT ? absl::StrCat("\"", text, "\"") : text;
}

bool HoldsInteger(sqlite3_stmt* query, int column, int64_t expected) {
  return sqlite3_column_type(query, column) == SQLITE_INTEGER &&
         sqlite3_column_int64(query, column) == expected;
}

// MindSpore indexes the number that it was given, by way of text. That may be off in the last place
// of a double, and is not rounded for a float.
template <typename T>
bool HoldsFloat(sqlite3_stmt* query, int column, T expected) {
  const int type = sqlite3_column_type(query, column);
  if (type == SQLITE_NULL) return !std::isfinite(expected);
  if (type != SQLITE_FLOAT && type != SQLITE_INTEGER) return false;
  const auto found = static_cast<T>(sqlite3_column_double(query, column));
  return found == expected || std::nextafter(expected, found) == found;
}

bool HoldsText(sqlite3_stmt* query, int column, std::string_view expected, bool may_be_quoted) {
  if (sqlite3_column_type(query, column) != SQLITE_TEXT) return false;
  const std::string_view found = TextAt(query, column);
  // MindSpore ends the text at a NUL.
  if (found == expected || found == expected.substr(0, expected.find('\0'))) return true;
  std::string quoted;
  AppendJsonString(expected, quoted);
  return may_be_quoted && found == quoted;
}

}  // namespace

absl::StatusOr<IndexedRows> IndexedRows::Open(const Index& index, const Header& header) {
  std::string sql = "SELECT " + absl::StrJoin(kPlaceColumns, ", ");
  std::vector<int> columns;
  for (const std::string& name : header.index_fields) {
    const absl::StatusOr<int> column = header.schema.Find(name);
    if (!column.ok() || header.schema.fields[*column].is_blob()) {
      return DataLoss(index.path(), ": expected the header's index fields to be scalar columns, ",
                      "found \"", Printable(name), "\"");
    }
    columns.push_back(*column);
    absl::StrAppend(&sql, ", \"", absl::StrReplaceAll(name, {{"\"", "\"\""}}), "_0\"");
  }
  sql += " FROM INDEXES ORDER BY ROW_ID";
  SLUICE_ASSIGN_OR_RETURN(Statement query, Annotate(Prepare(index.database(), sql), index.path()));
  return IndexedRows(index.path(), header, std::move(columns), std::move(query));
}

absl::Status IndexedRows::CheckPlaces(int64_t row, const RowGroup& group, const Places& raw,
                                      const Places& blob) {
  for (; next_row_ <= row; ++next_row_) {
    SLUICE_ASSIGN_OR_RETURN(const bool found, Annotate(Step(query_.get()), path_));
    if (!found) return DataLoss(path_, ": expected the ROW_ID ", next_row_, ", found no more");
  }
  const int64_t i = row - group.rows.begin;
  const std::array<int64_t, kPlaceColumns.size()> expected = {row,
                                                              group.id,
                                                              group.raw.page_id,
                                                              raw.records[i].offset,
                                                              raw.records[i + 1].offset,
                                                              group.blob.page_id,
                                                              blob.records[i].offset,
                                                              blob.records[i + 1].offset};
  for (int column = 0; column < std::ssize(expected); ++column) {
    if (HoldsInteger(query_.get(), column, expected[column])) continue;
    return DataLoss(path_, ": ROW_ID ", row, ": expected the ", kPlaceColumns[column], " ",
                    expected[column], ", as in the data file, found ", Show(query_.get(), column));
  }
  return absl::OkStatus();
}

absl::Status IndexedRows::CheckValues(const Batch& batch, int64_t i) const {
  sqlite3_stmt* const query = query_.get();
  for (int at = kPlaceColumns.size(); const int column : columns_) {
    const Field& field = header_->schema.fields[column];
    SLUICE_ASSIGN_OR_RETURN(const Value value, ToValue(field, batch.columns[column][i]));
    const auto holds = absl::Overload{
        [&](std::integral auto number) { return HoldsInteger(query, at, number); },
        [&](std::floating_point auto number) { return HoldsFloat(query, at, number); },
        [&](const std::string& text) {
          return HoldsText(query, at, text, /*may_be_quoted=*/header_->version == "2.0");
        },
        [](const Tensor&) { return false; },
    };
    if (!std::visit(holds, value)) {
      std::string json;
      AppendJson(field, value, json);
      return DataLoss("column \"", field.name, "\": expected ",
                      Printable(json.substr(0, kMaxShownBytes)), ", as in the data file, found ",
                      Show(query, at));
    }
    ++at;
  }
  return absl::OkStatus();
}

}  // namespace sluice::mindrecord
