// Making a data set whole again after a crash, a renaming, or damage to its files.
#ifndef SLUICE_MINDRECORD_WRITER_REPAIR_H_
#define SLUICE_MINDRECORD_WRITER_REPAIR_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/base/arithmetic.h"

namespace sluice::mindrecord {

class FileSystem;

struct LostRows {
  std::string shard;   // Its path.
  Range rows;          // Counted from the start of that shard, as it was before the repair.
  std::string reason;  // Why the first of them could not be read.
};

struct RepairReport {
  // What was done, a line each: "data/train0.db: rebuilt, as it was missing". Empty if the data
  // set was sound, and then no file was touched.
  std::vector<std::string> actions;
  std::vector<LostRows> lost;
  // The data set as it is now. There are no shards if all that there was is an unfinished first
  // write, which has been removed.
  std::vector<std::string> shards;
  int64_t num_rows = 0;
};

// `path` is any one shard, or the path that the writer was given. Finishes or undoes an interrupted
// write, adopts renamed shards, rebuilds indexes, and rewrites damaged shards with the rows that
// are intact. A damaged file is never deleted: it stays beside the new one as "NAME.damaged".
// A repair that is itself interrupted can be run again.
absl::StatusOr<RepairReport> Repair(const std::string& path, FileSystem* file_system = nullptr);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_REPAIR_H_
