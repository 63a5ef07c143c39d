#include "mindrecord/locator.h"

#include <utility>

#include "mindrecord/fork_locks.h"

namespace sluice::mindrecord {
namespace {

// Threads that read in order straddle two groups, or more if the groups are small.
constexpr size_t kMinBorrowed = 2;
constexpr int64_t kMaxBorrowedBytes = 512 << 10;

int64_t BytesOf(const Places& places) {
  return int64_t{sizeof(Places)} + std::ssize(places.records) * int64_t{sizeof(Places::Record)};
}

}  // namespace

Locator::Locator(const ShardSet& shards, RecordKind kind, std::vector<int> parts, bool checked_only)
    : shards_(shards),
      kind_(kind),
      parts_(std::move(parts)),
      checked_only_(checked_only),
      slots_(shards.groups().size()) {}

Places Locator::Load(int64_t group) const {
  const auto& [shard, in_shard, rows] = shards_.groups()[group];
  const absl::StatusOr<std::optional<GroupChecksums>> checksums =
      shard->ReadChecksums(shards_.header().schema, in_shard, kind_);
  if (!checksums.ok()) return {.error = checksums.status()};
  if (checked_only_ && !checksums->has_value()) return {};
  return FindPlaces(shard->file(), in_shard, kind_, *checksums, parts_);
}

std::shared_ptr<const Places> Locator::Find(int64_t group, bool keep) {
  Slot& slot = slots_[group];
  std::unique_lock lock(ReaderStateMutex());
  if (slot.places == nullptr) {
    lock.unlock();
    auto places = std::make_shared<const Places>(Load(group));
    lock.lock();
    if (slot.places == nullptr) {
      slot.places = std::move(places);
      keep = keep || slot.was_dropped;
      if (!keep) {
        borrowed_.push_back(group);
        borrowed_bytes_ += BytesOf(*slot.places);
        DropOldest();
      }
    }
  }
  if (keep) slot.kept.store(slot.places.get(), std::memory_order_release);
  return slot.places;
}

void Locator::DropOldest() {
  while (borrowed_.size() > kMinBorrowed && borrowed_bytes_ > kMaxBorrowedBytes) {
    Slot& slot = slots_[borrowed_.front()];
    borrowed_.pop_front();
    borrowed_bytes_ -= BytesOf(*slot.places);
    if (slot.kept != nullptr) continue;
    slot.places = nullptr;
    slot.was_dropped = true;
  }
}

bool Locator::ChecksumsLookForeign(int64_t group) {
  std::optional<bool>& known = slots_[group].looks_foreign;
  std::unique_lock lock(ReaderStateMutex());
  if (known) return *known;
  lock.unlock();
  const auto& [shard, in_shard, rows] = shards_.groups()[group];
  const std::optional<GroupChecksums> checksums =
      shard->ReadChecksums(shards_.header().schema, in_shard, kind_).value_or(std::nullopt);
  const bool foreign = checksums && LookForeign(shard->file(), in_shard, *checksums);
  lock.lock();
  known = foreign;
  return foreign;
}

}  // namespace sluice::mindrecord
