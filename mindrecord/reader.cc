#include "mindrecord/reader.h"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "glog/logging.h"
#include "mindrecord/blob_record.h"
#include "mindrecord/fork_locks.h"
#include "mindrecord/locator.h"
#include "mindrecord/raw_record.h"
#include "mindrecord/record_cursor.h"
#include "mindrecord/shard_set.h"
#include "runtime/base/crc32c.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

int64_t BlocksReadFromDisk() {
  rusage usage = {};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_inblock;
}

absl::Status CheckColumns(const Schema& schema, std::span<const int> columns) {
  absl::InlinedVector<bool, 64> seen(schema.fields.size());
  for (const int column : columns) {
    CHECK(column >= 0 && column < std::ssize(seen)) << column;
    if (std::exchange(seen[column], true)) {
      return InvalidArgument("column \"", schema.fields[column].name, "\" is asked for twice");
    }
  }
  return absl::OkStatus();
}

// One call of ReadBatch. It goes through the rows once for each kind of record; a failure shortens
// the batch, so that the one reported is of the first row that has any.
class BatchRead {
 public:
  BatchRead(const ShardSet& shards, std::span<const int64_t> rows, bool disk_is_busy, Batch& batch)
      : shards_(shards),
        rows_(rows),
        consecutive_(std::ranges::adjacent_find(
                         rows, [](int64_t a, int64_t b) { return b != a + 1; }) == rows.end()),
        disk_is_busy_(disk_is_busy),
        batch_(batch) {}

  bool consecutive() const { return consecutive_; }
  // Of the row after those in the batch.
  const absl::Status& error() const { return error_; }

  void ReadRaw(Locator& locator, RawDecoder& decoder) {
    ForEach(locator, /*whole=*/true, [&](RecordCursor& cursor, int64_t i) {
      SLUICE_ASSIGN_OR_RETURN(const std::string_view payload, ReadWhole(cursor, i, "raw"));
      return decoder.has_columns() ? decoder.Decode(payload, batch_.columns) : absl::OkStatus();
    });
  }

  void ReadBlobs(Locator& locator, const BlobDecoder& decoder) {
    ForEach(locator, decoder.reads_every_field(), [&](RecordCursor& cursor, int64_t i) {
      if (decoder.parts().empty()) return ReadWhole(cursor, i, "blob").status();
      SLUICE_ASSIGN_OR_RETURN(const Range payload, cursor.Open(i));
      const bool checked = cursor.is_checked(i);
      uint32_t sum = 0;
      SLUICE_RETURN_IF_ERROR(
          decoder.Decode(cursor.window(), payload, batch_.columns, checked ? &sum : nullptr));
      if (!checked || sum == cursor.checksum(i)) return absl::OkStatus();
      return Mismatch("blob", payload, cursor.checksum(i), sum);
    });
  }

 private:
  static absl::Status Mismatch(std::string_view kind, Range payload, uint32_t expected,
                               uint32_t found) {
    return DataLoss("the ", kind, " record at offset ", payload.begin - kLengthBytes,
                    " is damaged: expected the checksum ", absl::Hex(expected, absl::kZeroPad8),
                    ", found ", absl::Hex(found, absl::kZeroPad8));
  }

  static absl::StatusOr<std::string_view> ReadWhole(RecordCursor& cursor, int64_t i,
                                                    std::string_view kind) {
    SLUICE_ASSIGN_OR_RETURN(const Range payload, cursor.Open(i));
    SLUICE_ASSIGN_OR_RETURN(const std::string_view bytes,
                            cursor.window().View(payload.begin, payload.size()));
    if (!cursor.is_checked(i)) return bytes;
    const uint32_t crc = Crc32c(bytes);
    if (crc != cursor.checksum(i)) return Mismatch(kind, payload, cursor.checksum(i), crc);
    return bytes;
  }

  template <typename Read>
  void ForEach(Locator& locator, bool whole, Read read) {
    RecordCursor cursor(shards_, locator, rows_.first(batch_.num_rows), consecutive_);
    if (disk_is_busy_ && !consecutive_) cursor.RequestFromDisk(whole);
    for (int64_t i = 0; i < batch_.num_rows; ++i) {
      if (locator.checked_only() && !cursor.is_checked(i)) continue;
      if (absl::Status status = read(cursor, i); !status.ok()) {
        batch_.num_rows = i;
        error_ = cursor.is_checked(i) ? Blame(locator, rows_[i], std::move(status)) : status;
      }
    }
  }

  absl::Status Blame(Locator& locator, int64_t row, absl::Status status) const {
    const int64_t group = shards_.GroupOf(row);
    if (!absl::IsDataLoss(status) || !locator.ChecksumsLookForeign(group)) return status;
    const std::string& path = shards_.groups()[group].shard->file().path();
    return absl::FailedPreconditionError(
        absl::StrCat("expected ", path, ".db to be this shard's index, found the checksums of ",
                     "other data; if the data file is the right one, delete the index and run ",
                     "`sluice record repair ", path, "`"));
  }

