#include "graph_engine/plan/binding.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "graph_engine/ops/inference.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/plan/arena_planner.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

// Enough for any arithmetic on shapes. Larger tensors are made at each run, in the arena, so that
// a binding stays small.
constexpr int64_t kMaxEvaluatedElements = 64;

// More than any machine has, and far from overflow.
constexpr int64_t kMaxArenaBytes = int64_t{1} << 56;

Tensor WithoutData(DType dtype, Shape shape) { return {dtype, std::move(shape), nullptr}; }

// Passes rely on sizes of one name being equal.
absl::Status CheckInputs(std::span<const Port> ports, std::span<const Tensor> inputs) {
  struct Use {
    int64_t size;
    const Port* port;
  };
  absl::flat_hash_map<std::string_view, Use> symbols;
  for (size_t i = 0; i < ports.size(); ++i) {
    const TensorType& type = ports[i].type;
    const auto mismatch = [&](const auto&... more) {
      return InvalidArgument("input '", ports[i].name, "': expected ", type.ToString(), more...,
                             ", found ", inputs[i].TypeString());
    };
    SLUICE_RETURN_IF_ERROR(ByteSize(inputs[i].dtype(), inputs[i].shape()).status());
    if (inputs[i].dtype() != type.dtype || (type.dims && inputs[i].rank() != type.rank())) {
      return mismatch();
    }
    for (int64_t axis = 0; type.dims && axis < type.rank(); ++axis) {
      const int64_t size = inputs[i].dim(axis);
      if (ProvablyDifferent(type.dim(axis), size)) return mismatch();
      const std::optional<std::string_view> symbol = type.dim(axis).symbol();
      if (!symbol) continue;
      const Use first = symbols.emplace(*symbol, Use{size, &ports[i]}).first->second;
      if (first.size != size) {
        return InvalidArgument(
            mismatch(" with ", *symbol, "=", first.size, " as in '", first.port->name, "'")
                .message(),
            "; if sizes of one name may differ in this model, set sluice.independent_sizes=1");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

Binder::Binder(const Plan& plan, int threads, bool reuse_memory)
    : plan_(plan), threads_(threads), reuse_memory_(reuse_memory) {
  for (const PlanValue& value : plan.values) {
    const TensorType& type = types_.emplace_back(value.type);
    constants_.push_back(
        value.is_constant ? Tensor(type.dtype, *type.StaticShape(), type.value.bytes()) : Tensor());
  }
}

absl::StatusOr<Binding> Binder::Bind(std::span<const Tensor> inputs) {
  if (inputs.size() != plan_.inputs.size()) {
    return InvalidArgument("expected ", plan_.inputs.size(), " inputs, found ", inputs.size());
  }
  SLUICE_RETURN_IF_ERROR(CheckInputs(plan_.inputs, inputs));
  Binding binding = {.tensors = constants_, .blocks = std::vector<Range>(types_.size())};
  binding.steps.reserve(plan_.steps.size());
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    binding.tensors[slot] = WithoutData(inputs[slot].dtype(), inputs[slot].shape());
    types_[slot] = TensorType::Of(binding.tensors[slot]);
  }

  ArenaPlanner arena;
  for (const Step& step : plan_.steps) {
    const absl::StatusOr<BoundStep::Mode> mode = BindStep(step, binding);
    if (!mode.ok()) return Annotate(mode.status(), step.Describe());
    BoundStep& bound = binding.steps.emplace_back(*mode);
    if (*mode == BoundStep::Mode::kPlanned && !step.is_view) {
      const absl::StatusOr<int64_t> scratch = ScratchBytes(step, binding);
      if (!scratch.ok()) return Annotate(scratch.status(), step.Describe());
      for (Slot slot : step.outputs)
        binding.blocks[slot] = arena.Allocate(binding.tensors[slot].byte_size());
      bound.scratch = arena.Allocate(*scratch);
      arena.Free(bound.scratch);
      if (arena.peak() > kMaxArenaBytes) return InvalidArgument(step.Describe(), ": too large");
    }
    if (!reuse_memory_) continue;
    for (Slot slot : step.releases) arena.Free(binding.blocks[slot]);
  }
  binding.arena_bytes = arena.peak();
  return binding;
}

absl::Status Binder::InferStep(const Step& step) {
  PointAt(types_, step.inputs, input_types_);
  PointAt(types_, step.outputs, output_types_);
  return InferOperands(*step.op, input_types_, output_types_);
}

absl::StatusOr<BoundStep::Mode> Binder::BindStep(const Step& step, Binding& binding) {
  SLUICE_RETURN_IF_ERROR(InferStep(step));
  bool sized = !step.op->sizes_own_outputs();
  for (Slot slot : step.outputs) {
    const std::optional<Shape> shape = types_[slot].StaticShape();
    binding.tensors[slot] = WithoutData(types_[slot].dtype, shape.value_or(Shape()));
    sized &= shape.has_value();
  }
  if (!sized) {
    // With no rank, these make every step that uses them dynamic too.
    for (Slot slot : step.outputs) types_[slot] = {types_[slot].dtype};
    return BoundStep::Mode::kDynamic;
  }
  if (!step.packed.empty()) return BoundStep::Mode::kPlanned;
  SLUICE_ASSIGN_OR_RETURN(const std::optional<std::vector<Tensor>> values,
                          Evaluate(*step.op, input_types_, output_types_, kMaxEvaluatedElements));
  if (!values) return BoundStep::Mode::kPlanned;
  for (size_t i = 0; i < values->size(); ++i) {
    binding.tensors[step.outputs[i]] = (*values)[i];
    types_[step.outputs[i]] = TensorType::Of((*values)[i]);
  }
  return BoundStep::Mode::kEvaluated;
}

absl::StatusOr<int64_t> Binder::BindDynamicStep(const Step& step, Binding& binding) {
  for (Slot slot : step.inputs) {
    if (slot != kNoSlot && !plan_.values[slot].is_constant) {
      // The value is at hand, and tracking its elements too would allocate.
      const Tensor& tensor = binding.tensors[slot];
      types_[slot] = {.dtype = tensor.dtype(),
                      .dims = Dims(tensor.shape().begin(), tensor.shape().end()),
                      .value = tensor};
    }
  }
  SLUICE_RETURN_IF_ERROR(InferStep(step));
  for (Slot slot : step.outputs) {
    if (step.op->sizes_own_outputs()) break;
    const std::optional<Shape> shape = types_[slot].StaticShape();
    if (!shape) return InvalidArgument("the size of an output overflows");
    binding.tensors[slot] = WithoutData(types_[slot].dtype, *shape);
  }
  return ScratchBytes(step, binding);
}

absl::StatusOr<int64_t> Binder::ScratchBytes(const Step& step, const Binding& binding) {
  PointAt(binding.tensors, step.inputs, input_tensors_);
  return step.op->ScratchBytes(input_tensors_, threads_);
}

}  // namespace sluice
