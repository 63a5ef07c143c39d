#include "runtime/batching/executor.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "runtime/batching/rows.h"
#include "runtime/spans/span.h"

namespace sluice::batching {
namespace {

std::string Text(Duration time) {
  return absl::FormatDuration(absl::Trunc(absl::FromChrono(time), absl::Microseconds(1)));
}

absl::Status Cancelled() { return absl::CancelledError("the request was cancelled"); }

int64_t BytesOf(const Tensor& tensor) {
  int64_t bytes = tensor.byte_size();
  if (tensor.dtype() != DType::kString) return bytes;
  for (const std::string_view text : tensor.values<std::string_view>()) bytes += std::ssize(text);
  return bytes;
}

}  // namespace

Executor::Executor(std::shared_ptr<const Predictor> predictor, Signature signature,
                   ExecutorOptions options, PriorityPool& pool, Clock& clock)
    : predictor_(std::move(predictor)),
      signature_(std::move(signature)),
      options_(std::move(options)),
      pool_(pool),
      clock_(clock),
      queue_(options_.max_batch_size, std::min(options_.enough_rows, options_.max_batch_size)),
      alarm_(clock, [this] {
        std::unique_lock lock(mutex_);
        alarm_time_ = kNever;
        Expire(lock);
        Schedule(clock_.Now());
      }) {}

Executor::~Executor() {
  ChangeRush(1);
  std::unique_lock lock(mutex_);
  settled_.wait(lock, [&] { return unfinished_ == 0; });
}

int64_t Executor::queue_size() const {
  const std::lock_guard lock(mutex_);
  return queue_.size();
}

void Executor::Submit(std::span<Job> jobs) {
  Entries entries;
  std::vector<absl::Status> checks;
  for (Job& job : jobs) {
    Entry& entry = *entries.emplace_back(std::make_unique<Entry>());
    entry.job = std::move(job);
    if (!checks.emplace_back(CheckTensors(signature_.inputs, entry.job.inputs)).ok()) continue;
    entry.kind = KindOfRows(signature_.inputs, entry.job.inputs);
    for (const Tensor& input : entry.job.inputs) entry.bytes += BytesOf(input);
    if (entry.job.cancel.stop_possible()) {
      entry.on_cancel.emplace(entry.job.cancel, [this, &entry] { Cancel(entry); });
    }
  }

  Entries refused;
  std::vector<Outcome> outcomes;
  std::unique_lock lock(mutex_);
  const Time now = clock_.Now();
  unfinished_ += std::ssize(entries);
  for (size_t i = 0; i < entries.size(); ++i) {
    if (absl::Status status = checks[i].ok() ? Admit(*entries[i], now) : checks[i]; status.ok()) {
      queue_.Push(std::move(entries[i]));
    } else {
      refused.push_back(std::move(entries[i]));
      outcomes.push_back({std::move(status)});
    }
  }
  Schedule(now);
  Finish(std::move(refused), outcomes, lock);
}

absl::Status Executor::Admit(Entry& entry, Time now) {
  const Job& job = entry.job;
  if (entry.is_cancelled) return Cancelled();
  if (queue_.size() >= options_.max_queue_size || queue_.bytes() >= options_.max_queue_bytes) {
    return absl::UnavailableError(
        absl::StrCat("the queue is full, with ", queue_.size(), " requests"));
  }
  Duration wait = queue_.CostAhead(job.priority) / options_.engines;
  if (std::ssize(running_) == options_.engines) {
    const Batch* soonest = std::ranges::min(running_, {}, &Batch::expected_end);
    wait += std::max(soonest->expected_end - now, Duration());
  }
  if (queue_.size() > 0 && wait > options_.max_wait) {
    return absl::UnavailableError(absl::StrCat("the queue is full, with ", Text(wait), " of work"));
  }
  entry.cost = costs_.Estimate(entry.kind, now);
  entry.latest_start = job.start_by;
  if (job.finish_by != kNever) {
    entry.latest_start = std::min(job.start_by, job.finish_by - entry.cost);
  }
  if (now + wait > entry.latest_start) {
    return absl::DeadlineExceededError(
        absl::StrCat("the timeout cannot be met: the request would wait ", Text(wait),
                     " and run for ", Text(entry.cost)));
  }
  entry.arrival = now;
  entry.number = next_number_++;
  // Waiting for company may use only half of the time that it has to spare.
  entry.due = After(now, options_.batch_timeout);
  if (entry.latest_start != kNever) {
    entry.due = std::min(entry.due, now + (entry.latest_start - now) / 2);
  }
  return absl::OkStatus();
}

void Executor::Schedule(Time now) {
  SLUICE_COUNTER("serving", "requests waiting", queue_.size());
  Time wake = queue_.NextExpiry();
  const int64_t free_engines = options_.engines - std::ssize(running_);
  if (const Entry* next = queue_.NextDue(rush_ > 0 ? kNever : now); !next) {
    wake = std::min(wake, queue_.NextDueTime());
  } else if (const int64_t priority = next->job.priority;
             std::ssize(turns_) < std::min(free_engines, queue_.size()) ||
             (free_engines > 0 && priority > *turns_.rbegin())) {
    turns_.insert(priority);
    ++unfinished_;
    pool_.Push(priority, [this, priority] { TakeTurn(priority); });
  }
  // An alarm that rings early does no harm, and is cheaper than moving it for each job.
  if (wake < alarm_time_) alarm_.Set(alarm_time_ = wake);
}

void Executor::TakeTurn(int64_t priority) {
  std::unique_lock lock(mutex_);
  Expire(lock);
  turns_.erase(turns_.find(priority));
  const Time now = clock_.Now();
  const Entry* first = queue_.NextDue(rush_ > 0 ? kNever : now);
  if (first && std::ssize(running_) < options_.engines) {
    Batch batch = {.entries = queue_.TakeBatch(*first, now)};
    Run(batch, now, lock);
  } else {
    Schedule(now);
  }
  if (--unfinished_ == 0) settled_.notify_all();
}

void Executor::Run(Batch& batch, Time start, std::unique_lock<std::mutex>& lock) {
  batch.wanted = std::ssize(batch.entries);
  batch.expected_end = start;
  for (const auto& entry : batch.entries) {
    entry->batch = &batch;
    batch.expected_end += entry->cost;
  }
  running_.push_back(&batch);
  std::unique_ptr<Engine> engine;
  if (!idle_engines_.empty()) {
    engine = std::move(idle_engines_.back());
    idle_engines_.pop_back();
  }
  Schedule(start);
  lock.unlock();

  if (!engine) engine = predictor_->NewEngine();
  RunRecord last;
  std::vector<Outcome> outcomes =
      RunBatch(batch, signature_, *engine, clock_, [&](const RunRecord& run) {
        last = run;
        if (options_.on_run) options_.on_run(run);
      });

  lock.lock();
  const Time end = clock_.Now();
  if (last.rows > 0) costs_.Record(batch.entries[0]->kind.key, last.rows, last.predicting, end);
  for (size_t i = 0; i < outcomes.size(); ++i) {
    Entry& entry = *batch.entries[i];
    if (entry.is_cancelled) outcomes[i] = {Cancelled()};
    outcomes[i].queued = start - entry.arrival;
    entry.batch = nullptr;
  }
  std::erase(running_, &batch);
  idle_engines_.push_back(std::move(engine));
  Schedule(end);
  Finish(std::move(batch.entries), outcomes, lock);
}

void Executor::Cancel(Entry& entry) {
  std::unique_lock lock(mutex_);
  entry.is_cancelled = true;
  if (entry.batch && --entry.batch->wanted == 0) entry.batch->stop = true;
  if (!entry.is_queued) return;
  Outcome outcome = {.status = Cancelled(), .queued = clock_.Now() - entry.arrival};
  Entries entries;
  entries.push_back(queue_.Remove(entry));
  Schedule(clock_.Now());
  Finish(std::move(entries), {&outcome, 1}, lock);
}

void Executor::ChangeRush(int change) {
  const std::lock_guard lock(mutex_);
  rush_ += change;
  Schedule(clock_.Now());
}

void Executor::Expire(std::unique_lock<std::mutex>& lock) {
  const Time now = clock_.Now();
  Entries expired = queue_.TakeExpired(now);
  std::vector<Outcome> outcomes;
  for (const auto& entry : expired) {
    const Duration waited = now - entry->arrival;
    outcomes.push_back(
        {.status = absl::DeadlineExceededError(absl::StrCat(
             "the timeout cannot be met: the request has waited ", Text(waited), " in the queue")),
         .queued = waited});
  }
  Finish(std::move(expired), outcomes, lock);
}

void Executor::Finish(Entries entries, std::span<Outcome> outcomes,
                      std::unique_lock<std::mutex>& lock) {
  if (entries.empty()) return;
  lock.unlock();
  for (size_t i = 0; i < entries.size(); ++i) {
    Job& job = entries[i]->job;
    outcomes[i].inputs = std::move(job.inputs);
    std::move(job.done)(std::move(outcomes[i]));
    entries[i].reset();
  }
  lock.lock();
  unfinished_ -= std::ssize(entries);
  if (unfinished_ == 0) settled_.notify_all();
}

}  // namespace sluice::batching
