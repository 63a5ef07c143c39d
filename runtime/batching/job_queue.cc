#include "runtime/batching/job_queue.h"

#include <algorithm>

namespace sluice::batching {

Duration JobQueue::CostAhead(int64_t priority) const {
  Duration sum{};
  for (auto at = costs_.begin(); at != costs_.end() && at->first >= priority; ++at) {
    sum += at->second;
  }
  return sum;
}

void JobQueue::Push(std::unique_ptr<Entry> entry) {
  const Rank rank = RankOf(*entry);
  auto lane = lanes_.end();
  if (entry->kind.can_merge && entry->kind.rows < most_rows_) {
    lane = lanes_.try_emplace({entry->job.group, entry->kind.key}).first;
    lane->second.entries.emplace(rank, entry.get());
    lane->second.rows += entry->kind.rows;
  }
  if (entry->latest_start != kNever) expiries_.emplace(entry->latest_start, entry.get());
  if (entry->cost > Duration()) costs_[entry->job.priority] += entry->cost;
  bytes_ += entry->bytes;
  entry->is_queued = true;
  entries_.emplace(rank, Place{std::move(entry), lane});
}

std::unique_ptr<Entry> JobQueue::Remove(const Entry& entry) {
  Place place = std::move(entries_.extract(RankOf(entry)).mapped());
  if (place.lane != lanes_.end()) {
    Lane& lane = place.lane->second;
    lane.entries.erase(RankOf(entry));
    lane.rows -= entry.kind.rows;
    if (lane.entries.empty()) lanes_.erase(place.lane);
  }
  expiries_.erase({entry.latest_start, &entry});
  if (entry.cost > Duration()) {
    Duration& cost = costs_[entry.job.priority];
    cost -= entry.cost;
    if (cost == Duration()) costs_.erase(entry.job.priority);
  }
  bytes_ -= entry.bytes;
  place.entry->is_queued = false;
  return std::move(place.entry);
}

Entries JobQueue::TakeExpired(Time now) {
  Entries expired;
  while (NextExpiry() <= now) expired.push_back(Remove(*expiries_.begin()->second));
  return expired;
}

const Entry* JobQueue::NextDue(Time now) const {
  for (const auto& [rank, place] : entries_) {
    if (place.entry->due <= now || place.lane == lanes_.end() ||
        place.lane->second.rows >= enough_rows_) {
      return place.entry.get();
    }
  }
  return nullptr;
}

Entries JobQueue::TakeBatch(const Entry& first, Time now) {
  std::vector<const Entry*> chosen = {&first};
  if (const auto lane = entries_.at(RankOf(first)).lane; lane != lanes_.end()) {
    int64_t rows = first.kind.rows;
    Time finish = now + first.cost;
    Time finish_by = first.job.finish_by;
    for (const auto& [rank, entry] : lane->second.entries) {
      if (entry == &first) continue;
      rows += entry->kind.rows;
      finish += entry->cost;
      finish_by = std::min(finish_by, entry->job.finish_by);
      if (rows > most_rows_ || finish > finish_by) break;
      chosen.push_back(entry);
    }
  }
  Entries batch;
  batch.reserve(chosen.size());
  for (const Entry* entry : chosen) batch.push_back(Remove(*entry));
  return batch;
}

Time JobQueue::NextDueTime() const {
  Time next = kNever;
  for (const auto& [rank, place] : entries_) next = std::min(next, place.entry->due);
  return next;
}

Time JobQueue::NextExpiry() const {
  return expiries_.empty() ? kNever : expiries_.begin()->first + Duration(1);
}

}  // namespace sluice::batching
