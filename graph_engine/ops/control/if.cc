// If.
#include <algorithm>
#include <memory>
#include <vector>

#include "graph_engine/ops/control/outputs.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

// The inputs after the condition are the outer values that either branch uses.
class If : public Operator {
 public:
  explicit If(AttributeReader& attributes) {
    const auto then_branch = attributes.Require<std::shared_ptr<Graph>>("then_branch");
    const auto else_branch = attributes.Require<std::shared_ptr<Graph>>("else_branch");
    attributes.Ignore("captures");
    if (!then_branch || !else_branch) return;
    const auto& a = then_branch->outputs();
    const auto& b = else_branch->outputs();
    const auto dtype = [](const Graph::Output& output) { return output.value->type.dtype; };
    if (!std::ranges::equal(a, b, {}, dtype, dtype)) {
      attributes.Fail(InvalidArgument("the branches differ in the number or types of outputs"));
      return;
    }
    for (size_t i = 0; i < a.size(); ++i)
      results_.push_back(Either(a[i].value->type, b[i].value->type));
  }

  bool sizes_own_outputs() const override { return true; }

  DType ChosenType(InputTypes /*in*/, size_t output) const override {
    return output < results_.size() ? results_[output].dtype : DType::kFloat32;
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (out.size() != results_.size()) {
      return InvalidArgument("expected ", results_.size(), " outputs like the branches, found ",
                             out.size());
    }
    for (size_t i = 0; i < out.size(); ++i) out[i].dims = results_[i].dims;
    return CheckOneElement("cond", in[0]);
  }

  Work WorkOf(Tensors /*in*/, Tensors out, PackedInputs /*packed*/) const override {
    return SubgraphWork(out);
  }

  absl::Status Run(const RunContext& c) const override {
    absl::InlinedVector<Tensor, 16> captured;
    for (size_t i = 1; i < c.in.size(); ++i) captured.push_back(c.in[i]);
    // Subgraphs are in the order of their names, so else_branch is the first.
    SLUICE_ASSIGN_OR_RETURN(const std::span<const Tensor> results,
                            c.services->RunSubgraph(*c.in[0].data<bool>(), captured));
    for (size_t i = 0; i < c.out.size(); ++i) {
      SLUICE_RETURN_IF_ERROR(SetOutput(c, i, results[i]));
    }
    return absl::OkStatus();
  }

 private:
  // What holds whichever branch runs. A branch's symbols mean nothing outside it.
  static TensorType Either(const TensorType& a, const TensorType& b) {
    TensorType type = {a.dtype};
    if (!a.has_rank() || !b.has_rank() || a.rank() != b.rank()) return type;
    type.dims = UnknownDims(a.rank());
    for (int64_t i = 0; i < a.rank(); ++i) {
      if (a.dim(i).is_constant() && a.dim(i) == b.dim(i)) (*type.dims)[i] = a.dim(i);
    }
    return type;
  }

  std::vector<TensorType> results_;
};

const Registration kOperators[] = {Register<If>("If", "bool, each?... -> chosen...")};

}  // namespace
}  // namespace sluice
