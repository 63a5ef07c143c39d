// Running a model.
//
//   SLUICE_ASSIGN_OR_RETURN(Model model, Model::Load("resnet50.onnx"));
//   ThreadPool pool(AvailableCores());
//   Runner runner(model, pool);
//   SLUICE_ASSIGN_OR_RETURN(std::span<const Tensor> outputs, runner.Run(inputs));
#ifndef SLUICE_GRAPH_ENGINE_RUNNER_H_
#define SLUICE_GRAPH_ENGINE_RUNNER_H_

#include <atomic>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "graph_engine/model.h"
#include "runtime/tensor/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

class Executor;
class StepObserver;
struct SpanLabel;

namespace timeline {
class Inferences;
}

// All that running a model changes. One thread uses a Runner at a time; any number of Runners may
// run one model at once. Running input shapes that are prepared, or among the last 64 seen,
// allocates nothing.
class Runner {
 public:
  // `pool` must outlive the Runner. It prepares the model's gears; if that fails, so does each
  // call.
  Runner(Model model, ThreadPool& pool);
  Runner(Runner&&) noexcept;
  ~Runner();

  // Binds the shapes of `inputs`, which need no data, for good, and reserves their arena. The last
  // run's results end here.
  absl::Status Prepare(std::span<const Tensor> inputs);

  // `inputs` and the results are in the model's order. The results point into the Runner's memory,
  // and last until its next run. An error names the model, and the input or node.
  //
  // `buffers` is empty or has a tensor for each output. Where that has data, it must have the
  // result's type and shape, and the result is written there. It may also be an input, which is how
  // state is kept from one run to the next.
  absl::StatusOr<std::span<const Tensor>> Run(std::span<const Tensor> inputs,
                                              std::span<const Tensor> buffers = {});

  // The same, but each result that has no buffer owns its memory, and the caller may move it out.
  // That memory serves a later run once the caller has let go of it.
  absl::StatusOr<std::span<Tensor>> RunOwned(std::span<const Tensor> inputs,
                                             std::span<const Tensor> buffers = {});

  // `observer` sees the steps of later runs. Null removes it.
  void Observe(StepObserver* observer);

  // While `*stop` is set, a run ends before its next step, as cancelled. Null removes it.
  void StopWhen(const std::atomic<bool>* stop);

 private:
  class Watch;  // Shows one run to the profilers.

  absl::Status BeforeRun(std::span<const Tensor> inputs) const;

  Model model_;
  ThreadPool* pool_;
  std::unique_ptr<Executor> executor_;
  absl::Status gears_status_;
  StepObserver* observer_ = nullptr;
  const SpanLabel* label_ = nullptr;
  std::unique_ptr<timeline::Inferences> inferences_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_RUNNER_H_
