#include "mindrecord/writer/index_writer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "mindrecord/writer/staged_database.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::mindrecord {
namespace {

constexpr int64_t kCopyBytes = 1 << 20;

std::string_view SqlType(FieldType type) {
  if (type == FieldType::kString) return "TEXT";
  return type == FieldType::kInt32 || type == FieldType::kInt64 ? "INTEGER" : "REAL";
}

// The index fields must have passed CheckIndexFields, which leaves nothing in a name to quote.
std::string CreateTablesSql(const Header& header, const std::string& name) {
  std::string columns;
  std::string key;
  for (size_t i = 0; i < header.index_fields.size(); ++i) {
    const Field& field =
        *std::ranges::find(header.schema.fields, header.index_fields[i], &Field::name);
    absl::StrAppend(&columns, "INC_", i, " INT, ", field.name, "_0 ", SqlType(field.type), ", ");
    absl::StrAppend(&key, ", INC_", i);
  }
  return absl::Substitute(
      "CREATE TABLE INDEXES(ROW_ID INT NOT NULL, PAGE_ID_RAW INT NOT NULL, "
      "PAGE_OFFSET_RAW INT NOT NULL, PAGE_OFFSET_RAW_END INT NOT NULL, ROW_GROUP_ID INT NOT NULL, "
      "PAGE_ID_BLOB INT NOT NULL, PAGE_OFFSET_BLOB INT NOT NULL, "
      "PAGE_OFFSET_BLOB_END INT NOT NULL, $0PRIMARY KEY(ROW_ID$1));"
      "CREATE TABLE SHARD_NAME(NAME TEXT NOT NULL); INSERT INTO SHARD_NAME VALUES('$2')",
      columns, key, absl::StrReplaceAll(name, {{"'", "''"}}));
}

absl::Status CopyFile(FileSystem& file_system, const InputFile& from, const std::string& to) {
  std::string bytes;
  for (int64_t offset = 0; offset < from.size(); offset += kCopyBytes) {
    bytes.resize(std::min<int64_t>(kCopyBytes, static_cast<int64_t>(from.size()) - offset));
    SLUICE_RETURN_IF_ERROR(from.ReadAt(offset, std::as_writable_bytes(std::span(bytes))));
    SLUICE_RETURN_IF_ERROR(file_system.Write(to, offset, {bytes}));
  }
  return absl::OkStatus();
}

absl::Status CheckIndexOf(StagedDatabase& database, const std::string& name, const Header& header) {
  SLUICE_ASSIGN_OR_RETURN(const std::string found, database.Query("SELECT NAME FROM SHARD_NAME"));
  if (found != name) {
    return DataLoss("expected the index of \"", name, "\", found that of \"", Printable(found),
                    "\"");
  }
  SLUICE_ASSIGN_OR_RETURN(const std::string rows, database.Query("SELECT COUNT(*) FROM INDEXES"));
  if (rows != absl::StrCat(header.num_rows())) {
    return DataLoss("expected ", header.num_rows(), " rows, found ", rows);
  }
  // The header is about to be trusted on where the rows end, and so on what may be written over.
  for (const RowGroup& group : header.groups) {
    SLUICE_ASSIGN_OR_RETURN(
        const std::string agrees,
        database.Query(absl::Substitute(
            "SELECT 1 FROM INDEXES WHERE ROW_ID = $0 AND PAGE_ID_RAW = $1 AND "
            "PAGE_OFFSET_RAW_END = $2 AND PAGE_ID_BLOB = $3 AND PAGE_OFFSET_BLOB_END = $4",
            group.rows.end - 1, group.raw.page_id, group.raw.bytes.end, group.blob.page_id,
            group.blob.bytes.end)));
    if (agrees.empty()) {
      return DataLoss("its ROW_ID ", group.rows.end - 1,
                      " does not agree with the data file's header");
    }
  }
  return absl::OkStatus();
}

}  // namespace

struct IndexWriter::State {
  State(const Transaction& transaction, const std::string& name)
      : file_system(transaction.file_system()),
        data_path(transaction.PathOf(name)),
        path(data_path + kStagedIndex) {}

  absl::Status Open() {
    SLUICE_ASSIGN_OR_RETURN(database, StagedDatabase::Open(path, file_system));
    return absl::OkStatus();
  }

  absl::Status PrepareToAdd(const Header& header) {
    SLUICE_ASSIGN_OR_RETURN(
        const std::string has_checksums,
        database->Query("SELECT 1 FROM sqlite_master WHERE name = 'SLUICE_CHECKSUMS'"));
    if (has_checksums.empty()) SLUICE_RETURN_IF_ERROR(database->Execute(kCreateChecksumsSql));
    std::string sql = "INSERT OR FAIL INTO INDEXES VALUES(?, ?, ?, ?, ?, ?, ?, ?";
    for (size_t i = 0; i < header.index_fields.size(); ++i) sql += ", 0, ?";
    SLUICE_ASSIGN_OR_RETURN(insert, database->Prepare(sql + ")"));
    return absl::OkStatus();
  }

