#include "graph_engine/runner.h"

#include <utility>

#include "graph_engine/executor/executor.h"
#include "runtime/base/status.h"

namespace sluice {

Runner::Runner(Model model, ThreadPool& pool)
    : model_(std::move(model)), executor_(std::make_unique<Executor>(model_.plan(), pool)) {}
Runner::Runner(Runner&&) noexcept = default;
Runner::~Runner() = default;

absl::StatusOr<std::span<const Tensor>> Runner::Run(std::span<const Tensor> inputs,
                                                    std::span<const Tensor> buffers) {
  return Annotate(executor_->Run(inputs, buffers), model_.name());
}

void Runner::Observe(StepObserver* observer) { executor_->set_observer(observer); }

}  // namespace sluice
