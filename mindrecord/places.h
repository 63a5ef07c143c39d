// Finding the records of one kind within a row group.
//
// The header says only where a group's records begin and end. Checksums come with the length of
// each record. Without them, each record's length leads to the next, so one walk finds them all,
// and arriving exactly at the end shows the lengths to be sound. If it does not arrive, there is no
// telling which length led it astray. Then the index is asked, and with its answer only the record
// with the wrong length is lost.
#ifndef SLUICE_MINDRECORD_PLACES_H_
#define SLUICE_MINDRECORD_PLACES_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "mindrecord/checksums.h"
#include "mindrecord/header.h"
#include "runtime/base/file.h"

namespace sluice::mindrecord {

// Adds one more CRC32C to a sum that began at 0. A change in any one of them changes the sum, so a
// record needs only one word in memory, however many of its fields are read.
constexpr uint32_t AddToChecksum(uint32_t sum, uint32_t crc) { return sum * 0x9e3779b1 + crc; }

struct Places {
  // Side by side, so that a read at random misses the cache once.
  struct Record {
    uint32_t offset = 0;  // In the page, which is under 4 GiB.
    uint32_t checksum = 0;
  };

  // Record i lies from records[i].offset to records[i + 1].offset.
  std::vector<Record> records;
  int64_t num_checked = 0;  // The first so many have checksums.
  // What stopped the walk, if anything. The records from num_found() on are lost to it.
  absl::Status error;

  int64_t num_found() const { return records.empty() ? 0 : std::ssize(records) - 1; }
};

// `checksums` are as Index::ReadChecksums gives them. A record's checksum is the sum of those of
// its CRC32Cs whose numbers are in `parts`.
Places FindPlaces(const InputFile& file, const RowGroup& group, RecordKind kind,
                  const std::optional<GroupChecksums>& checksums = std::nullopt,
                  std::span<const int> parts = {});

// Whether `checksums`, which suit the group's size, seem to have been made for other records. That
// is so if the records' own lengths are sound and yet differ from theirs, or if most records of a
// sample, and at least four, are of the right length but do not match. Damage does neither.
bool LookForeign(const InputFile& file, const RowGroup& group, const GroupChecksums& checksums);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_PLACES_H_
