// Runs a plan, and owns all that a run changes: bindings, the arena and the results.
#ifndef SLUICE_GRAPH_ENGINE_EXECUTOR_EXECUTOR_H_
#define SLUICE_GRAPH_ENGINE_EXECUTOR_EXECUTOR_H_

#include <cstddef>
#include <list>
#include <memory>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graph_engine/executor/observer.h"
#include "graph_engine/plan/binding.h"
#include "graph_engine/plan/plan.h"
#include "runtime/tensor/buffer.h"
#include "runtime/tensor/element_store.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

// For one thread at a time. Runner, in model.h, states the contract of Run.
class Executor final : private StepServices {
 public:
  // The least recently used binding goes when there are more. They all share one arena.
  static constexpr size_t kMaxBindings = 64;

  // Both must outlive the executor.
  Executor(const Plan& plan, ThreadPool& pool);

  absl::StatusOr<std::span<const Tensor>> Run(std::span<const Tensor> inputs,
                                              std::span<const Tensor> buffers = {});

  void set_observer(StepObserver* observer) { observer_ = observer; }

 private:
  // Moves the binding for these inputs to the front of `bindings_`.
  absl::Status SelectBinding(std::span<const Tensor> inputs);
  absl::Status AttachInputs(std::span<const Tensor> inputs);
  absl::Status AttachBuffers(std::span<const Tensor> inputs, std::span<const Tensor> buffers);
  absl::Status PrepareMemory();
  absl::Status RunStep(const Step& step, const BoundStep& bound);
  // Each returns the step's scratch.
  std::byte* PlacePlannedOutputs(const Step& step, const BoundStep& bound);
  absl::StatusOr<std::byte*> PlaceDynamicOutputs(const Step& step);
  absl::Status CollectResults(std::span<const Tensor> buffers);
  void Release(Slot slot);
  bool Owns(const Tensor& tensor) const;

  absl::Status AllocateOutput(size_t index, const Shape& shape) override;
  absl::StatusOr<std::span<const Tensor>> RunSubgraph(size_t index,
                                                      std::span<const Tensor> inputs) override;

  Binding& binding() { return bindings_.front(); }

  const Plan& plan_;
  ThreadPool& pool_;
  StepObserver* observer_ = nullptr;
  Binder binder_;
  std::list<Binding> bindings_;

  Buffer arena_;
  // A value of data-dependent size borrows the first buffer that is free. That is the same one on
  // every run, so each soon has its final size.
  struct Loan {
    Buffer buffer;
    Slot holder = kNoSlot;
  };
  std::vector<Loan> loans_;
  Buffer dynamic_scratch_;
  ElementStore store_;
  std::vector<Buffer> input_copies_;
  std::vector<Tensor> indirect_inputs_;
  std::vector<std::byte*> redirects_;  // By slot: the caller's buffer, in place of the arena.
  absl::flat_hash_map<const Plan*, std::unique_ptr<Executor>> children_;

  const Step* current_step_ = nullptr;
  std::vector<const Tensor*> step_inputs_;
  std::vector<const Tensor*> step_outputs_;
  std::vector<Tensor> results_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_EXECUTOR_EXECUTOR_H_
