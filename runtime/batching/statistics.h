// Latency and throughput, in constant memory.
#ifndef SLUICE_RUNTIME_BATCHING_STATISTICS_H_
#define SLUICE_RUNTIME_BATCHING_STATISTICS_H_

#include <array>
#include <cstdint>
#include <vector>

#include "runtime/batching/clock.h"

namespace sluice::batching {

class Latency {
 public:
  void Add(Duration time);

  int64_t count() const { return count_; }
  Duration total() const { return total_; }
  Duration min() const { return count_ > 0 ? min_ : Duration(); }
  Duration max() const { return max_; }
  // The time that `percent` in a hundred did not exceed, overstated by at most 1.6%.
  Duration Percentile(double percent) const;

 private:
  std::vector<int64_t> buckets_;
  int64_t count_ = 0;
  Duration total_{};
  Duration min_ = kForever;
  Duration max_{};
};

struct Throughput {
  // Those answered.
  int64_t requests = 0;
  int64_t samples = 0;
  // Over the time in which a request was pending.
  double requests_per_second = 0;
  double samples_per_second = 0;
  // Over the last two seconds.
  double recent_requests_per_second = 0;
  double recent_samples_per_second = 0;
};

class ThroughputMeter {
 public:
  void Begin(Time now);
  // Of a request that was discarded, only the time counts.
  void End(Time now, bool answered, int64_t samples);

  bool is_idle() const { return pending_ == 0; }
  Throughput Read(Time now) const;

 private:
  // What was answered in one tenth of a second.
  struct Tick {
    int64_t number = -1;
    int64_t requests = 0;
    int64_t samples = 0;
  };

  int64_t pending_ = 0;
  Time busy_since_;
  Duration busy_{};
  Tick total_;
  std::array<Tick, 20> ticks_;
};

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_STATISTICS_H_
