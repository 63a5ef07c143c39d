#include "mindrecord/index.h"

#include "absl/strings/substitute.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "sqlite3.h"

namespace sluice::mindrecord {
namespace {

absl::StatusOr<int64_t> QueryInteger(sqlite3* database, const std::string& sql) {
  SLUICE_ASSIGN_OR_RETURN(const Statement query, Prepare(database, sql));
  SLUICE_ASSIGN_OR_RETURN(const bool found, Step(query.get()));
  return found ? sqlite3_column_int64(query.get(), 0) : 0;
}

absl::StatusOr<bool> HasTable(sqlite3* database, std::string_view name) {
  SLUICE_ASSIGN_OR_RETURN(
      const int64_t count,
      QueryInteger(database,
                   absl::StrCat("SELECT count(*) FROM sqlite_master WHERE name = '", name, "'")));
  return count > 0;
}

std::string_view FirstColumn(const Statement& query) {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(query.get(), 0));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(query.get(), 0))};
}

absl::Status CheckName(sqlite3* database, const std::string& name) {
  std::string found = "none";
  SLUICE_ASSIGN_OR_RETURN(const bool has_table, HasTable(database, "SHARD_NAME"));
  if (has_table) {
    SLUICE_ASSIGN_OR_RETURN(const Statement query,
                            Prepare(database, "SELECT NAME FROM SHARD_NAME"));
    SLUICE_ASSIGN_OR_RETURN(const bool has_row, Step(query.get()));
    if (has_row && FirstColumn(query) == name) return absl::OkStatus();
    if (has_row) found = absl::StrCat("\"", Printable(FirstColumn(query).substr(0, 255)), "\"");
  }
  return DataLoss("expected the SHARD_NAME \"", name, "\", found ", found);
}

absl::Status CheckRowCount(sqlite3* database, int64_t rows, bool count) {
  SLUICE_ASSIGN_OR_RETURN(const int64_t found,
                          QueryInteger(database, count ? "SELECT count(*) FROM INDEXES"
                                                       : "SELECT max(ROW_ID) + 1 FROM INDEXES"));
  if (found == rows) return absl::OkStatus();
  return DataLoss("expected ", rows, " rows, as in the data file's header, found ", found);
}

absl::StatusOr<std::vector<uint32_t>> QueryOffsets(sqlite3* database, const RowGroup& group,
                                                   RecordKind kind) {
  const std::string sql = absl::Substitute(
      "SELECT PAGE_ID_$0, PAGE_OFFSET_$0, PAGE_OFFSET_$0_END FROM INDEXES "
      "WHERE ROW_ID >= $1 AND ROW_ID < $2 ORDER BY ROW_ID",
      kind == RecordKind::kRaw ? "RAW" : "BLOB", group.rows.begin, group.rows.end);
  SLUICE_ASSIGN_OR_RETURN(const Statement query, Prepare(database, sql));

  const Extent& extent = group.extent(kind);
  std::vector<uint32_t> offsets = {static_cast<uint32_t>(extent.bytes.begin)};
  for (int64_t row = group.rows.begin; row < group.rows.end; ++row) {
    SLUICE_ASSIGN_OR_RETURN(const bool found, Step(query.get()));
    if (!found) return DataLoss("it has fewer rows than the data file");
    const int64_t page_id = sqlite3_column_int64(query.get(), 0);
    const int64_t begin = sqlite3_column_int64(query.get(), 1);
    const int64_t end = sqlite3_column_int64(query.get(), 2);
    const bool is_last = row + 1 == group.rows.end;
    if (page_id != extent.page_id || begin != offsets.back() || end < begin + kLengthBytes ||
        (is_last ? end != extent.bytes.end : end > extent.bytes.end)) {
      return DataLoss("its ROW_ID ", row, " does not agree with the data file's header");
    }
    offsets.push_back(end);
  }
  return offsets;
}

absl::Status CheckLengths(const GroupChecksums& checksums, const RowGroup& group) {
  // A record without a checksum has at least its length.
  int64_t bytes = group.rows.size() * kLengthBytes;
  for (int64_t i = 0; i < checksums.num_records(); ++i) bytes += checksums.payload_size(i);
  const int64_t room = group.extent(checksums.kind()).bytes.size();
  if (checksums.num_records() == group.rows.size() ? bytes == room : bytes <= room) {
    return absl::OkStatus();
  }
  return DataLoss("expected records of ", room, " bytes in all, found ", bytes,
                  "; they were made for other data");
}

absl::StatusOr<std::optional<GroupChecksums>> QueryChecksums(sqlite3* database,
                                                             const Schema& schema,
                                                             const RowGroup& group,
                                                             RecordKind kind) {
  SLUICE_ASSIGN_OR_RETURN(const bool has_table, HasTable(database, "SLUICE_CHECKSUMS"));
  if (!has_table) return std::nullopt;
  const std::string sql =
      absl::Substitute("SELECT ENTRY FROM SLUICE_CHECKSUMS WHERE FIRST_ROW = $0 AND KIND = $1",
                       group.rows.begin, static_cast<int>(kind));
  SLUICE_ASSIGN_OR_RETURN(const Statement query, Prepare(database, sql));
  SLUICE_ASSIGN_OR_RETURN(const bool found, Step(query.get()));
  if (!found) return std::nullopt;
  SLUICE_ASSIGN_OR_RETURN(
      GroupChecksums checksums,
      GroupChecksums::Decode(FirstColumn(query), schema, kind, group.rows.begin));
  // Rows may have been appended since the header was read.
  checksums.Truncate(group.rows.size());
  SLUICE_RETURN_IF_ERROR(CheckLengths(checksums, group));
  return checksums;
}

}  // namespace

absl::StatusOr<Index> Index::Open(const std::string& shard_path) {
  std::string path = shard_path + ".db";
  // SQLite does not say why it cannot open a file, and would wait on a pipe.
  SLUICE_RETURN_IF_ERROR(InputFile::Open(path).status());
  SLUICE_ASSIGN_OR_RETURN(Database database, Annotate(OpenDatabase(path), path));
  return Index(std::move(path), std::move(database));
}

absl::Status Index::Check(const std::string& name, int64_t rows, bool count) const {
  SLUICE_RETURN_IF_ERROR(Annotate(CheckName(database(), name), path_));
  return Annotate(CheckRowCount(database(), rows, count), path_);
}

absl::StatusOr<std::vector<uint32_t>> Index::ReadOffsets(const RowGroup& group,
                                                         RecordKind kind) const {
  return Annotate(QueryOffsets(database(), group, kind), path_);
}

absl::StatusOr<std::optional<GroupChecksums>> Index::ReadChecksums(const Schema& schema,
                                                                   const RowGroup& group,
                                                                   RecordKind kind) const {
  return Annotate(QueryChecksums(database(), schema, group, kind), path_, ": checksums of the ",
                  kind == RecordKind::kRaw ? "raw" : "blob", " records of row group ", group.id);
}

absl::StatusOr<int64_t> Index::CountChecksumEntries() const {
  SLUICE_ASSIGN_OR_RETURN(const bool has_table,
                          Annotate(HasTable(database(), "SLUICE_CHECKSUMS"), path_));
  if (!has_table) return 0;
  return Annotate(QueryInteger(database(), "SELECT count(*) FROM SLUICE_CHECKSUMS"), path_);
}

}  // namespace sluice::mindrecord
