#include "runtime/batching/statistics.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>

namespace sluice::batching {
namespace {

// Each doubling of the time has 64 buckets.
constexpr int kBits = 6;
constexpr std::chrono::milliseconds kTick(100);

size_t BucketOf(uint64_t ns) {
  const int shift = std::max(static_cast<int>(std::bit_width(ns)) - kBits - 1, 0);
  return (static_cast<size_t>(shift) << kBits) + (ns >> shift);
}

Duration TopOf(size_t bucket) {
  const size_t shift = std::max<size_t>(bucket >> kBits, 1) - 1;
  return Duration(((bucket - (shift << kBits) + 1) << shift) - 1);
}

double Rate(int64_t count, Duration time) {
  return time > Duration() ? count / std::chrono::duration<double>(time).count() : 0;
}

}  // namespace

void Latency::Add(Duration time) {
  const size_t bucket = BucketOf(time.count());
  if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
  ++buckets_[bucket];
  ++count_;
  total_ += time;
  min_ = std::min(min_, time);
  max_ = std::max(max_, time);
}

Duration Latency::Percentile(double percent) const {
  double left = std::max(std::ceil(count_ * percent / 100), 1.0);
  for (size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    left -= buckets_[bucket];
    if (left <= 0) return std::min(TopOf(bucket), max_);
  }
  return max_;
}

void ThroughputMeter::Begin(Time now) {
  if (pending_++ == 0) busy_since_ = now;
}

void ThroughputMeter::End(Time now, bool answered, int64_t samples) {
  if (--pending_ == 0) busy_ += now - busy_since_;
  if (!answered) return;
  const int64_t number = now.time_since_epoch() / kTick;
  Tick& tick = ticks_[number % ticks_.size()];
  if (tick.number != number) tick = {number};
  for (Tick* count : {&tick, &total_}) {
    ++count->requests;
    count->samples += samples;
  }
}

Throughput ThroughputMeter::Read(Time now) const {
  Tick recent;
  for (const Tick& tick : ticks_) {
    if (now.time_since_epoch() / kTick - tick.number >= std::ssize(ticks_)) continue;
    recent.requests += tick.requests;
    recent.samples += tick.samples;
  }
  const Duration busy = busy_ + (is_idle() ? Duration() : now - busy_since_);
  const Duration window = kTick * std::ssize(ticks_);
  return {total_.requests,
          total_.samples,
          Rate(total_.requests, busy),
          Rate(total_.samples, busy),
          Rate(recent.requests, window),
          Rate(recent.samples, window)};
}

}  // namespace sluice::batching
