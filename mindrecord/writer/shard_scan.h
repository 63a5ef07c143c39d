// Going through a shard that may be damaged, and telling its intact rows from the rest.
//
// A record that has a checksum is intact if it matches. One that has none is intact if its place
// is certain, its length agrees with that place, and it decodes. A raw record that is not intact is
// made again from the index, if that holds every scalar field and the result passes the same test.
#ifndef SLUICE_MINDRECORD_WRITER_SHARD_SCAN_H_
#define SLUICE_MINDRECORD_WRITER_SHARD_SCAN_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "mindrecord/header.h"
#include "mindrecord/writer/old_index.h"
#include "mindrecord/writer/repair.h"
#include "runtime/base/file.h"

namespace sluice::mindrecord {

struct IntactRow {
  const RowGroup& group;
  int64_t number;
  IndexRow entry;  // What the index should say of it.
  // The payloads, which last only for the visit.
  std::string_view raw;
  std::string_view blob;
};

struct ScanResult {
  std::vector<LostRows> lost;
  int64_t intact = 0;
  int64_t mended = 0;     // Intact rows whose bytes in the file are not.
  int64_t unchecked = 0;  // Intact rows that had no checksum.
  // Rows that had a checksum, and those of them that are whole, in place, and do not match it.
  int64_t checked = 0;
  int64_t mismatched = 0;
};

// Visits the intact rows of the header's groups in order, and holds `index` against them. Keeps one
// group in memory.
absl::StatusOr<ScanResult> ScanShard(const InputFile& file, const Header& header, OldIndex& index,
                                     absl::FunctionRef<absl::Status(const IntactRow&)> visit);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_SHARD_SCAN_H_
