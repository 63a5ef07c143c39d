// Timing one thing.
#ifndef SLUICE_RUNTIME_BASE_STOPWATCH_H_
#define SLUICE_RUNTIME_BASE_STOPWATCH_H_

#include <chrono>

namespace sluice {

// It runs from its construction.
class Stopwatch {
 public:
  double ns() const {
    return std::chrono::duration<double, std::nano>(Clock::now() - start_).count();
  }
  double seconds() const { return ns() / 1e9; }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

}  // namespace sluice

#endif  // SLUICE_RUNTIME_BASE_STOPWATCH_H_
