#include "mindrecord/record_cursor.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

// Above this, a system call is little beside the copy, and it spares a second copy or page faults.
constexpr int64_t kSmallRecordBytes = 16 << 10;
// At least four small records, and little enough to stay in the second-level cache.
constexpr int64_t kRunWindowBytes = 64 << 10;
// What is fetched along with a length when the rest of the record may not be needed.
constexpr int64_t kHeadBytes = 512;
// Records prefetched at a time. Even at kHeadBytes each, they fit in the first-level cache.
constexpr int64_t kPrefetchedRecords = 32;
constexpr int64_t kCacheLineBytes = 64;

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
    targets_[i] = {.group = group,
                   .places = places,
                   .record = record < places->num_found() ? &places->records[record] : nullptr,
                   .is_checked = record < places->num_checked};
  }
  // Scattered rows miss the TLB at each step. Such misses overlap only if few instructions lie
  // between them, so they have loops of their own, here and in Prefetch.
  if (!consecutive) {
    for (const Target& target : targets_) __builtin_prefetch(target.record);
  }
  for (Target& target : targets_) {
    if (target.record == nullptr) continue;
    const int64_t page = target.group->in_shard.extent(kind_).page_offset;
    target.checksum = target.record[0].checksum;
    target.bytes = {page + target.record[0].offset, page + target.record[1].offset};
  }
}

void RecordCursor::Prefetch(int64_t first) const {
  std::array<std::string_view, kPrefetchedRecords> heads;
  size_t count = 0;
  for (int64_t i = first; i < std::min(first + kPrefetchedRecords, std::ssize(targets_)); ++i) {
    const Range bytes = targets_[i].bytes;
    const Shard& shard = *targets_[i].group->shard;
    if (bytes.size() == 0 || bytes.size() > kSmallRecordBytes) continue;
    if (const char* data = shard.mapping().Map(); data && bytes.end <= shard.file().size()) {
      heads[count++] = std::string_view(data + bytes.begin, std::min(bytes.size(), kHeadBytes));
    }
  }
  for (const std::string_view head : std::span(heads).first(count)) __builtin_prefetch(head.data());
  for (const std::string_view head : std::span(heads).first(count)) {
    for (int64_t at = std::ssize(head) - 1; at > 0; at -= kCacheLineBytes) {
      __builtin_prefetch(&head[at]);
    }
  }
}

void RecordCursor::RequestFromDisk(bool whole) const {
  for (const Target& target : targets_) {
    const Range bytes = target.bytes;
    if (bytes.size() == 0) continue;
    posix_fadvise(target.group->shard->file().descriptor(), bytes.begin,
                  whole || bytes.size() <= kSmallRecordBytes ? bytes.size() : kHeadBytes,
                  POSIX_FADV_WILLNEED);
  }
}

absl::StatusOr<Range> RecordCursor::Open(int64_t i) {
  if (!consecutive_ && i % kPrefetchedRecords == 0) Prefetch(i);
  const Target& target = targets_[i];
  const Range bytes = target.bytes;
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
    const Target& last = targets_.back();
    source.limit = target.group == last.group && last.record ? last.bytes.end : extent_end;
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
