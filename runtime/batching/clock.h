// Time, as something that a test can own.
#ifndef SLUICE_RUNTIME_BATCHING_CLOCK_H_
#define SLUICE_RUNTIME_BATCHING_CLOCK_H_

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

namespace sluice::batching {

using Time = std::chrono::steady_clock::time_point;
using Duration = std::chrono::nanoseconds;

inline constexpr Duration kForever = Duration::max();
inline constexpr Time kNever = Time::max();

// It saturates at kNever.
inline Time After(Time start, Duration wait) {
  return wait >= kNever - start ? kNever : start + wait;
}

// Thread-safe. It must outlive its alarms.
class Clock {
 public:
  // Calls a function, on the clock's thread, once the time that was last set has come.
  class Alarm {
   public:
    Alarm(Clock& clock, std::function<void()> ring) : clock_(clock), ring_(std::move(ring)) {}
    Alarm(const Alarm&) = delete;
    Alarm& operator=(const Alarm&) = delete;
    // Waits for a call that is under way, so the caller must hold no lock that the function takes.
    ~Alarm();

    // kNever turns it off.
    void Set(Time time);

   private:
    friend class Clock;

    Clock& clock_;
    const std::function<void()> ring_;
    Time time_ = kNever;
  };

  virtual ~Clock() = default;

  static Clock& Real();

  virtual Time Now() const = 0;

 protected:
  // Calls the alarms that are due, in order. One thread does so at a time.
  void RingDue(std::unique_lock<std::mutex>& lock);
  Time NextAlarm() const { return alarms_.empty() ? kNever : alarms_.begin()->first; }

  std::mutex mutex_;
  std::condition_variable changed_;

 private:
  std::set<std::pair<Time, Alarm*>> alarms_;
  const Alarm* ringing_ = nullptr;
};

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_CLOCK_H_
