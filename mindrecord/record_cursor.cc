#include "mindrecord/record_cursor.h"

#include <fcntl.h>

#include <algorithm>

#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

// Above this, a system call costs less than copying twice or than faulting pages in.
constexpr int64_t kSmallRecordBytes = 16 << 10;
// Half of it is wasted at worst, and it stays in the second-level cache.
constexpr int64_t kRunWindowBytes = 64 << 10;
// What is fetched along with a length when the rest of the record may not be needed.
constexpr int64_t kHeadBytes = 512;
// A core has about sixteen misses in flight, and a record takes two or three.
constexpr int64_t kPrefetchDistance = 8;

}  // namespace

RecordCursor::RecordCursor(const ShardSet& shards, Locator& locator, std::span<const int64_t> rows,
                           bool consecutive)
    : kind_(locator.kind()), consecutive_(consecutive), targets_(rows.size()) {
  const ShardSet::Group* group = nullptr;
  const Places* places = nullptr;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!consecutive || group == nullptr || rows[i] == group->rows.end) {
      const int64_t number = shards.GroupOf(rows[i]);
      group = &shards.groups()[number];
      places = consecutive ? borrowed_.emplace_back(locator.Borrow(number)).get()
                           : &locator.Keep(number);
    }
    const int64_t record = rows[i] - group->rows.begin;
    targets_[i] = {group, places, record};
    if (!consecutive && record < places->num_found()) __builtin_prefetch(&places->records[record]);
  }
  if (!rows.empty()) last_end_ = BytesOf(targets_.back()).end;
  for (int64_t i = 0; i < kPrefetchDistance; ++i) Prefetch(i);
}

Range RecordCursor::BytesOf(const Target& target) const {
  if (target.record >= target.places->num_found()) return {};
  const int64_t page = target.group->in_shard.extent(kind_).page_offset;
  const Places::Record* record = &target.places->records[target.record];
  return {page + record[0].offset, page + record[1].offset};
}

void RecordCursor::Prefetch(int64_t i) const {
  if (consecutive_ || i >= std::ssize(targets_)) return;
  const Range bytes = BytesOf(targets_[i]);
  if (bytes.size() > kSmallRecordBytes) return;
  targets_[i].group->shard->mapping().Prefetch(bytes.begin, std::min(bytes.size(), kHeadBytes));
}

void RecordCursor::RequestFromDisk(bool whole) const {
  for (const Target& target : targets_) {
    const Range bytes = BytesOf(target);
    if (bytes.size() == 0) continue;
    posix_fadvise(target.group->shard->file().descriptor(), bytes.begin,
                  whole || bytes.size() <= kSmallRecordBytes ? bytes.size() : kHeadBytes,
                  POSIX_FADV_WILLNEED);
  }
}

absl::StatusOr<Range> RecordCursor::Open(int64_t i) {
  Prefetch(i + kPrefetchDistance);
  const Target& target = targets_[i];
  const Range bytes = BytesOf(target);
  if (bytes.size() == 0) return target.places->error;
  const Shard& shard = *target.group->shard;
  const Extent& extent = target.group->in_shard.extent(kind_);
  const int64_t extent_end = extent.page_offset + extent.bytes.end;
  if (const auto size = static_cast<int64_t>(shard.file().size()); bytes.end > size) {
    return Truncated(extent_end, size);
  }

  FileWindow::Source source = {.file = &shard.file(), .ahead = kHeadBytes, .limit = bytes.end};
  if (bytes.size() <= kSmallRecordBytes && consecutive_) {
    source.ahead = kRunWindowBytes;
    source.limit = target.group == targets_.back().group ? last_end_ : extent_end;
  } else if (bytes.size() <= kSmallRecordBytes) {
    source.mapping = &shard.mapping();
  }
  window_.SetSource(source);

  const Range payload = {bytes.begin + kLengthBytes, bytes.end};
  SLUICE_ASSIGN_OR_RETURN(const uint64_t length, window_.ReadLittleEndian64(bytes.begin));
  if (length != payload.size()) {
    return DataLoss("expected a record length of ", payload.size(), " at offset ", bytes.begin,
                    ", found ", length);
  }
  return payload;
}

}  // namespace sluice::mindrecord
