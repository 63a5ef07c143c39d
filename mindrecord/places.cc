#include "mindrecord/places.h"

#include <algorithm>

#include "mindrecord/file_window.h"
#include "mindrecord/fork_locks.h"
#include "mindrecord/index.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

// A system call costs about as much as copying this many bytes, so the lengths of larger records
// are fetched one by one.
constexpr int64_t kLargeRecordBytes = 4 << 10;
constexpr int64_t kWalkWindowBytes = 64 << 10;

constexpr int64_t kSampleRecords = 16;
constexpr int64_t kMinForeignRecords = 4;

// Finds no records at all if a length is wrong.
Places WalkLengths(const InputFile& file, const Extent& extent, int64_t rows) {
  const int64_t end = extent.page_offset + extent.bytes.end;
  const auto file_size = static_cast<int64_t>(file.size());
  const bool large = extent.bytes.size() / rows > kLargeRecordBytes;
  FileWindow window;
  window.SetSource({.file = &file, .ahead = large ? 0 : kWalkWindowBytes, .limit = end});

  Places places;
  const int64_t present = std::max<int64_t>(file_size - extent.page_offset, 0);
  places.records.reserve(std::min(rows, present / kLengthBytes) + 1);
  places.records.push_back({static_cast<uint32_t>(extent.bytes.begin)});
  for (int64_t rows_left = rows; rows_left > 0; --rows_left) {
    const int64_t at = extent.page_offset + places.records.back().offset;
    const absl::StatusOr<uint64_t> length =
        at + kLengthBytes > file_size ? Truncated(end, file_size) : window.ReadLittleEndian64(at);
    if (!length.ok()) {
      places.error = length.status();
      break;
    }
    const uint64_t room = end - at - rows_left * kLengthBytes;
    if (rows_left == 1 ? *length != room : *length > room) {
      return {.error = DataLoss("a length in its row group is damaged: expected ",
                                rows_left == 1 ? "" : "at most ", room, " at offset ", at,
                                ", found ", *length)};
    }
    places.records.push_back(
        {static_cast<uint32_t>(places.records.back().offset + kLengthBytes + *length)});
  }
  return places;
}

absl::StatusOr<std::vector<uint32_t>> AskIndex(const InputFile& file, const RowGroup& group,
                                               RecordKind kind) {
  const std::scoped_lock lock(SqliteMutex());
  SLUICE_ASSIGN_OR_RETURN(const Index index, Index::Open(file.path()));
  return index.ReadOffsets(group, kind);
}

Places FindWithoutChecksums(const InputFile& file, const RowGroup& group, RecordKind kind) {
  Places walked = WalkLengths(file, group.extent(kind), group.rows.size());
  // Records that are cut off or unreadable are lost wherever they lie.
  if (!walked.records.empty()) return walked;
  const absl::StatusOr<std::vector<uint32_t>> offsets = AskIndex(file, group, kind);
  if (!offsets.ok()) {
    return {.error = DataLoss(walked.error.message(), "; only the index could place the group's ",
                              group.rows.size(), " rows: ", offsets.status().message())};
  }
  Places places = {.error = walked.error};
  places.records.reserve(offsets->size());
  for (const uint32_t offset : *offsets) places.records.push_back({offset});
  return places;
}

// Whether the records that both know have the same lengths.
bool SameLengths(const Places& places, const GroupChecksums& checksums) {
  for (int64_t i = 0; i < std::min(places.num_found(), checksums.num_records()); ++i) {
    const int64_t size = places.records[i + 1].offset - places.records[i].offset;
    if (size != kLengthBytes + checksums.payload_size(i)) return false;
  }
  return true;
}

}  // namespace

Places FindPlaces(const InputFile& file, const RowGroup& group, RecordKind kind,
                  const std::optional<GroupChecksums>& checksums, std::span<const int> parts) {
  Places places;
  if (!checksums || checksums->num_records() < group.rows.size()) {
    places = FindWithoutChecksums(file, group, kind);
    if (!checksums || !SameLengths(places, *checksums)) return places;
  }

  places.num_checked = checksums->num_records();
  places.records.resize(std::max(places.num_found(), places.num_checked) + 1);
  int64_t offset = group.extent(kind).bytes.begin;
  for (int64_t i = 0; i < places.num_checked; ++i) {
    uint32_t sum = 0;
    for (const int part : parts) sum = AddToChecksum(sum, checksums->crcs(i)[part]);
    places.records[i] = {static_cast<uint32_t>(offset), sum};
    offset += kLengthBytes + checksums->payload_size(i);
  }
  places.records[places.num_checked].offset = offset;
  return places;
}

bool LookForeign(const InputFile& file, const RowGroup& group, const GroupChecksums& checksums) {
  const Extent& extent = group.extent(checksums.kind());
  const Places walked = WalkLengths(file, extent, group.rows.size());
  if (!walked.error.ok()) return false;
  if (!SameLengths(walked, checksums)) return true;

  FileWindow window;
  window.SetSource({.file = &file});
  const int64_t sampled = std::min(kSampleRecords, checksums.num_records());
  int64_t different = 0;
  for (int64_t sample = 0; sample < sampled; ++sample) {
    const int64_t i = EvenPart(checksums.num_records(), sampled, sample).begin;
    const absl::StatusOr<std::string_view> payload = window.View(
        extent.page_offset + walked.records[i].offset + kLengthBytes, checksums.payload_size(i));
    different += payload.ok() && !checksums.Matches(i, *payload);
  }
  return different >= kMinForeignRecords && 2 * different > sampled;
}

}  // namespace sluice::mindrecord
