// Opening one data file, and saying what a file is when it cannot be read as one.
#ifndef SLUICE_MINDRECORD_SHARD_FILE_H_
#define SLUICE_MINDRECORD_SHARD_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "mindrecord/header.h"
#include "runtime/base/file.h"

namespace sluice::mindrecord {

struct ShardFile {
  InputFile file;
  Header header;
};

// A file that ends before its last page does is opened, so that the rows left can be read.
absl::StatusOr<ShardFile> OpenShardFile(const std::string& path);

// The files that a writer leaves beside a data set's first shard: the one while it puts its files
// in place, and the other for as long as it runs.
inline std::string CommitMarkerPath(const std::string& path) { return path + ".sluice-commit"; }
inline std::string PendingMarkerPath(const std::string& path) { return path + ".sluice-pending"; }

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_SHARD_FILE_H_
