#include "mindrecord/writer/staged_database.h"

#include <algorithm>
#include <new>
#include <span>
#include <utility>

#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::mindrecord {

// The one file that the database's "virtual file system" holds.
struct StagedDatabase::File : sqlite3_file {
  static StagedDatabase& Owner(sqlite3_file* file) { return *static_cast<File*>(file)->database; }

  static int Report(StagedDatabase& database, const absl::Status& status) {
    database.file_error_.Update(status);
    return status.ok() ? SQLITE_OK : SQLITE_IOERR;
  }

  static int Read(sqlite3_file* file, void* data, int size, sqlite3_int64 offset) {
    StagedDatabase& database = Owner(file);
    const std::span out(static_cast<std::byte*>(data), size);
    const int64_t present = std::clamp<int64_t>(database.size_ - offset, 0, size);
    std::ranges::fill(out.subspan(present), std::byte{0});
    const absl::StatusOr<InputFile> input = InputFile::Open(database.path_);
    const int code =
        Report(database, input.ok() ? input->ReadAt(offset, out.first(present)) : input.status());
    return code == SQLITE_OK && present < size ? SQLITE_IOERR_SHORT_READ : code;
  }

  static int Write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
    StagedDatabase& database = Owner(file);
    if (database.file_system_ == nullptr) return SQLITE_READONLY;
    database.size_ = std::max<int64_t>(database.size_, offset + size);
    const std::string_view bytes(static_cast<const char*>(data), size);
    return Report(database, database.file_system_->Write(database.path_, offset, {bytes}));
  }

  static int Truncate(sqlite3_file* file, sqlite3_int64 size) {
    StagedDatabase& database = Owner(file);
    if (database.file_system_ == nullptr) return SQLITE_READONLY;
    database.size_ = size;
    return Report(database, database.file_system_->Truncate(database.path_, size));
  }

  static int Size(sqlite3_file* file, sqlite3_int64* size) {
    *size = Owner(file).size_;
    return SQLITE_OK;
  }

  static int Nothing(sqlite3_file*, int) { return SQLITE_OK; }

  static int Open(sqlite3_vfs* vfs, const char*, sqlite3_file* file, int flags, int* flags_out) {
    static constexpr sqlite3_io_methods kMethods = {
        .iVersion = 1,
        .xClose = [](sqlite3_file*) { return SQLITE_OK; },
        .xRead = Read,
        .xWrite = Write,
        .xTruncate = Truncate,
        .xSync = Nothing,
        .xFileSize = Size,
        .xLock = Nothing,
        .xUnlock = Nothing,
        .xCheckReservedLock = [](sqlite3_file*, int* locked) { return *locked = 0; },
        .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
        .xSectorSize = [](sqlite3_file*) { return 0; },
        .xDeviceCharacteristics = [](sqlite3_file*) { return 0; },
    };
    file->pMethods = nullptr;
    if ((flags & SQLITE_OPEN_MAIN_DB) == 0) return SQLITE_CANTOPEN;
    new (file) File{{&kMethods}, static_cast<StagedDatabase*>(vfs->pAppData)};
    if (flags_out != nullptr) *flags_out = flags;
    return SQLITE_OK;
  }

  StagedDatabase* database;
};

StagedDatabase::StagedDatabase(std::string path, FileSystem* file_system)
    : path_(std::move(path)),
      file_system_(file_system),
      vfs_name_(absl::StrCat("sluice-", absl::Hex(this))),
      vfs_(*sqlite3_vfs_find(nullptr)) {
  vfs_.szOsFile = sizeof(File);
  vfs_.zName = vfs_name_.c_str();
  vfs_.pAppData = this;
  vfs_.xOpen = File::Open;
  vfs_.xDelete = [](sqlite3_vfs*, const char*, int) { return SQLITE_OK; };
  vfs_.xAccess = [](sqlite3_vfs*, const char*, int, int* exists) { return *exists = 0; };
  vfs_.xFullPathname = [](sqlite3_vfs*, const char* name, int size, char* out) {
    sqlite3_snprintf(size, out, "%s", name);
    return SQLITE_OK;
  };
  sqlite3_vfs_register(&vfs_, /*makeDflt=*/0);
}

StagedDatabase::~StagedDatabase() {
  file_system_ = nullptr;
  sqlite3_close(handle_);
  sqlite3_vfs_unregister(&vfs_);
}

absl::StatusOr<std::unique_ptr<StagedDatabase>> StagedDatabase::Open(std::string path,
                                                                     FileSystem& file_system) {
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  std::unique_ptr<StagedDatabase> database(new StagedDatabase(std::move(path), &file_system));
  database->size_ = static_cast<int64_t>(file.size());
  if (sqlite3_open_v2("index", &database->handle_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                      database->vfs_name_.c_str()) != SQLITE_OK) {
    return database->Error();
  }
  // An index has only tables, and a view or a trigger could run for ever.
  sqlite3_db_config(database->handle_, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_db_config(database->handle_, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
  // Rows are added in order, so a few pages of cache are enough.
  SLUICE_RETURN_IF_ERROR(database->Execute(
      "PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY; PRAGMA cache_size = 24; BEGIN"));
  return database;
}

absl::Status StagedDatabase::Execute(const std::string& sql) {
  const int code = sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr);
  return code == SQLITE_OK ? file_error_ : Error();
}

absl::StatusOr<Statement> StagedDatabase::Prepare(const std::string& sql) {
  absl::StatusOr<Statement> statement = mindrecord::Prepare(handle_, sql);
  if (!statement.ok()) return Error();
  return statement;
}

absl::Status StagedDatabase::Run(const Statement& statement) {
  const int code = sqlite3_step(statement.get());
  sqlite3_reset(statement.get());
  return code == SQLITE_DONE ? file_error_ : Error();
}

absl::StatusOr<std::string> StagedDatabase::Query(const std::string& sql) {
  SLUICE_ASSIGN_OR_RETURN(const Statement statement, Prepare(sql));
  const absl::StatusOr<bool> has_row = Step(statement.get());
  if (!has_row.ok()) return Error();
  if (!*has_row) return "";
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement.get(), 0));
  return std::string(bytes, bytes + sqlite3_column_bytes(statement.get(), 0));
}

absl::Status StagedDatabase::Finish() {
  SLUICE_RETURN_IF_ERROR(Execute("COMMIT"));
  return file_system_->Sync(path_);
}

absl::Status StagedDatabase::Error() const {
  return file_error_.ok() ? DataLoss(Printable(sqlite3_errmsg(handle_))) : file_error_;
}

}  // namespace sluice::mindrecord
