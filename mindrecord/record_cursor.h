// Going through the records of one kind of some rows, with each fetched in the cheapest way.
//
//   Rows          Small records                        Large records
//   consecutive   many in one system call              a system call for each value
//   scattered     from the mapped file, prefetched     the same
#ifndef SLUICE_MINDRECORD_RECORD_CURSOR_H_
#define SLUICE_MINDRECORD_RECORD_CURSOR_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "mindrecord/file_window.h"
#include "mindrecord/locator.h"
#include "mindrecord/shard_set.h"

namespace sluice::mindrecord {

class RecordCursor {
 public:
  // `rows` must exist. `consecutive` says whether each follows the one before.
  RecordCursor(const ShardSet& shards, Locator& locator, std::span<const int64_t> rows,
               bool consecutive);

  // Asks the disk for all the records at once, so that it can work on many at a time. Of a large
  // one only the start is asked for, unless `whole`.
  void RequestFromDisk(bool whole) const;

  // Whether the record of rows[i] has a checksum, and if so which.
  bool is_checked(int64_t i) const { return targets_[i].is_checked; }
  uint32_t checksum(int64_t i) const { return targets_[i].checksum; }

  // The payload of the record of rows[i], as a range of window(), once its length has been checked.
  // Fastest for i = 0, 1, 2, ...
  absl::StatusOr<Range> Open(int64_t i);
  FileWindow& window() { return window_; }

 private:
  struct Target {
    const ShardSet::Group* group;
    const Places* places;
    const Places::Record* record;  // Null if it was not found.
    bool is_checked;
    uint32_t checksum;
    Range bytes;  // In the file, with its length.
  };

  void Prefetch(int64_t first) const;

  const RecordKind kind_;
  const bool consecutive_;
  absl::InlinedVector<Target, 1> targets_;
  absl::InlinedVector<std::shared_ptr<const Places>, 2> borrowed_;
  FileWindow window_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_RECORD_CURSOR_H_
