#include "runtime/batching/shared_executor.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "runtime/base/status.h"

namespace sluice::batching {
namespace {

// Enough to keep the stages before and after the engines busy, as in CNIS.
constexpr int64_t kBatchesPerEngine = 12;
constexpr int kMaxEngines = 1024;
constexpr int64_t kMaxBatchSize = 1 << 20;

absl::Status CheckRange(std::string_view name, int64_t value, int64_t least, int64_t most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return InvalidArgument(name, ": expected ", least, " to ", most, ", found ", value);
}

absl::Status Check(const SessionDesc& desc) {
  if (!desc.model) return InvalidArgument("model: expected one, found null");
  SLUICE_RETURN_IF_ERROR(CheckRange("priority", desc.priority, 0, 9));
  SLUICE_RETURN_IF_ERROR(CheckRange("engines", desc.engines, 1, kMaxEngines));
  SLUICE_RETURN_IF_ERROR(
      CheckRange("max_batch_size", desc.max_batch_size.value_or(1), 1, kMaxBatchSize));
  if (desc.batch_timeout < Duration()) return InvalidArgument("batch_timeout: it is negative");
  if (desc.strategy != Strategy::kSequence && !desc.states.empty()) {
    return InvalidArgument("states: only Strategy::kSequence has them");
  }
  return absl::OkStatus();
}

ExecutorOptions OptionsOf(const SessionDesc& desc) {
  const bool merges = desc.model->signature().obstacle_to_merging.empty();
  return {.engines = desc.engines,
          .max_batch_size = desc.max_batch_size.value_or(merges ? kDefaultBatchSize : 1),
          .batch_timeout = desc.strategy == Strategy::kStatic ? Duration() : desc.batch_timeout};
}

}  // namespace

absl::StatusOr<std::shared_ptr<SharedExecutor>> SharedExecutor::Create(const SessionDesc& desc,
                                                                       PriorityPool& pool,
                                                                       Clock& clock) {
  SLUICE_RETURN_IF_ERROR(Check(desc));
  Signature signature = desc.model->signature();
  std::vector<Carry> carries;
  for (const State& state : desc.states) {
    SLUICE_ASSIGN_OR_RETURN(
        Carry carry,
        Annotate(Carry::Find(signature, state.input, state.output, state.initial), "states"));
    if (std::ranges::count(carries, carry.input, &Carry::input) > 0) {
      return InvalidArgument("states: input '", state.input, "' is there twice");
    }
    carries.push_back(std::move(carry));
  }
  return std::shared_ptr<SharedExecutor>(
      new SharedExecutor(desc, std::move(signature), std::move(carries), pool, clock));
}

SharedExecutor::SharedExecutor(const SessionDesc& desc, Signature signature,
                               std::vector<Carry> carries, PriorityPool& pool, Clock& clock)
    : model_(desc.model.get()),
      strategy_(desc.strategy),
      carries_(std::move(carries)),
      pool_(pool),
      clock_(clock),
      executor_(desc.model, std::move(signature), OptionsOf(desc), pool, clock) {}

bool SharedExecutor::IsLike(const SharedExecutor& other) const {
  const auto settings = [](const SharedExecutor& each) {
    const ExecutorOptions& options = each.executor_.options();
    return std::tie(each.model_, each.strategy_, each.carries_, options.engines,
                    options.max_batch_size, options.batch_timeout);
  };
  return settings(*this) == settings(other);
}

bool SharedExecutor::Admit(int64_t samples, Time deadline, bool force) {
  const ExecutorOptions& options = executor_.options();
  const int64_t limit = kBatchesPerEngine * options.engines * options.max_batch_size;
  const auto has_room = [&] { return force || std::max(samples_, requests_) < limit; };
  std::unique_lock lock(mutex_);
  if (!has_room()) {
    // Nothing else may come to fill the batches that hold the room.
    const Executor::Rush rush(executor_);
    if (!WaitUntil(clock_, deadline, lock, room_, has_room)) return false;
  }
  samples_ += samples;
  ++requests_;
  return true;
}

void SharedExecutor::Release(int64_t samples) {
  const std::lock_guard lock(mutex_);
  samples_ -= samples;
  --requests_;
  room_.notify_all();
}

bool WaitUntil(Clock& clock, Time deadline, std::unique_lock<std::mutex>& lock,
               std::condition_variable& changed, absl::FunctionRef<bool()> is_done) {
  const auto is_over = [&] { return is_done() || clock.Now() >= deadline; };
  // The lock is let go of for the alarm to end, and `is_done` may not outlast that.
  while (!is_over()) {
    std::mutex& mutex = *lock.mutex();
    {
      Clock::Alarm alarm(clock, [&] {
        const std::lock_guard held(mutex);
        changed.notify_all();
      });
      alarm.Set(deadline);
      changed.wait(lock, is_over);
      lock.unlock();
    }
    lock.lock();
  }
  return is_done();
}

}  // namespace sluice::batching
