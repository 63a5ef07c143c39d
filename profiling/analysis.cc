#include "profiling/analysis.h"

#include <algorithm>
#include <functional>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace sluice::profiling {
namespace {

constexpr size_t kLosses = 10;

// Under this, finding a step's tensors and calling its kernel cost as much as its work.
constexpr double kShortStepNs = 500;

// The least average time for a byte of a working set of this size. Every level is taken to be full
// of it, so a set that is just too large for a cache is only a little slower than one that fits.
double NsPerByte(const Machine& machine, double working_set) {
  working_set = std::max(working_set, 1.0);
  double ns = 0;
  double rest = working_set;
  for (const MemoryLevel& level : machine.levels) {
    const bool is_last = &level == &machine.levels.back();
    const double here = is_last ? rest : std::min<double>(rest, level.bytes);
    if (level.gbps > 0) ns += here / level.gbps;
    rest -= here;
  }
  return ns / working_set;
}

// A step's weights were last read a whole run ago, but for its later calls in a loop. Its other
// operands may be as near as their size allows.
double MemoryNs(const StepProfile& step, const Machine& machine, double footprint) {
  const double calls = std::max(step.calls, 1.0);
  const double far = std::min(step.weight_bytes, step.bytes) / calls;
  const double near = step.bytes - far;
  return far * NsPerByte(machine, footprint) +
         near * NsPerByte(machine, calls > 1 ? step.bytes / calls : near);
}

Cost CostOf(const StepProfile& step, const Profile& profile, double footprint) {
  Cost cost = {step.ns, static_cast<double>(step.operations), static_cast<double>(step.bytes)};
  if (!profile.machine) return cost;
  const double peak = profile.machine->gflops[static_cast<size_t>(step.arithmetic)];
  if (peak > 0) cost.compute_ns = cost.operations / peak;
  cost.memory_ns = MemoryNs(step, *profile.machine, footprint);
  cost.bound_ns = std::max(cost.compute_ns, cost.memory_ns);
  return cost;
}

std::string Advise(const StepProfile& step, const Cost& cost, int threads) {
  if (step.ns < kShortStepNs * step.calls) return "too short to be worth a step: fuse it";
  if (cost.bound_ns == 0) return "all of it is overhead";
  std::vector<std::string> causes;
  const bool idles = step.busy_threads > 0 && step.busy_threads < 0.8 * threads;
  if (idles) {
    causes.push_back(absl::StrFormat("keeps %.1f of %d threads busy", step.busy_threads, threads));
  }
  if (step.operations == 0) {
    causes.emplace_back("only moves data: fuse it or change the layout");
  } else if (step.kernel == "plain") {
    causes.emplace_back("has no vector kernel");
  } else if (cost.limit() == "memory" && 2 * step.weight_bytes > step.bytes) {
    causes.emplace_back("mostly reads weights: use a larger batch or narrower weights");
  } else {
    const double share = cost.bound_ns / cost.ns * (idles ? threads / step.busy_threads : 1);
    causes.push_back(absl::StrFormat(
        "%s %.0f%% of peak %s", idles ? "they reach" : "its kernel reaches",
        100 * std::min(share, 1.0), cost.limit() == "memory" ? "bandwidth" : "arithmetic"));
  }
  return absl::StrJoin(causes, "; ");
}

std::vector<Loss> FindLosses(const Profile& profile, const std::vector<Cost>& costs) {
  std::vector<Loss> losses;
  for (size_t i = 0; i < costs.size(); ++i) {
    if (costs[i].lost_ns() > 0) losses.push_back({i});
  }
  std::ranges::stable_sort(losses, std::greater(),
                           [&](const Loss& loss) { return costs[loss.step].lost_ns(); });
  losses.resize(std::min(losses.size(), kLosses));
  for (Loss& loss : losses) {
    loss.advice = Advise(profile.steps[loss.step], costs[loss.step], profile.threads);
  }
  return losses;
}

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
  ns += other.ns;
  operations += other.operations;
  bytes += other.bytes;
  compute_ns += other.compute_ns;
  memory_ns += other.memory_ns;
  bound_ns += other.bound_ns;
  return *this;
}

std::string_view Cost::limit() const {
  if (bound_ns == 0) return "";
  return compute_ns >= memory_ns ? "compute" : "memory";
}

int64_t Footprint(const Profile& profile) {
  double bytes = profile.memory ? profile.memory->bytes : 0;
  for (const StepProfile& step : profile.steps) {
    bytes += step.weight_bytes / std::max(step.calls, 1.0);
  }
  return static_cast<int64_t>(std::min(bytes, 1e18));
}

Analysis Analyze(const Profile& profile) {
  Analysis analysis;
  const double footprint = Footprint(profile);
  std::map<std::string_view, OperatorCost> operators;
  for (const StepProfile& step : profile.steps) {
    const Cost& cost = analysis.steps.emplace_back(CostOf(step, profile, footprint));
    analysis.total += cost;
    OperatorCost& sum = operators[step.op];
    sum.op = step.op;
    ++sum.steps;
    sum.cost += cost;
  }
  for (auto& [op, sum] : operators) analysis.operators.push_back(std::move(sum));
  std::ranges::stable_sort(analysis.operators, std::greater(),
                           [](const OperatorCost& sum) { return sum.cost.ns; });
  if (profile.machine) analysis.losses = FindLosses(profile, analysis.steps);
  return analysis;
}

}  // namespace sluice::profiling
