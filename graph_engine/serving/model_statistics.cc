#include "graph_engine/serving/model_statistics.h"

#include <chrono>

namespace sluice::serving {
namespace {

constexpr size_t kMaxBatchSizes = 1024;

template <typename Times>
void AddStages(const Times& times, Counts::Stages& stages) {
  stages.merging.Add(times.merging);
  stages.predicting.Add(times.predicting);
  stages.splitting.Add(times.splitting);
}

Counts::Failure KindOf(const absl::Status& status, const batching::Outcome* outcome) {
  if (absl::IsCancelled(status)) return Counts::kCancelled;
  if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) return Counts::kRejected;
  return outcome && !outcome->status.ok() ? Counts::kBackend : Counts::kOther;
}

}  // namespace

void ModelStatistics::AddRun(const batching::RunRecord& run) {
  const std::lock_guard lock(mutex_);
  ++counts_.runs;
  if (counts_.batches.size() < kMaxBatchSizes || counts_.batches.contains(run.rows)) {
    AddStages(run, counts_.batches[run.rows]);
  }
}

void ModelStatistics::AddRequest(const absl::Status& status, const batching::Outcome* outcome,
                                 int64_t rows, batching::Duration time) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const std::lock_guard lock(mutex_);
  counts_.last_request_ms = now / std::chrono::milliseconds(1);
  if (!status.ok()) {
    counts_.fail.Add(time);
    ++counts_.failures[KindOf(status, outcome)];
    return;
  }
  counts_.success.Add(time);
  counts_.rows += rows;
  counts_.queue.Add(outcome->queued);
  AddStages(*outcome, counts_.requests);
}

Counts ModelStatistics::Read() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

}  // namespace sluice::serving
