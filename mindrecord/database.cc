#include "mindrecord/database.h"

#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "sqlite3.h"

namespace sluice::mindrecord {

absl::StatusOr<Database> OpenDatabase(const std::string& path) {
  // SQLite would take a name that begins with "file:" for a URI.
  const std::string name = path.starts_with('/') ? path : "./" + path;
  sqlite3* handle = nullptr;
  const int code =
      sqlite3_open_v2(name.c_str(), &handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
  Database database(handle, sqlite3_close);
  if (code != SQLITE_OK) return DataLoss(sqlite3_errstr(code));
  // An index has only tables, and a view in the place of one could run for ever.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  // A column that is not there must be an error, and not a string.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  return database;
}

absl::StatusOr<Statement> Prepare(sqlite3* database, const std::string& sql) {
  sqlite3_stmt* handle = nullptr;
  if (sqlite3_prepare_v2(database, sql.c_str(), -1, &handle, nullptr) != SQLITE_OK) {
    return DataLoss(Printable(sqlite3_errmsg(database)));
  }
  return Statement(handle, sqlite3_finalize);
}

absl::StatusOr<bool> Step(sqlite3_stmt* statement) {
  const int code = sqlite3_step(statement);
  if (code == SQLITE_ROW || code == SQLITE_DONE) return code == SQLITE_ROW;
  return DataLoss(Printable(sqlite3_errmsg(sqlite3_db_handle(statement))));
}

}  // namespace sluice::mindrecord
