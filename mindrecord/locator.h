// Remembering where the records of one kind lie, and their checksums, by row group.
#ifndef SLUICE_MINDRECORD_LOCATOR_H_
#define SLUICE_MINDRECORD_LOCATOR_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "mindrecord/header.h"
#include "mindrecord/places.h"
#include "mindrecord/shard_set.h"

namespace sluice::mindrecord {

// A group is either kept for good, at 8 bytes a row, and then is found without a lock; or it is
// borrowed, and dropped soon after. Thread-safe. Two threads may both look for the same group: that
// takes no longer than for one to wait, and a forked child has nobody to wait for.
class Locator {
 public:
  // `parts` is as for FindPlaces. With `checked_only`, no record is found in a group that has no
  // checksums.
  Locator(const ShardSet& shards, RecordKind kind, std::vector<int> parts,
          bool checked_only = false);

  RecordKind kind() const { return kind_; }
  bool checked_only() const { return checked_only_; }

  // For rows at random. The result lasts as long as the locator.
  const Places& Keep(int64_t group) {
    const Places* kept = slots_[group].kept.load(std::memory_order_acquire);
    return kept != nullptr ? *kept : *Find(group, /*keep=*/true);
  }

  // For rows in order. A group that is borrowed again after it was dropped is kept.
  std::shared_ptr<const Places> Borrow(int64_t group) { return Find(group, /*keep=*/false); }

  // LookForeign, for a group with a record that does not match.
  bool ChecksumsLookForeign(int64_t group);

 private:
  struct Slot {
    std::atomic<const Places*> kept = nullptr;
    std::shared_ptr<const Places> places;
    bool was_dropped = false;
    std::optional<bool> looks_foreign;
  };

  std::shared_ptr<const Places> Find(int64_t group, bool keep);
  Places Load(int64_t group) const;
  void DropOldest();

  const ShardSet& shards_;
  const RecordKind kind_;
  const std::vector<int> parts_;
  const bool checked_only_;

  // Guarded by ReaderStateMutex, but for reading `kept`.
  std::vector<Slot> slots_;
  std::deque<int64_t> borrowed_;  // The oldest comes first.
  int64_t borrowed_bytes_ = 0;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_LOCATOR_H_
