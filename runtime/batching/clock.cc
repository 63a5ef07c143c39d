#include "runtime/batching/clock.h"

#include <pthread.h>

namespace sluice::batching {
namespace {

class RealClock final : public Clock {
 public:
  RealClock() {
    std::thread([this] { Watch(); }).detach();
  }

  Time Now() const override { return std::chrono::steady_clock::now(); }

 private:
  [[noreturn]] void Watch() {
    pthread_setname_np(pthread_self(), "sluice-clock");
    for (std::unique_lock lock(mutex_);; RingDue(lock)) {
      changed_.wait_until(lock, std::min(NextAlarm(), Now() + std::chrono::hours(1)));
    }
  }
};

}  // namespace

Clock& Clock::Real() {
  static Clock& clock = *new RealClock;
  return clock;
}

void Clock::RingDue(std::unique_lock<std::mutex>& lock) {
  while (NextAlarm() <= Now()) {
    Alarm* alarm = alarms_.extract(alarms_.begin()).value().second;
    alarm->time_ = kNever;
    ringing_ = alarm;
    lock.unlock();
    alarm->ring_();
    lock.lock();
    ringing_ = nullptr;
    changed_.notify_all();
  }
}

Clock::Alarm::~Alarm() {
  std::unique_lock lock(clock_.mutex_);
  clock_.changed_.wait(lock, [&] { return clock_.ringing_ != this; });
  clock_.alarms_.erase({time_, this});
}

void Clock::Alarm::Set(Time time) {
  const std::lock_guard lock(clock_.mutex_);
  if (time < clock_.NextAlarm()) clock_.changed_.notify_all();
  clock_.alarms_.erase({std::exchange(time_, time), this});
  if (time != kNever) clock_.alarms_.emplace(time, this);
}

}  // namespace sluice::batching
