// Scan. Its body takes the states and a slice of each scanned input, and gives the states and the
// items of the scan outputs. The "batched" form is that of operator set 8: its first input has the
// length of each sequence, and all others and all outputs start with a batch axis.
#include <algorithm>
#include <vector>

#include "graph_engine/ops/control/body.h"
#include "graph_engine/ops/control/outputs.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

// Entry `index` of the first axis, where it lies.
Tensor Row(const Tensor& tensor, int64_t index) {
  const Shape shape(tensor.shape().begin() + 1, tensor.shape().end());
  return {tensor.dtype(), shape,
          tensor.bytes() + index * NumElements(shape) * SizeOf(tensor.dtype())};
}

// The same elements with `axis` first.
absl::StatusOr<Tensor> WithAxisFirst(const Tensor& tensor, int64_t axis, ThreadPool& pool) {
  if (axis == 0) return tensor;
  Shape shape = tensor.shape();
  Shape strides = kernels::DenseStrides(shape);
  std::rotate(shape.begin(), shape.begin() + axis, shape.begin() + axis + 1);
  std::rotate(strides.begin(), strides.begin() + axis, strides.begin() + axis + 1);
  SLUICE_ASSIGN_OR_RETURN(Tensor moved, Tensor::Allocate(tensor.dtype(), shape));
  kernels::CopyStrided(tensor.dtype(), shape, tensor.bytes(), strides, moved.bytes(),
                       kernels::DenseStrides(shape), pool);
  return moved;
}

class Scan : public Operator {
 public:
  explicit Scan(AttributeReader& attributes)
      : body_(attributes),
        batched_(attributes.Flag("batched")),
        scanned_(attributes.Require<int64_t>("num_scan_inputs")) {
    if (scanned_ < 1 || scanned_ > body_.own_inputs ||
        body_.own_inputs - scanned_ > std::ssize(body_.results)) {
      attributes.Fail(InvalidArgument("num_scan_inputs: ", scanned_, " does not suit the body"));
      return;
    }
    states_ = body_.own_inputs - scanned_;
    const auto list = [&](std::string_view name, int64_t count) {
      Shape numbers = attributes.Find<Shape>(name).value_or(Shape(count, 0));
      if (std::ssize(numbers) != count) {
        attributes.Fail(
            InvalidArgument(name, ": expected ", count, " numbers, found ", numbers.size()));
      }
      return numbers;
    };
    const int64_t stacks = std::ssize(body_.results) - states_;
    input_reversed_ = list(batched_ ? "directions" : "scan_input_directions", scanned_);
    input_axes_ = batched_ ? Shape(scanned_, 1) : list("scan_input_axes", scanned_);
    if (batched_) return;
    output_reversed_ = list("scan_output_directions", stacks);
    output_axes_ = list("scan_output_axes", stacks);
  }

  bool sizes_own_outputs() const override { return true; }

  DType ChosenType(InputTypes /*in*/, size_t output) const override {
    return body_.ResultType(output);
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (out.size() > body_.results.size()) {
      return InvalidArgument("expected at most ", body_.results.size(),
                             " outputs like the body, found ", out.size());
    }
    SLUICE_ASSIGN_OR_RETURN(const Dim length, CheckInputs(in));
    for (int64_t i = 0; i < std::ssize(out); ++i) {
      if (IsContainer(out[i].dtype)) return InvalidArgument("an output cannot be ", out[i].dtype);
      out[i].dims = i < states_ ? in[batched_ + i].dims : body_.results[i].dims;
      if (i < states_ || !out[i].dims) continue;
      SLUICE_ASSIGN_OR_RETURN(
          const int64_t axis,
          batched_ ? 0 : ResolveAxis(output_axes_[i - states_], out[i].rank() + 1));
      out[i].dims->insert(out[i].dims->begin() + axis, length);
      if (batched_) out[i].dims->insert(out[i].dims->begin(), in[1].dim(0));
    }
    return absl::OkStatus();
  }

  Work WorkOf(Tensors /*in*/, Tensors out, PackedInputs /*packed*/) const override {
    return SubgraphWork(out);
  }

  absl::Status Run(const RunContext& c) const override {
    std::vector<Stack> stacks(body_.results.begin(), body_.results.begin() + c.out.size());
    std::vector<Tensor> inputs;
    for (size_t i = batched_; i < c.in.size(); ++i) inputs.push_back(c.in[i]);
    if (batched_) return RunBatch(c, inputs, stacks);

    for (int64_t i = 0; i < scanned_; ++i) {
      Tensor& input = inputs[states_ + i];
      SLUICE_ASSIGN_OR_RETURN(
          input, WithAxisFirst(input, FromFront(input_axes_[i], input.rank()), c.pool));
    }
    const int64_t length = inputs[states_].dim(0);
    SLUICE_RETURN_IF_ERROR(RunSequence(c, length, inputs, stacks));
    for (int64_t i = 0; i < std::ssize(stacks); ++i) {
      SLUICE_RETURN_IF_ERROR(i < states_
                                 ? SetOutput(c, i, inputs[i])
                                 : stacks[i].Finish(c, i, {length}, output_axes_[i - states_],
                                                    output_reversed_[i - states_] != 0));
    }
    return absl::OkStatus();
  }