  FileSystem& file_system;
  std::string data_path;
  std::string path;
  std::unique_ptr<StagedDatabase> database;
  Statement insert = {nullptr, sqlite3_finalize};
};

IndexWriter::IndexWriter(std::unique_ptr<State> state) : state_(std::move(state)) {}
IndexWriter::~IndexWriter() = default;

absl::StatusOr<std::unique_ptr<IndexWriter>> IndexWriter::Create(const Transaction& transaction,
                                                                 const std::string& name,
                                                                 const Header& header) {
  auto state = std::make_unique<State>(transaction, name);
  SLUICE_RETURN_IF_ERROR(state->file_system.Create(state->path, state->data_path));
  SLUICE_RETURN_IF_ERROR(state->Open());
  SLUICE_RETURN_IF_ERROR(state->database->Execute(CreateTablesSql(header, name)));
  SLUICE_RETURN_IF_ERROR(state->PrepareToAdd(header));
  return std::unique_ptr<IndexWriter>(new IndexWriter(std::move(state)));
}

absl::StatusOr<std::unique_ptr<IndexWriter>> IndexWriter::Continue(const Transaction& transaction,
                                                                   const std::string& name,
                                                                   const Header& header) {
  auto state = std::make_unique<State>(transaction, name);
  SLUICE_ASSIGN_OR_RETURN(const InputFile old, InputFile::Open(state->data_path + ".db"));
  SLUICE_RETURN_IF_ERROR(state->file_system.Create(state->path, old.path()));
  SLUICE_RETURN_IF_ERROR(CopyFile(state->file_system, old, state->path));
  absl::Status status = state->Open();
  if (status.ok()) status = CheckIndexOf(*state->database, name, header);
  if (status.ok()) status = state->PrepareToAdd(header);
  if (!status.ok()) return absl::IsDataLoss(status) ? Annotate(status, old.path()) : status;
  return std::unique_ptr<IndexWriter>(new IndexWriter(std::move(state)));
}

absl::Status IndexWriter::AddRow(int64_t row, const RowGroup& group, Range raw, Range blob,
                                 std::span<const IndexValue> values) {
  sqlite3_stmt* insert = state_->insert.get();
  int column = 0;
  for (const int64_t number : {row, group.raw.page_id, raw.begin, raw.end, group.id,
                               group.blob.page_id, blob.begin, blob.end}) {
    sqlite3_bind_int64(insert, ++column, number);
  }
  for (const IndexValue& value : values) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      sqlite3_bind_text64(insert, ++column, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8);
    } else if (const auto* integer = std::get_if<int64_t>(&value)) {
      sqlite3_bind_int64(insert, ++column, *integer);
    } else {
      sqlite3_bind_double(insert, ++column, std::get<double>(value));
    }
  }
  return state_->database->Run(state_->insert);
}

absl::Status IndexWriter::MoveRawRecords(const RowGroup& group, int64_t new_page_id) {
  return state_->database->Execute(absl::Substitute(
      "UPDATE OR FAIL INDEXES SET PAGE_ID_RAW = $0, PAGE_OFFSET_RAW = PAGE_OFFSET_RAW - $1, "
      "PAGE_OFFSET_RAW_END = PAGE_OFFSET_RAW_END - $1 WHERE ROW_ID >= $2",
      new_page_id, group.raw.bytes.begin, group.rows.begin));
}

absl::Status IndexWriter::AddChecksums(const GroupChecksums& checksums) {
  const std::string entry = checksums.Encode();
  SLUICE_ASSIGN_OR_RETURN(const Statement insert, state_->database->Prepare(kInsertChecksumsSql));
  sqlite3_bind_int64(insert.get(), 1, checksums.first_row());
  sqlite3_bind_int(insert.get(), 2, static_cast<int>(checksums.kind()));
  sqlite3_bind_blob64(insert.get(), 3, entry.data(), entry.size(), SQLITE_STATIC);
  return state_->database->Run(insert);
}

absl::StatusOr<GroupChecksums> IndexWriter::TakeChecksums(const Schema& schema,
                                                          const RowGroup& group, RecordKind kind) {
  const std::string which =
      absl::StrCat(" FROM SLUICE_CHECKSUMS WHERE FIRST_ROW = ", group.rows.begin,
                   " AND KIND = ", static_cast<int>(kind));
  SLUICE_ASSIGN_OR_RETURN(const std::string entry, state_->database->Query("SELECT ENTRY" + which));
  SLUICE_RETURN_IF_ERROR(state_->database->Execute("DELETE" + which));
  if (entry.empty()) return GroupChecksums(schema, kind, group.rows.begin);
  return Annotate(GroupChecksums::Decode(entry, schema, kind, group.rows.begin), state_->data_path,
                  ".db: checksums from row ", group.rows.begin);
}

absl::Status IndexWriter::Finish() { return state_->database->Finish(); }

}  // namespace sluice::mindrecord
