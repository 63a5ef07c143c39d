#include "runtime/batching/session.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/base/status.h"
#include "runtime/batching/shared_executor.h"
#include "runtime/batching/stages.h"

namespace sluice::batching {
namespace {

// A session's priority comes first, and then how near a request is to its end.
enum Stage { kPreprocess = 0, kPredict = 1, kPostprocess = 2, kRespond = 5, kStages = 10 };

constexpr size_t kMaxTags = 4096;

struct Pending {
  Package package;
  std::any user_data;
  std::string tag;
  int64_t samples = 0;
  Time admitted;
  std::stop_source discard;

  int64_t unprepared = 0;
  int64_t unfinished = 0;
  absl::Status status;
  int64_t failed_sample = 0;
  bool is_answered = false;
};
using PendingPtr = std::shared_ptr<Pending>;

absl::Status TimedOut(std::string_view before) {
  return absl::DeadlineExceededError(absl::StrCat("the timeout passed before ", before));
}

}  // namespace

class Session::Pipeline {
 public:
  Pipeline(SessionDesc desc, std::shared_ptr<SharedExecutor> shared,
           std::shared_ptr<Observer> observer)
      : desc(std::move(desc)),
        shared(std::move(shared)),
        observer(std::move(observer)),
        clock_(this->shared->clock()),
        sequencer_(this->shared->carries(), {.max_idle = kForever, .max_waiting = SIZE_MAX},
                   clock_) {}

