// Einstein summation.
#include <algorithm>
#include <utility>

#include "graph_engine/ops/math/contraction.h"
#include "graph_engine/ops/math/equation.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

class Einsum : public Operator {
 public:
  explicit Einsum(AttributeReader& attributes) {
    const absl::StatusOr<Equation> equation =
        Annotate(Equation::Parse(attributes.Require<std::string>("equation")), "equation");
    attributes.Fail(equation.status());
    equation_ = equation.value_or(Equation());
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (in.size() != equation_.inputs.size() || in.size() > kMaxInputs) {
      return InvalidArgument("expected the equation's ", equation_.inputs.size(),
                             " inputs and at most ", kMaxInputs, ", found ", in.size());
    }
    LabelSizes sizes;
    int64_t ellipsis_rank = 0;
    for (size_t i = 0; i < in.size(); ++i) {
      const Subscripts& subscripts = equation_.inputs[i];
      SLUICE_RETURN_IF_ERROR(Annotate(AddSizes(in[i], subscripts, sizes), "input ", i));
      ellipsis_rank = std::max(ellipsis_rank, in[i].rank() - subscripts.letter_count());
    }
    out[0].dims.emplace();
    for (const int64_t label :
         equation_.output.Labels(equation_.output.letter_count() + ellipsis_rank)) {
      out[0].dims->push_back(SizeOfLabel(sizes, label));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return ContractionScratchBytes(equation_, in, threads);
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return ContractionWork(equation_, in);
  }

  absl::Status Run(const RunContext& c) const override { return Contract(equation_, c); }

 private:
  // As in NumPy. Planning takes time in proportion to the square of their number.
  static constexpr size_t kMaxInputs = 64;

  using LabelSizes = absl::InlinedVector<std::pair<int64_t, Dim>, 2 * kInlineRank>;

  // A new label has size one, which broadcasts with any.
  static Dim& SizeOfLabel(LabelSizes& sizes, int64_t label) {
    auto* found = std::ranges::find(sizes, label, &LabelSizes::value_type::first);
    return (found != sizes.end() ? *found : sizes.emplace_back(label, 1)).second;
  }

  static absl::Status AddSizes(const TensorType& type, const Subscripts& subscripts,
                               LabelSizes& sizes) {
    const int64_t letters = subscripts.letter_count();
    SLUICE_RETURN_IF_ERROR(CheckRank("its subscripts", type, letters,
                                     subscripts.has_ellipsis() ? INT64_MAX : letters));
    const Shape labels = subscripts.Labels(type.rank());
    for (int64_t axis = 0; axis < type.rank(); ++axis) {
      const Dim& on_diagonal = type.dim(std::ranges::find(labels, labels[axis]) - labels.begin());
      Dim& size = SizeOfLabel(sizes, labels[axis]);
      const std::optional<Dim> common = Broadcast(size, type.dim(axis));
      if (!common || ProvablyDifferent(on_diagonal, type.dim(axis))) {
        return InvalidArgument("axis ", axis, ": expected size ", common ? on_diagonal : size,
                               ", found ", type.ToString());
      }
      size = *common;
    }
    return absl::OkStatus();
  }

  Equation equation_;
};

const Registration kOperators[] = {Register<Einsum>("Einsum", "number... -> number")};

}  // namespace
}  // namespace sluice
