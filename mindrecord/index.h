// The SQLite index beside a data file.
#ifndef SLUICE_MINDRECORD_INDEX_H_
#define SLUICE_MINDRECORD_INDEX_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/checksums.h"
#include "mindrecord/database.h"
#include "mindrecord/header.h"

namespace sluice::mindrecord {

// Every error names the index. Not thread-safe.
class Index {
 public:
  static absl::StatusOr<Index> Open(const std::string& shard_path);

  const std::string& path() const { return path_; }
  sqlite3* database() const { return database_.get(); }

  // Fails unless the index names the file `name` and has `rows` rows, as MindSpore demands.
  // Counting reads a part of every row; without it, the number of the last row is taken instead.
  absl::Status Check(const std::string& name, int64_t rows, bool count = true) const;

  // The offsets in their page at which the group's records of one kind begin, and then the offset
  // at which the last ends. Fails unless they fill exactly the extent that the header gives, which
  // is what tells an index of other data from this one's.
  absl::StatusOr<std::vector<uint32_t>> ReadOffsets(const RowGroup& group, RecordKind kind) const;

  // The checksums of the group's records of one kind, or of the first of them, if there are any.
  // Fails as GroupChecksums::Decode does, and if their lengths do not suit the group's extent.
  absl::StatusOr<std::optional<GroupChecksums>> ReadChecksums(const Schema& schema,
                                                              const RowGroup& group,
                                                              RecordKind kind) const;

  // The entries in the table of checksums, sound or not.
  absl::StatusOr<int64_t> CountChecksumEntries() const;

 private:
  Index(std::string path, Database database)
      : path_(std::move(path)), database_(std::move(database)) {}

  std::string path_;
  Database database_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_INDEX_H_