  const ShardSet& shards_;
  const std::span<const int64_t> rows_;
  const bool consecutive_;
  const bool disk_is_busy_;
  Batch& batch_;
  absl::Status error_;
};

}  // namespace

struct Reader::State {
  // `parts` are the blob fields that are read. With none, the record holds no value, and is only
  // read to be checked.
  Locator& LocatorFor(RecordKind kind, const std::vector<int>& parts) {
    const std::scoped_lock lock(ReaderStateMutex());
    std::map<std::vector<int>, Locator>& by_parts = locators[static_cast<int>(kind)];
    if (const auto found = by_parts.find(parts); found != by_parts.end()) return found->second;
    return by_parts
        .try_emplace(parts, shards, kind, parts.empty() ? std::vector{0} : parts, parts.empty())
        .first->second;
  }

  ShardSet shards;
  std::map<std::vector<int>, Locator> locators[2];  // Guarded by ReaderStateMutex.
  // Whether the last batch of scattered rows was not all in the system's cache.
  std::atomic<bool> disk_is_busy = false;
};

Reader::Reader(std::unique_ptr<State> state) : state_(std::move(state)) {}
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

absl::StatusOr<Reader> Reader::Open(const std::string& path, const ReaderOptions& options) {
  auto state = std::make_unique<State>();
  SLUICE_RETURN_IF_ERROR(state->shards.Open(path, options));
  return Reader(std::move(state));
}

absl::StatusOr<Reader> Reader::OpenList(const std::vector<std::string>& paths,
                                        const ReaderOptions& options) {
  auto state = std::make_unique<State>();
  SLUICE_RETURN_IF_ERROR(state->shards.OpenList(paths, options));
  return Reader(std::move(state));
}

const Schema& Reader::schema() const { return header().schema; }
int64_t Reader::num_rows() const { return state_->shards.num_rows(); }
const std::vector<ShardInfo>& Reader::shards() const { return state_->shards.infos(); }
const Header& Reader::header() const { return state_->shards.header(); }

absl::Status Reader::ReadBatch(absl::Span<const int64_t> rows, absl::Span<const int> columns,
                               Batch& batch, const Placer& placer) const {
  batch.num_rows = 0;
  batch.columns.resize(columns.size());
  for (ColumnValues& values : batch.columns) values.Truncate(0);
  SLUICE_RETURN_IF_ERROR(CheckColumns(schema(), columns));
  const auto exists = [count = num_rows()](int64_t row) { return row >= 0 && row < count; };
  batch.num_rows = std::ranges::find_if_not(rows, exists) - rows.begin();

  BatchRead read(state_->shards, rows.first(batch.num_rows), state_->disk_is_busy, batch);
  const int64_t blocks = read.consecutive() ? 0 : BlocksReadFromDisk();
  if (!read.consecutive()) FileMapping::CatchFaults();
  // Whoever reads a whole row has both of its records checked, though one may hold no value.
  const bool whole_rows = columns.size() == schema().fields.size();
  if (RawDecoder raw(schema(), columns); raw.has_columns() || whole_rows) {
    read.ReadRaw(state_->LocatorFor(RecordKind::kRaw, std::vector<int>(raw.has_columns())), raw);
  }
  if (const BlobDecoder blob(header(), columns, placer ? &placer : nullptr);
      !blob.parts().empty() || whole_rows) {
    read.ReadBlobs(state_->LocatorFor(RecordKind::kBlob, blob.parts()), blob);
  }
  if (!read.consecutive()) state_->disk_is_busy = BlocksReadFromDisk() > blocks;

  if (batch.num_rows == rows.size()) return absl::OkStatus();
  for (ColumnValues& values : batch.columns) values.Truncate(batch.num_rows);
  const int64_t failed = rows[batch.num_rows];
  if (!read.error().ok()) return Annotate(read.error(), DescribeRow(failed));
  return absl::OutOfRangeError(absl::StrCat(shards().front().path, ": expected one of its ",
                                            num_rows(), " rows, found row ", failed));
}

absl::StatusOr<Row> Reader::Read(int64_t row, absl::Span<const int> columns) const {
  std::vector<int> distinct(columns.begin(), columns.end());
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  Batch batch;
  SLUICE_RETURN_IF_ERROR(ReadBatch({row}, distinct, batch));
  Row values(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const size_t at = std::ranges::lower_bound(distinct, columns[i]) - distinct.begin();
    SLUICE_ASSIGN_OR_RETURN(values[i], ToValue(schema().fields[columns[i]], batch.columns[at][0]));
  }
  return values;
}

std::string Reader::DescribeRow(int64_t row) const {
  const ShardSet& set = state_->shards;
  return absl::StrCat(set.groups()[set.GroupOf(row)].shard->file().path(), ": row ", row);
}

}  // namespace sluice::mindrecord
