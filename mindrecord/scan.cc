#include "mindrecord/scan.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace sluice::mindrecord {
namespace {

constexpr int64_t kBatchBytes = 1 << 20;
constexpr int64_t kMaxBatchRows = 4096;

}  // namespace

Scanner::Scanner(const Reader& reader, Range rows, std::vector<int> columns)
    : reader_(reader), left_(rows), columns_(std::move(columns)), most_rows_(kMaxBatchRows) {}

// A batch stays within a row group, and so within two pages however uneven the rows are.
int64_t Scanner::NextBatchSize() const {
  const ShardInfo& shard = *std::ranges::partition_point(reader_.shards(), [&](const ShardInfo& s) {
    return s.first_row + s.num_rows <= left_.begin;
  });
  const int64_t row = left_.begin - shard.first_row;
  const RowGroup& group = *std::ranges::partition_point(
      shard.groups, [&](const RowGroup& candidate) { return candidate.rows.end <= row; });
  const int64_t row_bytes = (group.raw.bytes.size() + group.blob.bytes.size()) / group.rows.size();
  return std::min(
      {CeilDiv(kBatchBytes, row_bytes), group.rows.end - row, left_.size(), most_rows_});
}

absl::Status Scanner::Next() {
  first_row_ = left_.begin;
  rows_.resize(NextBatchSize());
  std::iota(rows_.begin(), rows_.end(), first_row_);
  absl::Status status = reader_.ReadBatch(rows_, columns_, batch_);
  left_.begin += batch_.num_rows + !status.ok();
  // The work done for the rows behind a failure is lost, and failures come in runs.
  most_rows_ = status.ok() ? std::min(2 * most_rows_, kMaxBatchRows) : 1;
  return status;
}

}  // namespace sluice::mindrecord
