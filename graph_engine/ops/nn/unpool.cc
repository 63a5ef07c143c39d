// Putting the results of MaxPool back where they came from.
#include <algorithm>

#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/real.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"

namespace sluice {
namespace {

// Whether each index, counted in a tensor of `shape`, lies in the window of its own position.
bool FitWindows(const Tensor& indices, const WindowAxes& axes, std::span<const int64_t> shape) {
  for (int64_t i = 0; i < indices.size(); ++i) {
    int64_t index = indices.data<int64_t>()[i];
    int64_t position = i;
    for (size_t k = axes.size(); k-- > 0;) {
      const int64_t tap = index % shape[k + 2] - axes[k].Source(position % axes[k].output, 0);
      if (tap < 0 || tap >= axes[k].taps) return false;
      index /= shape[k + 2];
      position /= axes[k].output;
    }
    if (index != position) return false;
  }
  return true;
}

// Indices count the elements of the output, as those of MaxPool count its input. But up to 1.22,
// ONNX's own reference counts them in the shape that the output would have without `output_shape`,
// and pads the result. That reading is taken if the windows allow it and rule out the other.
class MaxUnpool : public Operator {
 public:
  explicit MaxUnpool(AttributeReader& attributes)
      : window_(attributes), taps_(attributes.Require<Shape>("kernel_shape")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& x = in[0];
    SLUICE_RETURN_IF_ERROR(CheckImageRank(x, Layout::kChannelsFirst));
    SLUICE_RETURN_IF_ERROR(CheckDims("I", in[1], *x.dims));
    SLUICE_ASSIGN_OR_RETURN(
        out[0].dims, window_.OutputDims(*x.dims, Dims(taps_.begin(), taps_.end()), x.dim(1)));
    if (!in.has(2)) return absl::OkStatus();
    SLUICE_RETURN_IF_ERROR(CheckDims("output_shape", in[2], {x.rank()}));
    SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> shape, ListElements("output_shape", in[2]));
    out[0].dims = shape.value_or(UnknownDims(x.rank()));
    Dims expected = UnknownDims(x.rank());
    std::copy_n(x.dims->begin(), 2, expected.begin());
    if (ProvablyDifferent(Product(*x.dims), 0) && Product(*out[0].dims) == 0) {
      return InvalidArgument("output_shape: ", DimsToString(*out[0].dims), " has no room for X");
    }
    return CheckDims("output", out[0], expected);
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& out = c.out[0];
    const Shape counted = CountedShape(c.in[1], out.shape());
    const Shape strides = kernels::DenseStrides(out.shape());
    const int64_t limit = NumElements(counted);
    const bool padded = counted != out.shape();
    return VisitReal(out.dtype(), [&]<typename T>() {
      std::ranges::fill(out.values<T>(), 0);
      for (int64_t i = 0; i < c.in[0].size(); ++i) {
        int64_t index = c.in[1].data<int64_t>()[i];
        if (index < 0 || index >= limit) {
          return InvalidArgument("I: expected indices from 0 to ", limit - 1, ", found ", index);
        }
        int64_t offset = padded ? 0 : index;
        for (size_t k = counted.size(); padded && k-- > 0; index /= counted[k]) {
          offset += index % counted[k] * strides[k];
        }
        out.data<T>()[offset] = c.in[0].data<T>()[i];
      }
      return absl::OkStatus();
    });
  }

 private:
  Shape CountedShape(const Tensor& indices, const Shape& output) const {
    const WindowAxes axes = window_.Place(indices.shape(), taps_);
    Shape plain = output;
    for (size_t k = 0; k < axes.size(); ++k) plain[k + 2] = std::min(output[k + 2], axes[k].input);
    const bool is_plain =
        plain != output && !FitWindows(indices, axes, output) && FitWindows(indices, axes, plain);
    return is_plain ? plain : output;
  }

  TransposedWindow window_;
  Shape taps_;
};

const Registration kOperators[] = {
    Register<MaxUnpool>("MaxUnpool", "real, int64, int64? -> real"),
};

}  // namespace
}  // namespace sluice
