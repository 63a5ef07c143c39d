#include "graph_engine/profile/span_log.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "graph_engine/executor/step_labels.h"

namespace sluice {

SpanLog::SpanLog() : own_thread_(syscall(SYS_gettid)), trace_{"sluice", getpid()} {}

void SpanLog::Take(int64_t thread, std::string_view name, std::span<const SpanEvent> events) {
  const std::lock_guard lock(mutex_);
  trace_.thread_names.try_emplace(thread, name);
  for (const SpanEvent& event : events) {
    if (event.is_counter()) continue;
    full_ |= trace_.slices.size() == kMaxSlices;
    if (!full_) Keep(thread, event);
    if (thread != own_thread_ || event.label->category != kStepCategory) continue;
    if (event.value >= std::ssize(stretch_.step_ns)) stretch_.step_ns.resize(event.value + 1);
    stretch_.step_ns[event.value] += event.duration_ns;
  }
}

void SpanLog::Keep(int64_t thread, const SpanEvent& event) {
  const SpanLabel& label = *event.label;
  const auto [entry, added] = labels_.try_emplace(&label, trace_.labels.size());
  if (added) {
    trace_.labels.push_back(
        {std::string(label.category), std::string(label.name), std::string(label.detail)});
  }
  trace_.slices.push_back({entry->second, thread, event.begin_ns, event.duration_ns});
  if (event.value != kNoSpanValue) trace_.slices.back().value = event.value;
}

void SpanLog::EndRound(int64_t dropped) {
  const std::lock_guard lock(mutex_);
  dropped_ = dropped;
}

SpanLog::Stretch SpanLog::EndStretch(size_t steps) {
  const std::lock_guard lock(mutex_);
  if (++stretches_ > 2 && full_) trace_.slices.resize(stretch_.first_slice);
  stretch_.end_slice = trace_.slices.size();
  stretch_.step_ns.resize(steps);
  return std::exchange(stretch_, {std::vector<double>(steps), trace_.slices.size()});
}

}  // namespace sluice
