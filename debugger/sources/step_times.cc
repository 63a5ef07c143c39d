#include "debugger/sources/step_times.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "graph_engine/executor/observer.h"
#include "graph_engine/runner.h"
#include "runtime/base/status.h"
#include "runtime/base/stopwatch.h"

namespace sluice::debugger {
namespace {

// The first run pays for page faults, so there are always two.
constexpr int kLeastRuns = 2, kMostRuns = 10;
constexpr double kSeconds = 1;

class Timer final : public StepObserver {
 public:
  void BeforeStep(const Step& /*step*/, Tensors /*inputs*/) override {
    if (depth_++ == 0) watch_ = {};
  }

  void AfterStep(const Step& step, Tensors /*inputs*/, Tensors /*outputs*/) override {
    if (--depth_ > 0) return;
    const double seconds = watch_.seconds();
    double& so_far = least.try_emplace(&step, seconds).first->second;
    so_far = std::min(so_far, seconds);
  }

  absl::flat_hash_map<const Step*, double> least;

 private:
  int depth_ = 0;  // The steps of a subgraph count towards their owner.
  Stopwatch watch_;
};

}  // namespace

absl::StatusOr<Figures> TimeNodes(const Model& model, const MsGraph& graph,
                                  std::span<const Tensor> inputs, int threads) {
  ThreadPool pool(threads);
  Runner runner(model, pool);
  Timer timer;
  runner.Observe(&timer);
  const Stopwatch watch;
  for (int run = 0; run < kLeastRuns || (run < kMostRuns && watch.seconds() < kSeconds); ++run)
    SLUICE_RETURN_IF_ERROR(runner.Run(inputs).status());
  absl::flat_hash_map<std::string_view, double> by_name;
  for (const auto& [step, seconds] : timer.least) by_name[step->name] += seconds;
  Figures figures;
  for (const auto& [full_name, node] : graph.operators) {
    if (const auto found = by_name.extract(node->name)) figures[full_name] = found.mapped();
  }
  return figures;
}

}  // namespace sluice::debugger
