// Runs a plan, and owns all that a run changes: bindings, the arena and the results.
#ifndef SLUICE_GRAPH_ENGINE_EXECUTOR_EXECUTOR_H_
#define SLUICE_GRAPH_ENGINE_EXECUTOR_EXECUTOR_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graph_engine/executor/binding_cache.h"
#include "graph_engine/executor/memory_budget.h"
#include "graph_engine/executor/observer.h"
#include "graph_engine/executor/result_memory.h"
#include "graph_engine/executor/step_labels.h"
#include "graph_engine/plan/binding.h"
#include "graph_engine/plan/plan.h"
#include "runtime/tensor/buffer.h"
#include "runtime/tensor/element_store.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

struct ExecutorOptions {
  bool reuse_memory = true;
  // For the arena, scratch and values of data-dependent size, with those of subgraphs.
  std::optional<int64_t> memory_limit;
  // An owned result that is an earlier one with more at its end may share that one's memory.
  bool grow_results = false;
  // If set, it may refuse a new set of input shapes that the plan accepts.
  std::function<absl::Status(std::span<const Tensor>)> check_inputs;
};

// For one thread at a time. Runner, in runner.h, states the contracts.
class Executor final : private StepServices {
 public:
  // Both must outlive the executor.
  Executor(const Plan& plan, ThreadPool& pool, ExecutorOptions options = {});
  ~Executor();

  absl::Status Prepare(std::span<const Tensor> inputs);

  absl::StatusOr<std::span<const Tensor>> Run(std::span<const Tensor> inputs,
                                              std::span<const Tensor> buffers = {});
  absl::StatusOr<std::span<Tensor>> RunOwned(std::span<const Tensor> inputs,
                                             std::span<const Tensor> buffers = {});

  // Either may be null.
  void set_observers(std::array<StepObserver*, 2> observers) { observers_ = observers; }
  void set_stop(const std::atomic<bool>* stop) { stop_ = stop; }

 private:
  // Makes the binding for these inputs the current one.
  absl::Status SelectBinding(std::span<const Tensor> inputs);
  absl::Status Attach(std::span<const Tensor> inputs, std::span<const Tensor> buffers);
  absl::Status AttachInputs(std::span<const Tensor> inputs);
  absl::Status PrepareMemory();
  // All but the copies of inputs.
  void FreeMemory();
  absl::Status RunWithinBudget();
  absl::Status RunSteps();
  absl::Status RecordStep(size_t index, const BoundStep& bound);
  absl::Status RunStep(const Step& step, const BoundStep& bound);
  // Each returns the step's scratch.
  std::byte* PlacePlannedOutputs(const Step& step, const BoundStep& bound);
  absl::StatusOr<std::byte*> PlaceDynamicOutputs(const Step& step);
  void Release(Slot slot);

  // These are in results.cc.
  bool Owns(const Tensor& tensor) const;
  absl::Status AttachBuffers(std::span<const Tensor> inputs, std::span<const Tensor> buffers);
  const Tensor* StartOf(Slot slot);
  absl::Status AttachOwnedResults(std::span<const Tensor> buffers);
  absl::Status CollectResults(std::span<const Tensor> buffers);
  absl::Status OwnResult(size_t index);

  absl::Status AllocateOutput(size_t index, const Shape& shape) override;
  absl::StatusOr<std::span<const Tensor>> RunSubgraph(size_t index,
                                                      std::span<const Tensor> inputs) override;

  Binding& binding() { return bindings_.current(); }

  const Plan& plan_;
  ThreadPool& pool_;
  const ExecutorOptions options_;
  std::array<StepObserver*, 2> observers_ = {};
  const std::atomic<bool>* stop_ = nullptr;
  Executor* root_ = this;  // That of the whole model.
  // Made by the first run that is recorded: in the root, those of all plans, and this plan's.
  StepLabels all_labels_;
  const LabelledStep* labels_ = nullptr;
  Binder binder_;
  BindingCache bindings_;  // They all share one arena.

  std::shared_ptr<MemoryBudget> budget_;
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
  // By output, for RunOwned: where results go, and the buffer that this run computes one into.
  std::vector<ResultMemory> result_memory_;
  std::vector<std::shared_ptr<Buffer>> owners_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_EXECUTOR_EXECUTOR_H_
