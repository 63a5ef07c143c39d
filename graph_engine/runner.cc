#include "graph_engine/runner.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "graph_engine/executor/executor.h"
#include "graph_engine/executor/step_labels.h"
#include "graph_engine/input_shapes.h"
#include "graph_engine/option_syntax.h"
#include "graph_engine/timeline/timeline.h"
#include "runtime/base/status.h"
#include "runtime/spans/span.h"

namespace sluice {
namespace {

ExecutorOptions OptionsToRun(const Model& model) {
  return {.reuse_memory = model.options().reuse_memory,
          .memory_limit = model.options().graph_memory_limit,
          .grow_results = model.options().grow_cache,
          .check_inputs = [model](std::span<const Tensor> inputs) {
            return CheckRanges(model.options(), model.inputs(), inputs);
          }};
}

absl::Status PrepareGears(const Model& model, Executor& executor) {
  const Gears& gears = model.options().gears;
  SLUICE_ASSIGN_OR_RETURN(const auto inputs, GearInputs(model.options(), model.inputs()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    SLUICE_RETURN_IF_ERROR(Annotate(executor.Prepare(inputs[i]), GearKey(gears.kind), ": gear ",
                                    absl::StrJoin(gears.sizes[i], ",")));
  }
  return absl::OkStatus();
}

const SpanLabel& RunLabel(const Model& model) {
  return InternLabel({kRunCategory, "run", model.name()});
}

}  // namespace

class Runner::Watch {
 public:
  explicit Watch(Runner& runner) : inferences_(runner.inferences_.get()) {
    if (IsRecording()) {
      if (!runner.label_) runner.label_ = &RunLabel(runner.model_);
      span_.emplace(*runner.label_);
    }
    runner.executor_->set_observers(
        {runner.observer_, inferences_ ? inferences_->Begin() : nullptr});
  }
  Watch(const Watch&) = delete;
  ~Watch() {
    if (inferences_) inferences_->End();
  }

 private:
  timeline::Inferences* inferences_;
  std::optional<Span> span_;
};

Runner::Runner(Model model, ThreadPool& pool)
    : model_(std::move(model)),
      pool_(&pool),
      executor_(std::make_unique<Executor>(model_.plan(), pool, OptionsToRun(model_))),
      gears_status_(Annotate(PrepareGears(model_, *executor_), model_.name())),
      label_(IsRecording() ? &RunLabel(model_) : nullptr),
      inferences_(model_.network() ? model_.network()->NewInferences() : nullptr) {}
Runner::Runner(Runner&&) noexcept = default;
Runner::~Runner() = default;

absl::Status Runner::Prepare(std::span<const Tensor> inputs) {
  SLUICE_RETURN_IF_ERROR(gears_status_);
  return Annotate(executor_->Prepare(inputs), model_.name());
}

absl::Status Runner::BeforeRun(std::span<const Tensor> inputs) const {
  return model_.hook() && gears_status_.ok() ? (*model_.hook())(inputs, *pool_) : gears_status_;
}

absl::StatusOr<std::span<const Tensor>> Runner::Run(std::span<const Tensor> inputs,
                                                    std::span<const Tensor> buffers) {
  SLUICE_RETURN_IF_ERROR(BeforeRun(inputs));
  const Watch watch(*this);
  return Annotate(executor_->Run(inputs, buffers), model_.name());
}

absl::StatusOr<std::span<Tensor>> Runner::RunOwned(std::span<const Tensor> inputs,
                                                   std::span<const Tensor> buffers) {
  SLUICE_RETURN_IF_ERROR(BeforeRun(inputs));
  const Watch watch(*this);
  return Annotate(executor_->RunOwned(inputs, buffers), model_.name());
}

void Runner::Observe(StepObserver* observer) { observer_ = observer; }

void Runner::StopWhen(const std::atomic<bool>* stop) { executor_->set_stop(stop); }

}  // namespace sluice
