// An SQLite database whose writes go through a FileSystem. It takes no locks and keeps no
// journal: it is a staged file, which no one else uses and which a failure discards.
#ifndef SLUICE_MINDRECORD_WRITER_STAGED_DATABASE_H_
#define SLUICE_MINDRECORD_WRITER_STAGED_DATABASE_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "mindrecord/database.h"
#include "mindrecord/writer/file_system.h"
#include "sqlite3.h"

namespace sluice::mindrecord {

// Errors are the file system's own where it failed, and otherwise DataLoss with SQLite's words.
class StagedDatabase {
 public:
  // The file must exist.
  static absl::StatusOr<std::unique_ptr<StagedDatabase>> Open(std::string path,
                                                              FileSystem& file_system);

  StagedDatabase(const StagedDatabase&) = delete;
  StagedDatabase& operator=(const StagedDatabase&) = delete;
  // Writes nothing. Statements must be destroyed first.
  ~StagedDatabase();

  absl::Status Execute(const std::string& sql);
  absl::StatusOr<Statement> Prepare(const std::string& sql);
  // Runs a statement that returns no rows, and leaves it ready to run again.
  absl::Status Run(const Statement& statement);
  // The first column of the first row, as bytes. Empty if there is no row.
  absl::StatusOr<std::string> Query(const std::string& sql);

  // Writes and syncs all. Until then the file is unusable.
  absl::Status Finish();

 private:
  struct File;

  StagedDatabase(std::string path, FileSystem* file_system);
  absl::Status Error() const;

  const std::string path_;
  FileSystem* file_system_;  // Null while closing.
  int64_t size_ = 0;
  absl::Status file_error_;
  const std::string vfs_name_;
  sqlite3_vfs vfs_;
  sqlite3* handle_ = nullptr;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_STAGED_DATABASE_H_
