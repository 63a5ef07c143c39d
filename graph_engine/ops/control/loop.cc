// Loop. Its body takes the iteration's number, the condition and the carried values, and gives the
// condition, the carried values and the items of the scan outputs.
#include <vector>

#include "graph_engine/ops/control/body.h"
#include "graph_engine/ops/control/outputs.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

DType WithoutOptional(DType dtype) {
  return OuterContainer(dtype) == Container::kOptional ? ItemType(dtype) : dtype;
}

// A carried value may be optional on one side of the body only.
absl::StatusOr<Tensor> AsType(const Tensor& value, DType dtype) {
  if (value.dtype() == dtype) return value;
  if (OuterContainer(dtype) == Container::kOptional) {
    SLUICE_ASSIGN_OR_RETURN(Tensor item, value.CloneSharingItems());
    return Tensor::FromItems(dtype, {std::move(item)});
  }
  if (value.size() == 0) return InvalidArgument("a carried optional has no element");
  return value.items()[0]->CloneSharingItems();
}

class Loop : public Operator {
 public:
  explicit Loop(AttributeReader& attributes) : body_(attributes), carried_(body_.own_inputs - 2) {
    if (carried_ < 0 || std::ssize(body_.results) <= carried_ ||
        body_.ResultType(0) != DType::kBool) {
      attributes.Fail(InvalidArgument("expected a body that gives a bool and each carried value"));
    }
  }

  bool sizes_own_outputs() const override { return true; }

  DType ChosenType(InputTypes /*in*/, size_t output) const override {
    return body_.ResultType(output + 1);
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (out.size() >= body_.results.size()) {
      return InvalidArgument("expected at most ", body_.results.size() - 1,
                             " outputs like the body, found ", out.size());
    }
    if (in.has(0)) SLUICE_RETURN_IF_ERROR(CheckOneElement("M", in[0]));
    if (in.has(1)) SLUICE_RETURN_IF_ERROR(CheckOneElement("cond", in[1]));
    if (!in.has(0) && !in.has(1)) {
      return InvalidArgument("with neither a trip count nor a condition, it would never end");
    }
    for (int64_t i = 0; i < carried_; ++i) {
      if (WithoutOptional(in[i + 2].dtype) != WithoutOptional(body_.ResultType(i + 1))) {
        return InvalidArgument("carried value ", i, " starts as ", in[i + 2].dtype,
                               ", and the body gives ", body_.ResultType(i + 1));
      }
    }
    for (size_t i = carried_; i < out.size(); ++i) {
      if (IsContainer(out[i].dtype))
        return InvalidArgument("a scan output cannot be ", out[i].dtype);
      out[i].dims = body_.results[i + 1].dims;
      if (out[i].dims) out[i].dims->insert(out[i].dims->begin(), Dim::Unknown());
    }
    return absl::OkStatus();
  }

  Work WorkOf(Tensors /*in*/, Tensors out, PackedInputs /*packed*/) const override {
    return SubgraphWork(out);
  }

  absl::Status Run(const RunContext& c) const override {
    const int64_t limit = c.in.has(0) ? *c.in[0].data<int64_t>() : INT64_MAX;
    int64_t iteration = 0;
    bool condition = !c.in.has(1) || *c.in[1].data<bool>();
    std::vector<Tensor> inputs = {{DType::kInt64, {}, &iteration}, {DType::kBool, {}, &condition}};
    for (size_t i = 2; i < c.in.size(); ++i) inputs.push_back(c.in[i]);
    std::vector<Stack> stacks;
    for (size_t i = carried_; i < c.out.size(); ++i) stacks.emplace_back(body_.results[i + 1]);

    // Without a condition to start from, the body's is handed on and stops nothing.
    for (; iteration < limit && (condition || !c.in.has(1)); ++iteration) {
      SLUICE_ASSIGN_OR_RETURN(const std::span<const Tensor> results,
                              c.services->RunSubgraph(0, inputs));
      if (results[0].size() != 1) {
        return InvalidArgument("the body's condition: expected one element, found ",
                               results[0].TypeString());
      }
      condition = *results[0].data<bool>();
      for (int64_t i = 0; i < carried_; ++i) {
        SLUICE_ASSIGN_OR_RETURN(inputs[i + 2], AsType(results[i + 1], c.in[i + 2].dtype()));
      }
      for (size_t i = 0; i < stacks.size(); ++i) {
        SLUICE_RETURN_IF_ERROR(stacks[i].Push(c, results[1 + carried_ + i]));
      }
    }
    for (size_t i = 0; i < c.out.size() - stacks.size(); ++i) {
      SLUICE_ASSIGN_OR_RETURN(const Tensor value, AsType(inputs[i + 2], c.out[i].dtype()));
      SLUICE_RETURN_IF_ERROR(SetOutput(c, i, value));
    }
    for (size_t i = 0; i < stacks.size(); ++i) {
      SLUICE_RETURN_IF_ERROR(stacks[i].Finish(c, carried_ + i, {iteration}));
    }
    return absl::OkStatus();
  }

 private:
  Body body_;
  int64_t carried_;
};

const Registration kOperators[] = {Register<Loop>("Loop", "int64?, bool?, each?... -> chosen...")};

}  // namespace
}  // namespace sluice
