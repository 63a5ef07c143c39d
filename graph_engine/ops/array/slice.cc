// Cutting a regular part out of a tensor.
#include <algorithm>
#include <limits>
#include <numeric>

#include "graph_engine/ops/array/elements.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

struct Selection {
  int64_t first;
  int64_t count;
  int64_t step;
};

Selection Select(int64_t size, int64_t start, int64_t end, int64_t step) {
  if (size == 0) return {0, 0, 1};
  step = std::clamp(step, -size, size);
  start = FromFront(start, size);
  end = FromFront(end, size);
  start = std::clamp<int64_t>(start, 0, step > 0 ? size : size - 1);
  end = step > 0 ? std::clamp<int64_t>(end, 0, size) : std::clamp<int64_t>(end, -1, size - 1);
  const int64_t distance = std::max<int64_t>(step > 0 ? end - start : start - end, 0);
  return {start, CeilDiv(distance, std::abs(step)), step};
}

Dim SelectedCount(const Dim& size, const Dim& start, const Dim& end, const Dim& step) {
  if (size.is_constant() && start.is_constant() && end.is_constant() && step.is_constant()) {
    return Select(size.value(), start.value(), end.value(), step.value()).count;
  }
  if (start != 0 || step != 1 || !end.IsProvablyNonNegative()) return Dim::Unknown();
  return end == std::numeric_limits<int64_t>::max() ? size : Min(size, end);
}

class Slice : public Operator {
 public:
  explicit Slice(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    std::optional<Dims> lists[4];
    constexpr std::string_view kNames[] = {"starts", "ends", "axes", "steps"};
    SLUICE_RETURN_IF_ERROR(CheckListLength("starts", in[1], in[0].rank()));
    out[0].dims = UnknownDims(in[0].rank());
    for (size_t i = 0; i < 4; ++i) {
      if (!in.has(i + 1)) continue;
      SLUICE_ASSIGN_OR_RETURN(lists[i], ListElements(kNames[i], in[i + 1]));
      SLUICE_RETURN_IF_ERROR(CheckDims(kNames[i], in[i + 1], *in[1].dims));
      if (!lists[i]) return absl::OkStatus();
    }
    const Dims& starts = *lists[0];
    const Dims& ends = *lists[1];
    const Dims steps = lists[3].value_or(Dims(starts.size(), 1));
    std::optional<Shape> axes = in.has(3) ? in[3].StaticIntegers() : Shape(starts.size());
    if (!axes) return absl::OkStatus();
    if (!in.has(3)) std::iota(axes->begin(), axes->end(), 0);
    SLUICE_RETURN_IF_ERROR(ResolveAxes(*axes, in[0].rank()).status());

    Dims& dims = *(out[0].dims = in[0].dims);
    for (size_t i = 0; i < starts.size(); ++i) {
      if (steps[i] == 0) return InvalidArgument("a step is zero");
      Dim& dim = dims[FromFront((*axes)[i], in[0].rank())];
      dim = SelectedCount(dim, starts[i], ends[i], steps[i]);
    }
    if (in[0].elements && in[0].rank() == 1 && starts.size() == 1 && starts[0].is_constant() &&
        ends[0].is_constant() && steps[0].is_constant()) {
      const auto [first, count, step] =
          Select(in[0].dim(0).value(), starts[0].value(), ends[0].value(), steps[0].value());
      out[0].elements.emplace();
      for (int64_t i = 0; i < count; ++i)
        out[0].elements->push_back((*in[0].elements)[first + i * step]);
    }
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return Reading(out[0].size(), in, out);
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& in = c.in[0];
    Shape strides = kernels::DenseStrides(in.shape());
    int64_t offset = 0;
    for (int64_t i = 0; i < c.in[1].size(); ++i) {
      const int64_t axis = c.in.has(3) ? FromFront(c.in[3].At<int64_t>(i), in.rank()) : i;
      const Selection selection =
          Select(in.dim(axis), c.in[1].At<int64_t>(i), c.in[2].At<int64_t>(i),
                 c.in.has(4) ? c.in[4].At<int64_t>(i) : 1);
      offset += selection.first * strides[axis];
      strides[axis] *= selection.step;
    }
    kernels::CopyStrided(in.dtype(), c.out[0].shape(), in.bytes() + offset * SizeOf(in.dtype()),
                         strides, c.out[0].bytes(), kernels::DenseStrides(c.out[0].shape()),
                         c.pool);
    return absl::OkStatus();
  }
};

const Registration kOperators[] = {
    Register<Slice>("Slice", "any, index, index, index?, index? -> any"),
};

}  // namespace
}  // namespace sluice
