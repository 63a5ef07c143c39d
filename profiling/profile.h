// Where the time and the memory of one run go. report.h prints it.
#ifndef SLUICE_PROFILING_PROFILE_H_
#define SLUICE_PROFILING_PROFILE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sluice::profiling {

enum class Arithmetic : uint8_t { kFloat32, kFloat64, kInt8, kInt16 };

// A cache, or main memory.
struct MemoryLevel {
  std::string name;
  int64_t bytes = 0;  // What the threads have of it together. 0 for main memory.
  double gbps = 0;
};

// The most that a number of threads were measured to do together.
struct Machine {
  std::string cpu;
  std::string instruction_set;
  std::array<double, 4> gflops = {};  // By Arithmetic.
  std::vector<MemoryLevel> levels;    // Nearest first.
};

// One row of the table. Amounts are for one run, over all the calls in it. Only `name` and `ns` are
// needed: a column in which no row has anything is left out.
struct StepProfile {
  std::string name;
  std::string op;
  std::vector<std::string> origins;  // The nodes of the user's model whose work it does.
  std::string kernel;
  std::vector<std::string> inputs;  // As "float32[1,3,224,224]".
  std::vector<std::string> outputs;
  int depth = 0;  // In a subgraph: one more than the row before it that owns the subgraph.
  double calls = 1;
  double ns = 0;  // Without that of the steps in its subgraphs.
  int64_t operations = 0;
  Arithmetic arithmetic = Arithmetic::kFloat32;
  int64_t bytes = 0;         // Read and written.
  int64_t weight_bytes = 0;  // The constants among those.
  double busy_threads = 0;   // How many were working on it, on average. 0 if unknown.
};

// Time in a run that is no step's.
struct Overhead {
  std::string name;
  double ns = 0;
};

struct NamedTensor {
  std::string name;
  std::string type;
  int64_t bytes = 0;
};

// The moment at which a run's tensors take most memory.
struct PeakMemory {
  std::string step;
  int64_t bytes = 0;
  int64_t weight_bytes = 0;          // Of the whole model, and not among `bytes`.
  std::vector<NamedTensor> tensors;  // Largest first.
};

// One stage of loading.
struct Stage {
  std::string name;
  double ns = 0;
};

struct Profile {
  std::string model;
  std::vector<NamedTensor> inputs;
  int threads = 0;  // 0 if unknown.
  int64_t runs = 0;
  double latency_ns = 0;             // `steps` and `overheads` add up to it.
  double unrecorded_latency_ns = 0;  // Of runs with the profiler off. 0 if there were none.
  int64_t dropped_events = 0;
  std::vector<StepProfile> steps;  // In running order.
  std::vector<Overhead> overheads;
  std::vector<Stage> loading;
  std::optional<Machine> machine;
  std::optional<PeakMemory> memory;
};

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_PROFILE_H_
