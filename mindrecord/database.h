// SQLite's handles, owned. Errors do not name the file.
#ifndef SLUICE_MINDRECORD_DATABASE_H_
#define SLUICE_MINDRECORD_DATABASE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"

struct sqlite3;
struct sqlite3_stmt;

namespace sluice::mindrecord {

using Database = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;
using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

// For reading only, from one thread at a time.
absl::StatusOr<Database> OpenDatabase(const std::string& path);

absl::StatusOr<Statement> Prepare(sqlite3* database, const std::string& sql);

// Moves to the next row of the result. False if there is none.
absl::StatusOr<bool> Step(sqlite3_stmt* statement);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_DATABASE_H_
