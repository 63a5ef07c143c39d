#include "graph_engine/profile/step_work.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "graph_engine/executor/observer.h"
#include "graph_engine/executor/step_labels.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

using profiling::NamedTensor;
using profiling::StepProfile;

// Follows the tensors that steps make, from then until the plan releases them.
class LiveTensors {
 public:
  explicit LiveTensors(bool reuse_memory) : reuse_memory_(reuse_memory) {}

  // Releases what the steps before this one no longer need. A subgraph may have begun again.
  void Reach(const Plan& plan, size_t index) {
    Frame& frame = frames_[&plan];
    if (index < frame.next_step) Leave(plan);
    for (; reuse_memory_ && frame.released < index; ++frame.released) {
      for (const Slot slot : plan.steps[frame.released].releases) {
        if (auto entry = frame.live.extract(slot)) Release(std::move(entry.mapped()));
      }
    }
    frame.next_step = index + 1;
  }

  // Counts the step's outputs, and for a moment its scratch.
  void Finish(const Plan& plan, const Step& step, Tensors outputs, int64_t scratch) {
    for (size_t i = 0; i < outputs.size() && !step.is_view; ++i) {
      frames_[&plan].live[step.outputs[i]] = Make(
          {plan.values[step.outputs[i]].name, outputs[i].TypeString(), outputs[i].byte_size()});
    }
    Live working = Make({"(scratch)", "", scratch});
    if (bytes_ > peak_.bytes) {
      peak_ = {std::string(StepName(plan, step)), bytes_};
      made_at_peak_ = made_;
    }
    Release(std::move(working));
    for (const Plan& subplan : step.subplans) Leave(subplan);
  }

  void Leave(const Plan& plan) {
    for (auto& [slot, live] : std::exchange(frames_[&plan], {}).live) Release(std::move(live));
  }

  // After the model's plan has been left.
  profiling::PeakMemory TakePeak() {
    std::ranges::stable_sort(peak_.tensors, std::greater(), &NamedTensor::bytes);
    return std::move(peak_);
  }

 private:
  struct Live {
    NamedTensor tensor;
    int64_t number = 0;
  };
  struct Frame {
    std::map<Slot, Live> live;
    size_t next_step = 0;
    size_t released = 0;
  };

  Live Make(NamedTensor tensor) {
    bytes_ += tensor.bytes;
    return {std::move(tensor), made_++};
  }

  // One that was made before the peak, and has lasted until now, was alive at it.
  void Release(Live live) {
    bytes_ -= live.tensor.bytes;
    if (live.number < made_at_peak_ && live.tensor.bytes > 0) {
      peak_.tensors.push_back(std::move(live.tensor));
    }
  }

  const bool reuse_memory_;
  std::map<const Plan*, Frame> frames_;
  int64_t bytes_ = 0;
  int64_t made_ = 0;
  int64_t made_at_peak_ = 0;
  profiling::PeakMemory peak_;
};

profiling::Arithmetic ArithmeticOf(const Work& work) {
  switch (work.arithmetic) {
    case Work::Arithmetic::kFloat32:
      break;
    case Work::Arithmetic::kFloat64:
      return profiling::Arithmetic::kFloat64;
    case Work::Arithmetic::kInt16:
      return profiling::Arithmetic::kInt16;
    case Work::Arithmetic::kInt8:
      return profiling::Arithmetic::kInt8;
  }
  return profiling::Arithmetic::kFloat32;
}

std::vector<std::string> Types(Tensors tensors) {
  std::vector<std::string> types;
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (tensors.has(i)) types.push_back(tensors[i].TypeString());
  }
  return types;
}

void AddCall(const Plan& plan, const Step& step, Tensors in, Tensors out, StepProfile& row) {
  int64_t constant_bytes = 0;
  int64_t other_bytes = 0;
  for (size_t i = 0; i < in.size(); ++i) {
    if (!in.has(i)) continue;
    const Tensor& read =
        i < step.packed.size() && step.packed[i].has_data() ? step.packed[i] : in[i];
    (plan.values[step.inputs[i]].is_constant ? constant_bytes : other_bytes) += read.byte_size();
  }
  for (size_t i = 0; i < out.size(); ++i) other_bytes += out[i].byte_size();
  const Work work = step.op->WorkOf(in, out, step.packed);
  const int64_t bytes = work.bytes.value_or(step.is_view ? 0 : constant_bytes + other_bytes);
  if (row.calls++ == 0) {
    row.kernel = work.kernel;
    row.arithmetic = ArithmeticOf(work);
    row.inputs = Types(in);
    row.outputs = Types(out);
  }
  row.operations += work.operations;
  row.bytes += bytes;
  row.weight_bytes += std::clamp<int64_t>(bytes - other_bytes, 0, constant_bytes);
}

int64_t WeightBytes(const Plan& plan) {
  int64_t bytes = 0;
  const auto count = [&](const Tensor& tensor) {
    bytes += tensor.has_data() ? tensor.byte_size() : 0;
  };
  for (const PlanValue& value : plan.values) {
    if (value.is_constant) count(value.type.value);
  }
  for (const Step& step : plan.steps) {
    std::ranges::for_each(step.packed, count);
    for (const Plan& subplan : step.subplans) bytes += WeightBytes(subplan);
  }
  return bytes;
}

class WorkObserver final : public StepObserver {
 public:
  WorkObserver(const Model& model, int threads)
      : plan_(model.plan()), threads_(threads), live_(model.options().reuse_memory) {
    ForEachStep(plan_, [&](const Plan& plan, const Step& step, int depth) {
      places_[&step] = {&plan, steps_.size()};
      StepProfile& row = steps_.emplace_back(std::string(StepName(plan, step)),
                                             std::string(OperatorOf(step)), step.origins);
      std::erase(row.origins, "");
      row.depth = depth;
      row.calls = 0;
    });
  }

  void BeforeStep(const Step& step, Tensors /*inputs*/) override {
    const Plan& plan = *places_[&step].plan;
    live_.Reach(plan, &step - plan.steps.data());
  }

  void AfterStep(const Step& step, Tensors inputs, Tensors outputs) override {
    const auto [plan, number] = places_[&step];
    AddCall(*plan, step, inputs, outputs, steps_[number]);
    live_.Finish(*plan, step, outputs, step.op->ScratchBytes(inputs, threads_).value_or(0));
  }

  StepWork Take() {
    live_.Leave(plan_);
    StepWork work = {std::move(steps_), live_.TakePeak()};
    work.memory.weight_bytes = WeightBytes(plan_);
    return work;
  }

 private:
  struct Place {
    const Plan* plan = nullptr;
    size_t number = 0;
  };

  const Plan& plan_;
  const int threads_;
  absl::flat_hash_map<const Step*, Place> places_;
  std::vector<StepProfile> steps_;
  LiveTensors live_;
};

}  // namespace

absl::StatusOr<StepWork> WatchWork(const Model& model, Runner& runner, int threads,
                                   std::span<const Tensor> inputs) {
  WorkObserver observer(model, threads);
  runner.Observe(&observer);
  const absl::Status status = runner.Run(inputs).status();
  runner.Observe(nullptr);
  SLUICE_RETURN_IF_ERROR(status);
  return observer.Take();
}

}  // namespace sluice
