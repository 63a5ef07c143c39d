// What follows from a profile: how fast each step could be, and which are worth work.
#ifndef SLUICE_PROFILING_ANALYSIS_H_
#define SLUICE_PROFILING_ANALYSIS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profiling/profile.h"

namespace sluice::profiling {

inline constexpr std::string_view kArithmeticNames[] = {"float32", "float64", "int8", "int16"};

// Time and work, with the least time that the machine's peaks allow for that work.
struct Cost {
  double ns = 0;
  double operations = 0;
  double bytes = 0;
  double compute_ns = 0;
  double memory_ns = 0;
  double bound_ns = 0;  // For a step, the greater of those two.

  Cost& operator+=(const Cost& other);

  double gflops() const { return ns > 0 ? operations / ns : 0; }
  double gbps() const { return ns > 0 ? bytes / ns : 0; }
  double lost_ns() const { return ns > bound_ns ? ns - bound_ns : 0; }
  // "compute", "memory", or nothing if there is no bound.
  std::string_view limit() const;
};

// The bytes that one run touches, as far as `profile` tells.
int64_t Footprint(const Profile& profile);

struct OperatorCost {
  std::string op;
  int64_t steps = 0;
  Cost cost;
};

struct Loss {
  size_t step = 0;
  std::string advice;
};

struct Analysis {
  std::vector<Cost> steps;
  std::vector<OperatorCost> operators;  // Slowest first.
  Cost total;
  std::vector<Loss> losses;  // The ten that lose most, in that order. None without a machine.
};

Analysis Analyze(const Profile& profile);

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_ANALYSIS_H_
