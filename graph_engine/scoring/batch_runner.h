// Running a model on rows, as many at a time as their shapes allow.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_BATCH_RUNNER_H_
#define SLUICE_GRAPH_ENGINE_SCORING_BATCH_RUNNER_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graph_engine/model.h"
#include "graph_engine/runner.h"
#include "graph_engine/scoring/batch_layout.h"
#include "runtime/tensor/buffer.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

// Each row gets what it would get alone: only rows of the same shapes share a run, so none is
// padded, and a row that fails takes no other with it. One thread uses a BatchRunner at a time.
class BatchRunner {
 public:
  // A row's part of each input, in the model's order.
  using Inputs = std::vector<Tensor>;
  // `outputs` are that row's part of each output, and last until the call returns.
  using OnRow =
      absl::FunctionRef<void(size_t row, const absl::StatusOr<std::span<const Tensor>>& outputs)>;

  BatchRunner(const Model& model, BatchLayout layout, int threads);

  // Calls `on_row` once for each of `rows`, in any order. They are no more than the layout allows.
  void Run(std::span<const Inputs> rows, OnRow on_row);

 private:
  void RunGroup(std::span<const Inputs> rows, std::span<const size_t> group, OnRow on_row);
  absl::StatusOr<std::span<const Tensor>> StackAndRun(std::span<const Inputs> rows,
                                                      std::span<const size_t> group);

  BatchLayout layout_;
  ThreadPool pool_;
  Runner runner_;
  std::vector<Buffer> stacks_;  // One for each input.
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_BATCH_RUNNER_H_
