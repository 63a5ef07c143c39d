#include "mindrecord/writer/old_index.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/strings/strip.h"
#include "runtime/base/status.h"
#include "sqlite3.h"

namespace sluice::mindrecord {
namespace {

constexpr int kPlaceColumns = 7;

// The first column of the first row.
absl::StatusOr<std::string> QueryText(const Index& index, const std::string& sql) {
  SLUICE_ASSIGN_OR_RETURN(const Statement query, Prepare(index.database(), sql));
  SLUICE_ASSIGN_OR_RETURN(const bool found, Step(query.get()));
  const unsigned char* text = found ? sqlite3_column_text(query.get(), 0) : nullptr;
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

IndexValue ColumnValue(sqlite3_stmt* query, int column, FieldType type) {
  const int stored = sqlite3_column_type(query, column);
  if (stored == SQLITE_NULL) return std::numeric_limits<double>::quiet_NaN();  // As it was given.
  if (stored == SQLITE_INTEGER && (type == FieldType::kInt32 || type == FieldType::kInt64)) {
    return int64_t{sqlite3_column_int64(query, column)};
  }
  if (stored == SQLITE_INTEGER || stored == SQLITE_FLOAT)
    return sqlite3_column_double(query, column);
  const auto* text = static_cast<const char*>(sqlite3_column_blob(query, column));
  return std::string(text, text + sqlite3_column_bytes(query, column));
}

// MindSpore puts numbers into its index by way of text, and ends a string at a zero byte. Its first
// releases left strings in quotes.
bool Agrees(const IndexValue& found, const IndexValue& expected, const Header& header) {
  if (found == expected) return true;
  if (found.index() != expected.index() || std::holds_alternative<int64_t>(found)) return false;
  if (const auto* number = std::get_if<double>(&expected)) {
    const double other = std::get<double>(found);
    return std::isnan(*number) ? std::isnan(other) : std::nextafter(*number, other) == other;
  }
  const auto& text = std::get<std::string>(found);
  const std::string_view whole = std::get<std::string>(expected);
  return text == whole.substr(0, whole.find('\0')) ||
         (header.version == "2.0" && text.starts_with('"'));
}

}  // namespace

absl::StatusOr<OldIndex> OldIndex::Open(const std::string& shard_path, const Header& header) {
  absl::StatusOr<Index> opened = Index::Open(shard_path);
  if (absl::IsNotFound(opened.status())) return OldIndex("it was missing");
  if (absl::IsDataLoss(opened.status())) return OldIndex("it could not be opened");
  SLUICE_ASSIGN_OR_RETURN(Index index, std::move(opened));

  OldIndex old("");
  old.header_ = &header;
  const absl::StatusOr<std::string> verdict = QueryText(index, "PRAGMA integrity_check(1)");
  if (!verdict.ok()) old.Distrust(verdict.status());
  if (verdict.ok() && *verdict != "ok") old.Distrust(DataLoss("SQLite's integrity check failed"));
  // With this, SQLite reads what is left of a truncated file.
  QueryText(index, "PRAGMA writable_schema = ON").IgnoreError();

  std::string sql =
      "SELECT ROW_GROUP_ID, PAGE_ID_RAW, PAGE_ID_BLOB, PAGE_OFFSET_RAW, PAGE_OFFSET_RAW_END, "
      "PAGE_OFFSET_BLOB, PAGE_OFFSET_BLOB_END";
  for (const std::string& field : header.index_fields) absl::StrAppend(&sql, ", ", field, "_0");
  absl::StatusOr<Statement> find =
      Prepare(index.database(), sql + " FROM INDEXES WHERE ROW_ID = ?");
  old.Distrust(find.status());
  if (find.ok()) old.find_ = *std::move(find);
  old.index_ = std::move(index);
  return old;
}

void OldIndex::Distrust(const absl::Status& reason) {
  if (reason.ok() || !problem_.empty()) return;
  const std::string place = index_ ? index_->path() + ": " : "";
  problem_ = absl::StrCat("it was wrong (", absl::StripPrefix(reason.message(), place), ")");
}

bool OldIndex::Names(const std::string& name) const {
  return index_ && QueryText(*index_, "SELECT NAME FROM SHARD_NAME").value_or("") == name;
}

std::vector<RowGroup> OldIndex::Groups() const {
  if (!index_) return {};
  const absl::StatusOr<Statement> query =
      Prepare(index_->database(),
              "SELECT count(*), min(ROW_ID), min(PAGE_ID_RAW), min(PAGE_OFFSET_RAW), "
              "max(PAGE_OFFSET_RAW_END), min(PAGE_ID_BLOB), min(PAGE_OFFSET_BLOB), "
              "max(PAGE_OFFSET_BLOB_END) FROM INDEXES GROUP BY ROW_GROUP_ID ORDER BY 2");
  std::vector<RowGroup> groups;
  while (query.ok()) {
    const absl::StatusOr<bool> found = Step(query->get());
    if (!found.ok()) break;
    if (!*found) return groups;
    const auto number = [&](int column) { return sqlite3_column_int64(query->get(), column); };
    const int64_t first_row = groups.empty() ? 0 : groups.back().rows.end;
    RowGroup group{.id = std::ssize(groups), .rows = {first_row, first_row + number(0)}};
    for (const auto& [extent, column] : {std::pair(&group.raw, 2), std::pair(&group.blob, 5)}) {
      const Range bytes = {number(column + 1), number(column + 2)};
      // A header cannot list as many pages as it has bytes.
      if (number(1) != first_row || number(column) < 0 || number(column) > header_->header_size ||
          bytes.begin < 0 || bytes.begin > bytes.end || bytes.end > header_->page_size ||
          bytes.size() < group.rows.size() * kLengthBytes) {
        return {};
      }
      *extent = {number(column), header_->header_size + number(column) * header_->page_size, bytes};
    }
    groups.push_back(group);
  }
  return {};
}

absl::StatusOr<std::optional<GroupChecksums>> OldIndex::Checksums(const RowGroup& group,
                                                                  RecordKind kind) {
  if (!index_) return std::nullopt;
  auto checksums = index_->ReadChecksums(header_->schema, group, kind);
  if (!absl::IsDataLoss(checksums.status())) return checksums;
  Distrust(checksums.status());
  return std::nullopt;
}

std::optional<IndexRow> OldIndex::Find(int64_t row) {
  if (!find_) return std::nullopt;
  sqlite3_stmt* query = find_->get();
  sqlite3_reset(query);
  sqlite3_bind_int64(query, 1, row);
  if (!Step(query).value_or(false)) return std::nullopt;
  const auto number = [&](int column) -> int64_t { return sqlite3_column_int64(query, column); };
  IndexRow found{number(0), number(1), number(2), {number(3), number(4)}, {number(5), number(6)}};
  int column = kPlaceColumns;
  for (const std::string& name : header_->index_fields) {
    const Field& field = *std::ranges::lower_bound(header_->schema.fields, name, {}, &Field::name);
    found.values.push_back(ColumnValue(query, column++, field.type));
  }
  return found;
}

void OldIndex::ExpectRow(int64_t row, const IndexRow& expected) {
  if (!problem_.empty()) return;
  const auto place = [](const IndexRow& of) {
    return std::tuple(of.group_id, of.raw_page, of.blob_page, of.raw.begin, of.raw.end,
                      of.blob.begin, of.blob.end);
  };
  const auto agrees = [&](const IndexValue& a, const IndexValue& b) {
    return Agrees(a, b, *header_);
  };
  const std::optional<IndexRow> found = Find(row);
  if (!found || place(*found) != place(expected) ||
      !std::ranges::equal(found->values, expected.values, agrees)) {
    Distrust(DataLoss("its ROW_ID ", row, " does not agree with the data file"));
  }
}

void OldIndex::ExpectRows(int64_t rows) {
  if (!index_) return;
  const absl::StatusOr<std::string> count = QueryText(*index_, "SELECT count(*) FROM INDEXES");
  if (count.ok() && *count == absl::StrCat(rows)) return;
  Distrust(count.ok() ? DataLoss("expected ", rows, " rows, found ", *count) : count.status());
}

}  // namespace sluice::mindrecord
