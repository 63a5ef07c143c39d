#include "profiling/machine.h"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <numeric>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "profiling/peak_loops.h"
#include "runtime/base/status.h"
#include "runtime/base/stopwatch.h"
#include "runtime/kernels/instruction_set.h"
#include "runtime/tensor/buffer.h"
#include "runtime/threads/cores.h"

namespace sluice::profiling {
namespace {

// A trial lasts some 200 us: long beside the start of a loop, and short enough that on a busy
// machine some go undisturbed.
constexpr int64_t kTrialRounds = 1 << 16;
constexpr int64_t kTrialBytes = 16 << 20;
constexpr double kTrialsSeconds = 0.03;
constexpr int kMinTrials = 3;

// The most units a nanosecond that all tasks did together. `task` returns the units that it did.
// On a machine so busy that they never ran together, their own rates are added up.
double BestRate(ThreadPool& pool, int tasks, absl::FunctionRef<int64_t(int64_t index)> task) {
  double together = 0;
  double apart = 0;
  std::vector<double> rates(tasks);
  const Stopwatch all;
  for (int trial = 0; trial < kMinTrials || all.seconds() < kTrialsSeconds; ++trial) {
    std::atomic<int64_t> units = 0;
    const Stopwatch watch;
    pool.ForEach(tasks, [&](int64_t index, int /*thread*/) {
      const Stopwatch own_watch;
      const int64_t own_units = task(index);
      rates[index] = own_units / own_watch.ns();
      units += own_units;
    });
    const double rate = units / watch.ns();
    const double sum = std::reduce(rates.begin(), rates.end());
    if (rate > 0.8 * sum) together = std::max(together, rate);
    apart = std::max(apart, sum);
  }
  return together > 0 ? together : apart;
}

absl::StatusOr<double> Bandwidth(ThreadPool& pool, int tasks, int64_t bytes) {
  const int64_t each = std::max<int64_t>(bytes / 4 / tasks / kWordsPerBlock, 1) * kWordsPerBlock;
  SLUICE_ASSIGN_OR_RETURN(const Buffer buffer, Buffer::Allocate(each * tasks * 4));
  const auto share = [&](int64_t index) {
    return std::span(reinterpret_cast<uint32_t*>(buffer.data()) + index * each, each);
  };
  pool.ForEach(tasks, [&](int64_t index, int /*thread*/) { std::ranges::fill(share(index), 1); });
  const int64_t rounds = std::max<int64_t>(kTrialBytes / 4 / each, 1);
  return std::max(BestRate(pool, tasks, [&](int64_t i) { return ReadWords(share(i), rounds); }),
                  BestRate(pool, tasks, [&](int64_t i) { return AddWords(share(i), rounds); }));
}

std::string CpuName() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) {
      return std::string(absl::StripAsciiWhitespace(line.substr(line.find(':') + 1)));
    }
  }
  return "unknown";
}

// Zero if it is not known. On AMD's CPUs, sysconf gives the sum over a socket's separate caches.
int64_t CacheBytes(int level) {
  for (int index = 0;; ++index) {
    const std::string folder = absl::StrCat("/sys/devices/system/cpu/cpu0/cache/index", index);
    int found = 0;
    int64_t kibibytes = 0;
    std::string type;
    if (!(std::ifstream(folder + "/level") >> found)) return 0;
    std::ifstream(folder + "/type") >> type;
    std::ifstream(folder + "/size") >> kibibytes;
    if (found == level && type != "Instruction") return kibibytes << 10;
  }
}

}  // namespace

absl::StatusOr<Machine> MeasureMachine(ThreadPool& pool, int64_t footprint) {
  Machine machine = {CpuName(), std::string(kernels::InstructionSetName())};
  const int cores = std::min(pool.threads(), AvailableCores());
  for (size_t kind = 0; kind < machine.gflops.size(); ++kind) {
    machine.gflops[kind] = BestRate(pool, cores, [&](int64_t) {
      return MultiplyAdd(static_cast<Arithmetic>(kind), kTrialRounds);
    });
  }

  // Each core has its own first two caches, and shares the third. A size may be unknown.
  const MemoryLevel caches[] = {
      {"L1", cores * CacheBytes(1)}, {"L2", cores * CacheBytes(2)}, {"L3", CacheBytes(3)}};
  int64_t nearer = 0;
  for (MemoryLevel cache : caches) {
    if (cache.bytes <= nearer) continue;
    // Well within this cache, and where there is room, well beyond the last.
    const int64_t bytes =
        nearer == 0 ? cache.bytes / 2 : std::min(4 * nearer, (nearer + cache.bytes) / 2);
    SLUICE_ASSIGN_OR_RETURN(cache.gbps, Bandwidth(pool, cores, bytes));
    nearer = cache.bytes;
    machine.levels.push_back(std::move(cache));
  }
  if (footprint > nearer) {
    const int64_t bytes = nearer == 0 ? std::min<int64_t>(footprint, 256 << 20) : 2 * nearer;
    SLUICE_ASSIGN_OR_RETURN(const double gbps, Bandwidth(pool, cores, bytes));
    machine.levels.push_back({"memory", 0, gbps});
  }
  return machine;
}

}  // namespace sluice::profiling
