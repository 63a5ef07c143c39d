#include "runtime/spans/recording.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "runtime/spans/buffers.h"

namespace sluice {
namespace {

using spans_internal::Entry;
using Clock = std::chrono::steady_clock;

// Waking for a round takes tens of microseconds, and where no core is idle it holds up the work. So
// spans wait this long, unless they fill the buffers fast.
constexpr std::chrono::milliseconds kPeriod(200);

// A Moment is exact to some 50 ns, so this gives the rate of ticks to 1 part in 20,000.
constexpr std::chrono::milliseconds kCalibration(2);

struct Moment {
  uint64_t ticks = 0;
  Clock::time_point time;
};

// Takes the tightest of several tries, since the thread may be interrupted between the clocks.
Moment Now() {
  Moment best;
  uint64_t least = UINT64_MAX;
  for (int i = 0; i < 8; ++i) {
    const uint64_t before = ReadTicks();
    const Clock::time_point time = Clock::now();
    const uint64_t width = ReadTicks() - before;
    if (width < least) best = {before + width / 2, time};
    least = std::min(least, width);
  }
  return best;
}

// The rate is measured once and never corrected, so that spans that nest in ticks nest in time.
class TickScale {
 public:
  int64_t Nanoseconds(uint64_t ticks) {
    if (ns_per_tick_ == 0) {
      std::this_thread::sleep_until(origin_.time + kCalibration);
      const Moment now = Now();
      ns_per_tick_ = std::chrono::duration<double, std::nano>(now.time - origin_.time).count() /
                     static_cast<double>(now.ticks - origin_.ticks);
    }
    return static_cast<int64_t>(static_cast<int64_t>(ticks - origin_.ticks) * ns_per_tick_);
  }

 private:
  Moment origin_ = Now();
  double ns_per_tick_ = 0;
};

struct Subscriber {
  SpanSink* sink = nullptr;
  uint64_t start = 0;
  int64_t dropped_before = 0;
  bool paused = false;
};

struct Drainer {
  bool stopping = false;
  std::thread thread;
};

struct Collector {
  std::mutex mutex;  // Guards the rest. A fork holds it.
  std::map<const Recording*, Subscriber> subscribers;
  TickScale scale;
  Drainer* drainer = nullptr;

  void UpdateSwitch() const {
    spans_internal::recording = std::ranges::any_of(
        subscribers, [](const auto& subscriber) { return !subscriber.second.paused; });
  }

  void Deliver(const Subscriber& to, int64_t thread, std::string_view name,
               std::span<const Entry> entries) {
    size_t count = 0;
    for (const Entry& entry : entries) {
      if (entry.begin < to.start) continue;
      const int64_t begin = scale.Nanoseconds(entry.begin);
      const int64_t duration =
          entry.end == 0 ? -1 : std::max<int64_t>(scale.Nanoseconds(entry.end) - begin, 0);
      events[count++] = {entry.label, begin, duration, entry.value};
    }
    if (count > 0) to.sink->Take(thread, name, std::span(events).first(count));
  }

  void Round() {
    spans_internal::Drain([&](int64_t thread, std::string_view name, std::span<const Entry> all) {
      for (const auto& [key, subscriber] : subscribers) Deliver(subscriber, thread, name, all);
    });
    for (const auto& [key, subscriber] : subscribers) {
      subscriber.sink->EndRound(spans_internal::DroppedEntries() - subscriber.dropped_before);
    }
  }

  void StartDrainer() {
    drainer = new Drainer;
    try {
      drainer->thread = std::thread([this, own = drainer] {
        pthread_setname_np(pthread_self(), "sluice-spans");
        std::unique_lock lock(mutex);
        for (uint32_t seen = spans_internal::Rings(); !own->stopping;) {
          lock.unlock();
          spans_internal::AwaitRing(seen, kPeriod);
          lock.lock();
          seen = spans_internal::Rings();
          if (!own->stopping) Round();
        }
      });
    } catch (const std::system_error&) {
      // The system allows no more threads. Flush still works, and what does not fit is counted.
      delete std::exchange(drainer, nullptr);
    }
  }

  std::array<SpanEvent, spans_internal::kEntriesPerChunk> events;
};

Collector& TheCollector() {
  static Collector& collector = *[] {
    auto* made = new Collector;
    pthread_atfork([] { TheCollector().mutex.lock(); }, [] { TheCollector().mutex.unlock(); },
                   [] {
                     Collector& child = TheCollector();
                     child.subscribers.clear();
                     child.UpdateSwitch();
                     child.drainer = nullptr;  // Its thread can be neither joined nor detached.
                     spans_internal::ForgetAllChunks();
                     child.mutex.unlock();
                   });
    return made;
  }();
  return collector;
}

}  // namespace

Recording::Recording(SpanSink& sink) {
  Collector& collector = TheCollector();
  const std::lock_guard lock(collector.mutex);
  collector.subscribers[this] = {&sink, ReadTicks(), spans_internal::DroppedEntries()};
  if (!collector.drainer) collector.StartDrainer();
  collector.UpdateSwitch();
}

Recording::~Recording() {
  Collector& collector = TheCollector();
  std::unique_lock lock(collector.mutex);
  if (!collector.subscribers.contains(this)) return;
  collector.Round();
  collector.subscribers.erase(this);
  collector.UpdateSwitch();
  if (!collector.subscribers.empty() || !collector.drainer) return;
  const std::unique_ptr<Drainer> drainer(std::exchange(collector.drainer, nullptr));
  drainer->stopping = true;
  lock.unlock();
  spans_internal::Ring();
  drainer->thread.join();
}

void Recording::Flush() {
  Collector& collector = TheCollector();
  const std::lock_guard lock(collector.mutex);
  if (collector.subscribers.contains(this)) collector.Round();
}

void Recording::SetPaused(bool paused) {
  Collector& collector = TheCollector();
  const std::lock_guard lock(collector.mutex);
  const auto found = collector.subscribers.find(this);
  if (found == collector.subscribers.end()) return;
  found->second.paused = paused;
  collector.UpdateSwitch();
}

}  // namespace sluice