 private:
  // Returns the length of the scan.
  absl::StatusOr<Dim> CheckInputs(InputTypes in) const {
    Dim length = Dim::Unknown();
    for (int64_t i = 0; i < body_.own_inputs; ++i) {
      const TensorType& input = in[batched_ + i];
      if (IsContainer(input.dtype)) return InvalidArgument("an input cannot be ", input.dtype);
      SLUICE_RETURN_IF_ERROR(CheckRank("an input", input, batched_, INT64_MAX));
      if (batched_ && ProvablyDifferent(input.dim(0), in[1].dim(0))) {
        return InvalidArgument("expected a batch of ", in[1].dim(0), ", found ", input.ToString());
      }
      if (i < states_) {
        if (input.dtype == body_.ResultType(i)) continue;
        return InvalidArgument("state ", i, " starts as ", input.dtype, ", and the body gives ",
                               body_.ResultType(i));
      }
      SLUICE_ASSIGN_OR_RETURN(const int64_t axis,
                              ResolveAxis(input_axes_[i - states_], input.rank()));
      if (ProvablyDifferent(length, input.dim(axis))) {
        return InvalidArgument("expected ", length, " steps in each input, found ",
                               input.ToString());
      }
      if (!length.is_constant()) length = input.dim(axis);
    }
    if (!batched_ || !in.has(0)) return length;
    if (in[0].dtype != DType::kInt64) {
      return InvalidArgument("sequence_lens: expected int64, found ", in[0].dtype);
    }
    SLUICE_RETURN_IF_ERROR(CheckDims("sequence_lens", in[0], {in[1].dim(0)}));
    return length;
  }

  // The scanned ones of `inputs` have their steps first. The states are left as they end.
  absl::Status RunSequence(const RunContext& c, int64_t length, std::vector<Tensor>& inputs,
                           std::vector<Stack>& stacks) const {
    const std::vector<Tensor> whole(inputs.begin() + states_, inputs.begin() + body_.own_inputs);
    for (int64_t step = 0; step < length; ++step) {
      for (int64_t i = 0; i < scanned_; ++i) {
        inputs[states_ + i] = Row(whole[i], input_reversed_[i] != 0 ? length - 1 - step : step);
      }
      SLUICE_ASSIGN_OR_RETURN(const std::span<const Tensor> results,
                              c.services->RunSubgraph(0, inputs));
      for (int64_t i = 0; i < states_; ++i) {
        if (!SameType(results[i], inputs[i])) {
          return InvalidArgument("state ", i, " starts as ", inputs[i].TypeString(),
                                 ", and the body gives ", results[i].TypeString());
        }
        inputs[i] = results[i];
      }
      for (size_t i = states_; i < stacks.size(); ++i) {
        SLUICE_RETURN_IF_ERROR(stacks[i].Push(c, results[i]));
      }
    }
    return absl::OkStatus();
  }

  absl::Status RunBatch(const RunContext& c, std::vector<Tensor>& inputs,
                        std::vector<Stack>& stacks) const {
    const int64_t batch = c.in[1].dim(0);
    const int64_t longest = c.in[1 + states_].dim(1);
    for (int64_t row = 0; row < batch; ++row) {
      const int64_t length = c.in.has(0) ? c.in[0].data<int64_t>()[row] : longest;
      if (length < 0 || length > longest) {
        return InvalidArgument("sequence_lens: expected 0 to ", longest, ", found ", length);
      }
      for (int64_t i = 0; i < body_.own_inputs; ++i) inputs[i] = Row(c.in[1 + i], row);
      SLUICE_RETURN_IF_ERROR(RunSequence(c, length, inputs, stacks));
      for (int64_t i = 0; i < std::ssize(stacks); ++i) {
        if (i < states_) SLUICE_RETURN_IF_ERROR(stacks[i].Push(c, inputs[i]));
        if (i >= states_) stacks[i].PadTo((row + 1) * longest);
      }
    }
    for (int64_t i = 0; i < std::ssize(stacks); ++i) {
      SLUICE_RETURN_IF_ERROR(i >= states_ ? stacks[i].Finish(c, i, {batch, longest})
                             : batch > 0  ? stacks[i].Finish(c, i, {batch})
                                          : SetOutput(c, i, c.in[1 + i]));
    }
    return absl::OkStatus();
  }

  Body body_;
  bool batched_;
  int64_t scanned_;
  int64_t states_ = 0;
  Shape input_axes_, input_reversed_, output_axes_, output_reversed_;
};

const Registration kOperators[] = {Register<Scan>("Scan", "each?, each?... -> chosen...")};

}  // namespace
}  // namespace sluice