  void Drain() {
    const Executor::Rush rush(shared->executor());
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return pending_.empty() && !is_responding_ && !is_submitting_; });
  }

  absl::StatusOr<PendingPtr> Send(Package package, std::any user_data, Time deadline) {
    const int64_t samples = std::ssize(package.samples);
    // An observer that waited for room would be waiting for itself.
    if (!shared->Admit(samples, deadline, /*force=*/IsObserving())) {
      return TimedOut("there was room for the request");
    }
    auto request = std::make_shared<Pending>();
    request->tag = package.tag;
    request->package = std::move(package);
    request->package.timing = {};
    request->user_data = std::move(user_data);
    request->samples = request->unprepared = request->unfinished = samples;

    std::unique_lock lock(mutex_);
    request->admitted = clock_.Now();
    pending_.push_back(request);
    unsubmitted_.push_back(request);
    if (by_tag_.size() >= kMaxTags && !by_tag_.contains(request->tag)) {
      std::erase_if(by_tag_, [](const auto& each) { return each.second.is_idle(); });
    }
    for (ThroughputMeter* meter : {&all_, &by_tag_[request->tag]}) meter->Begin(request->admitted);
    for (int64_t i = 0; i < samples; ++i) {
      shared->pool().Push(Priority(kPreprocess), [this, request, i] { Prepare(request, i); });
    }
    if (samples == 0) SubmitPrepared(lock);
    return request;
  }

  absl::StatusOr<Package> SendAndWait(Package package, Duration timeout) {
    const Time deadline = After(clock_.Now(), timeout);
    SLUICE_ASSIGN_OR_RETURN(const PendingPtr request, Send(std::move(package), {}, deadline));
    std::unique_lock lock(mutex_);
    if (!WaitUntil(clock_, deadline, lock, changed_, [&] { return request->is_answered; })) {
      lock.unlock();
      request->discard.request_stop();
      return TimedOut("the response came");
    }
    if (request->discard.stop_requested()) return absl::CancelledError("the request was discarded");
    SLUICE_RETURN_IF_ERROR(request->status);
    return std::move(request->package);
  }

  absl::Status Wait(std::string_view tag) {
    if (IsObserving()) {
      return absl::FailedPreconditionError("WaitTaskDone: an observer cannot wait for its session");
    }
    const std::vector<PendingPtr> requests = Tagged(tag);
    if (requests.empty()) return absl::OkStatus();
    const Executor::Rush rush(shared->executor());
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return requests.back()->is_answered; });
    return absl::OkStatus();
  }

  std::vector<PendingPtr> Tagged(std::string_view tag) const {
    const std::lock_guard lock(mutex_);
    std::vector<PendingPtr> found;
    std::ranges::copy_if(pending_, std::back_inserter(found),
                         [&](const PendingPtr& request) { return request->tag == tag; });
    return found;
  }

  Latencies GetLatency() const {
    const std::lock_guard lock(mutex_);
    return latencies_;
  }

  Throughput GetThroughput(std::optional<std::string_view> tag) const {
    const std::lock_guard lock(mutex_);
    if (!tag) return all_.Read(clock_.Now());
    const auto found = by_tag_.find(*tag);
    return found == by_tag_.end() ? Throughput() : found->second.Read(clock_.Now());
  }

  Time Now() const { return clock_.Now(); }

  const SessionDesc desc;
  const std::shared_ptr<SharedExecutor> shared;
  const std::shared_ptr<Observer> observer;

 private:
  int64_t Priority(Stage stage) const { return desc.priority * kStages + stage; }
  bool IsObserving() const { return observing_ == std::this_thread::get_id(); }

  static void Note(Duration time, Latency& latency, Duration& longest) {
    latency.Add(time);
    longest = std::max(longest, time);
  }

  static void NoteError(Pending& request, int64_t sample, const absl::Status& status) {
    if (status.ok() || (!request.status.ok() && request.failed_sample < sample)) return;
    request.status = Annotate(status, "sample ", sample);
    request.failed_sample = sample;
  }

  void Prepare(const PendingPtr& request, int64_t i) {
    const Time start = clock_.Now();
    const absl::Status status =
        request->discard.stop_requested()
            ? absl::CancelledError()
            : Preprocess(desc, shared->carries(), request->package.samples[i]);
    const Duration time = clock_.Now() - start;
    std::unique_lock lock(mutex_);
    Note(time, latencies_.preprocess, request->package.timing.preprocess);
    NoteError(*request, i, status);
    if (--request->unprepared == 0) SubmitPrepared(lock);
  }

  // Requests reach the executor whole and in order, by one thread at a time.
  void SubmitPrepared(std::unique_lock<std::mutex>& lock) {
    if (std::exchange(is_submitting_, true)) return;
    while (!unsubmitted_.empty() && unsubmitted_.front()->unprepared == 0) {
      const PendingPtr request = std::move(unsubmitted_.front());
      unsubmitted_.pop_front();
      if (request->status.ok() && request->samples > 0) {
        lock.unlock();
        Submit(request);
        lock.lock();
      } else {
        request->unfinished = 0;
      }
    }
    is_submitting_ = false;
    CheckAndRespond();
  }

  void Submit(const PendingPtr& request) {
    static std::atomic<uint64_t> groups = 0;
    const uint64_t group = desc.strategy == Strategy::kStatic ? ++groups : 0;
    std::vector<Job> jobs;
    jobs.reserve(request->samples);
    for (int64_t i = 0; i < request->samples; ++i) {
      jobs.push_back({.inputs = std::move(request->package.samples[i].tensors),
                      .priority = Priority(kPredict),
                      .group = group,
                      .cancel = request->discard.get_token(),
                      .done = [this, request, i](Outcome outcome) {
                        shared->pool().Push(
                            Priority(kPostprocess),
                            [this, request, i, outcome = std::move(outcome)]() mutable {
                              Finish(*request, i, std::move(outcome));
                            });
                      }});
    }
    if (desc.strategy != Strategy::kSequence) return shared->executor().Submit(jobs);
    const bool starts = request->package.starts_sequence;
    const bool ends = request->package.ends_sequence;
    for (size_t i = 0; i < jobs.size(); ++i) {
      sequencer_.Add({request->tag, starts && i == 0, ends && i + 1 == jobs.size(), true},
                     std::move(jobs[i]),
                     [this](Job job) { shared->executor().Submit(std::move(job)); });
    }
  }

  void Finish(Pending& request, int64_t i, Outcome outcome) {
    const Time start = clock_.Now();
    Sample& sample = request.package.samples[i];
    sample.tensors = std::move(outcome.outputs);
    const bool ran = outcome.status.ok() && !request.discard.stop_requested();
    if (ran) outcome.status = Postprocess(desc, shared->carries(), sample);
    const Duration time = clock_.Now() - start;
    const std::lock_guard lock(mutex_);
    if (Package::Timing& timing = request.package.timing; ran) {
      Note(outcome.queued, latencies_.queue, timing.queue);
      Note(outcome.merging + outcome.predicting + outcome.splitting, latencies_.predict,
           timing.predict);
      Note(time, latencies_.postprocess, timing.postprocess);
    }
    NoteError(request, i, outcome.status);
    --request.unfinished;
    CheckAndRespond();
  }

  bool IsFirstFinished() const {
    return !pending_.empty() && pending_.front()->unfinished == 0 &&
           (unsubmitted_.empty() || unsubmitted_.front() != pending_.front());
  }

  void CheckAndRespond() {
    changed_.notify_all();
    if (is_responding_ || !IsFirstFinished()) return;
    is_responding_ = true;
    shared->pool().Push(Priority(kRespond), [this] {
      std::unique_lock lock(mutex_);
      while (IsFirstFinished()) RespondToFirst(lock);
      is_responding_ = false;
      changed_.notify_all();
    });
  }

  void RespondToFirst(std::unique_lock<std::mutex>& lock) {
    const PendingPtr request = pending_.front();
    const Time now = clock_.Now();
    const bool wanted = !request->discard.stop_requested();
    for (ThroughputMeter* meter : {&all_, &by_tag_[request->tag]}) {
      meter->End(now, wanted, request->samples);
    }
    if (wanted) Note(now - request->admitted, latencies_.request, request->package.timing.request);
    lock.unlock();
    shared->Release(request->samples);
    if (wanted && observer) {
      observing_ = std::this_thread::get_id();
      observer->Response(request->status, std::move(request->package),
                         std::move(request->user_data));
      observing_ = std::thread::id();
    }
    lock.lock();
    request->is_answered = true;
    pending_.pop_front();
    changed_.notify_all();
  }

  Clock& clock_;
  Sequencer sequencer_;
  std::atomic<std::thread::id> observing_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<PendingPtr> pending_;
  std::deque<PendingPtr> unsubmitted_;
  bool is_submitting_ = false;
  bool is_responding_ = false;
  Latencies latencies_;
  ThroughputMeter all_;
  std::map<std::string, ThroughputMeter, std::less<>> by_tag_;
};

