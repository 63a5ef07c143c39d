// Checking all of a data set: each record, its checksums, and the index against the data.
#ifndef SLUICE_MINDRECORD_VERIFY_H_
#define SLUICE_MINDRECORD_VERIFY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/reader.h"

namespace sluice::mindrecord {

struct Finding {
  std::string file;            // A data file or an index.
  std::optional<int64_t> row;  // The first that it concerns, counted through all shards.
  std::string message;         // Complete in itself: it begins with the file.
};

struct VerifyReport {
  int64_t rows = 0;
  int64_t rows_with_checksums = 0;
  int64_t damaged_rows = 0;  // Those that cannot be read. A faulty index adds none.
  int64_t num_findings = 0;
  std::vector<Finding> findings;  // The first of them.
};

// `path` is any one shard. Damage is a finding, even if it keeps the data set from being opened. An
// error means that nothing can be said: a shard is missing, say, or encrypted, or of a newer
// format.
absl::StatusOr<VerifyReport> Verify(const std::string& path, int64_t max_findings = 20);

struct IndexSummary {
  bool present = false;
  absl::Status fault;  // The first that shows without reading a record.
  int64_t rows_with_checksums = 0;
};

IndexSummary SummarizeIndex(const Schema& schema, const ShardInfo& shard);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_VERIFY_H_
