// The jobs that wait for an engine, and which of them make the next batch. It knows no threads.
#ifndef SLUICE_RUNTIME_BATCHING_JOB_QUEUE_H_
#define SLUICE_RUNTIME_BATCHING_JOB_QUEUE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "runtime/batching/clock.h"
#include "runtime/batching/job.h"
#include "runtime/batching/rows.h"

namespace sluice::batching {

struct Batch;

struct Entry {
  Job job;
  RowKind kind;
  Time arrival;
  Duration cost{};  // An estimate of its run.
  int64_t bytes = 0;
  uint64_t number = 0;  // In the order of arrival.
  // From this time on it waits for no company, and after the other it is too late.
  Time due;
  Time latest_start = kNever;

  bool is_queued = false;
  bool is_cancelled = false;
  Batch* batch = nullptr;  // While it runs.
  // Last, since destroying it waits for a call that may be reading the rest.
  std::optional<std::stop_callback<std::function<void()>>> on_cancel;
};

using Entries = std::vector<std::unique_ptr<Entry>>;

class JobQueue {
 public:
  // A batch has at most `most_rows`, unless one job has more. With `enough_rows`, it is due.
  JobQueue(int64_t most_rows, int64_t enough_rows)
      : most_rows_(most_rows), enough_rows_(enough_rows) {}

  int64_t size() const { return std::ssize(entries_); }
  int64_t bytes() const { return bytes_; }
  // Of all the jobs that would go before a new one of this priority.
  Duration CostAhead(int64_t priority) const;

  void Push(std::unique_ptr<Entry> entry);
  std::unique_ptr<Entry> Remove(const Entry& entry);
  Entries TakeExpired(Time now);

  // The most urgent job that is due at `now`, or null.
  const Entry* NextDue(Time now) const;
  // `first` and the most urgent jobs that can join it, without making one of them late.
  Entries TakeBatch(const Entry& first, Time now);

  // When a job next becomes due, or too late.
  Time NextDueTime() const;
  Time NextExpiry() const;

 private:
  // The negated priority and the number, so that the least goes first.
  using Rank = std::pair<int64_t, uint64_t>;
  using LaneKey = std::pair<uint64_t, std::string>;
  // The jobs that can share a batch.
  struct Lane {
    std::map<Rank, const Entry*> entries;
    int64_t rows = 0;
  };
  using Lanes = std::map<LaneKey, Lane>;
  struct Place {
    std::unique_ptr<Entry> entry;
    Lanes::iterator lane;  // The end, for a job that cannot merge.
  };

  static Rank RankOf(const Entry& entry) { return {-entry.job.priority, entry.number}; }

  const int64_t most_rows_;
  const int64_t enough_rows_;
  std::map<Rank, Place> entries_;
  Lanes lanes_;
  std::set<std::pair<Time, const Entry*>> expiries_;
  std::map<int64_t, Duration, std::greater<>> costs_;  // By priority.
  int64_t bytes_ = 0;
};

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_JOB_QUEUE_H_