Session::Session(SessionDesc desc, std::shared_ptr<SharedExecutor> executor,
                 std::shared_ptr<Observer> observer)
    : pipeline_(
          std::make_unique<Pipeline>(std::move(desc), std::move(executor), std::move(observer))) {}

// The observer may still be calling this session, so the pointer must stay until it has finished.
Session::~Session() { pipeline_->Drain(); }

const std::string& Session::name() const { return pipeline_->desc.name; }
Observer* Session::observer() const { return pipeline_->observer.get(); }
const SharedExecutor* Session::executor() const { return pipeline_->shared.get(); }

absl::Status Session::Request(Package package, std::any user_data, Duration timeout) {
  if (is_synchronous()) {
    return absl::FailedPreconditionError("Request: the session is synchronous; call RequestSync");
  }
  const Time deadline = After(pipeline_->Now(), timeout);
  return pipeline_->Send(std::move(package), std::move(user_data), deadline).status();
}

absl::StatusOr<Package> Session::RequestSync(Package package, Duration timeout) {
  if (!is_synchronous()) {
    return absl::FailedPreconditionError("RequestSync: the session has an observer; call Request");
  }
  if (package.samples.empty()) return InvalidArgument("RequestSync: the package has no samples");
  return pipeline_->SendAndWait(std::move(package), timeout);
}

absl::Status Session::WaitTaskDone(std::string_view tag) { return pipeline_->Wait(tag); }

void Session::DiscardTask(std::string_view tag) {
  for (const PendingPtr& request : pipeline_->Tagged(tag)) request->discard.request_stop();
}

Latencies Session::GetLatency() const { return pipeline_->GetLatency(); }

Throughput Session::GetThroughput(std::optional<std::string_view> tag) const {
  return pipeline_->GetThroughput(tag);
}

}  // namespace sluice::batching
