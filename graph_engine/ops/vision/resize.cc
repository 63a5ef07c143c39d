// Resize: its operands, and the size of its result.
#include <algorithm>
#include <cmath>
#include <optional>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/vision/resampling.h"
#include "graph_engine/ops/vision/resize_passes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

enum Input : size_t { kX, kRoi, kScales, kSizes };

// Before operator set 13, an operand was left out by being empty.
bool MayBeGiven(InputTypes in, Input input) {
  return in.has(input) && Product(*in[input].dims) != 0;
}
bool IsGiven(InputTypes in, Input input) {
  return in.has(input) && ProvablyDifferent(Product(*in[input].dims), 0);
}
bool IsGiven(Tensors in, Input input) { return in.has(input) && in[input].size() > 0; }

// A fraction multiplies in float32, as in ONNX's shape inference: 10 times 0.7 is 7.
Dim Scaled(const Dim& size, float scale) {
  if (scale == std::floor(scale)) return size * Convert<int64_t>(scale);
  if (!size.is_constant()) return Dim::Unknown();
  return Convert<int64_t>(static_cast<float>(size.value()) * scale);
}

class Resize : public Operator {
 public:
  explicit Resize(AttributeReader& attributes)
      : resampling_(attributes),
        policy_(attributes.Choice<Policy>("keep_aspect_ratio_policy",
                                          {"stretch", "not_larger", "not_smaller"})),
        axes_(attributes.Find<Shape>("axes").value_or(Shape())),
        outside_(attributes.Float("extrapolation_value", 0)),
        aligns_whole_length_(attributes.Flag("align_whole_length")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& x = in[kX];
    SLUICE_RETURN_IF_ERROR(CheckOperands(in));
    const Shape axes = Axes(x.rank());
    Dims& dims = *(out[0].dims = x.dims);
    for (const int64_t axis : axes) dims[axis] = Dim::Unknown();
    if (IsGiven(in, kSizes)) {
      SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> sizes, ListElements("sizes", in[kSizes]));
      SLUICE_RETURN_IF_ERROR(ApplySizes(x, axes, *sizes, dims));
    } else if (IsGiven(in, kScales) && in[kScales].value.has_data()) {
      for (size_t i = 0; i < axes.size(); ++i) {
        const auto scale = in[kScales].value.At<float>(i);
        if (!(scale > 0) || std::isinf(scale)) {
          return InvalidArgument("scales: expected positive numbers, found ", scale);
        }
        dims[axes[i]] = Scaled(x.dim(axes[i]), scale);
      }
    }
    if (Product(*x.dims) == 0 && ProvablyDifferent(Product(dims), 0)) {
      return InvalidArgument("cannot resize ", DimsToString(*x.dims), " to ", DimsToString(dims));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int /*threads*/) const override {
    if (in[kX].size() == 0) return 0;
    // The size of the output is known, so the operand that gave it has been computed.
    if (const Input given = IsGiven(in, kSizes) ? kSizes : kScales;
        IsGiven(in, given) && !in[given].has_data()) {
      return Internal("the sizes are not at hand");
    }
    ResizeAxes axes = Measure(in);
    if (std::ranges::count(axes, 0, &ResizeAxis::output) > 0) return 0;
    // The region may not be, and any axis of it may need a pass.
    if (Crops(in)) {
      for (const int64_t axis : Axes(in[kX].rank())) axes[axis].end = 0;
    }
    Scratch scratch;
    const ResizePasses passes(scratch, resampling_, axes, in[kX].dtype());
    return scratch.bytes();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    if (resampling_.is_nearest()) return Reading(out[0].size(), in, out);
    int64_t axes = 0;
    for (int64_t i = 0; i < in[kX].rank(); ++i) axes += in[kX].dim(i) != out[0].dim(i);
    return Computing("plain", in[kX].dtype(), {2, resampling_.taps(), axes, out[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    ResizeAxes axes = Measure(c.in);
    // ONNX's own cases align the unrounded length there, and ONNX Runtime the rounded one.
    const auto is_ambiguous = [](const ResizeAxis& axis) {
      return axis.output > 1 && axis.scale < 1 &&
             static_cast<float>(axis.scale * axis.input) != axis.output;
    };
    if (resampling_.aligns_corners() && !aligns_whole_length_ && !resampling_.is_nearest() &&
        !IsGiven(c.in, kSizes) && std::ranges::any_of(axes, is_ambiguous)) {
      return Unimplemented(
          "align_corners with scales that shrink an axis to a fractional length is ",
          "not supported, as runtimes disagree on it; give sizes in place of scales");
    }
    if (Crops(c.in)) {
      const Shape cropped = Axes(c.in[kX].rank());
      for (size_t i = 0; i < cropped.size(); ++i) {
        axes[cropped[i]].start = c.in[kRoi].At<double>(i);
        axes[cropped[i]].end = c.in[kRoi].At<double>(cropped.size() + i);
      }
    }
    Scratch scratch(c.scratch);
    ResizePasses(scratch, resampling_, axes, c.in[kX].dtype())
        .Run(c.in[kX], c.out[0], outside_, c.pool);
    return absl::OkStatus();
  }

 private:
  enum class Policy : uint8_t { kStretch, kNotLarger, kNotSmaller };

  bool Crops(Tensors in) const { return resampling_.crops() && IsGiven(in, kRoi); }

  // Those that roi, scales and sizes are about.
  Shape Axes(int64_t rank) const {
    Shape axes = axes_;
    for (int64_t& axis : axes) axis = FromFront(axis, rank);
    for (int64_t axis = 0; axes_.empty() && axis < rank; ++axis) axes.push_back(axis);
    return axes;
  }

  absl::Status CheckOperands(InputTypes in) const {
    SLUICE_RETURN_IF_ERROR(CheckRank("X", in[kX], 1, INT64_MAX));
    SLUICE_RETURN_IF_ERROR(ResolveAxes(axes_, in[kX].rank()).status());
    if (in[kX].dtype == DType::kString && !resampling_.is_nearest()) {
      return InvalidArgument("mode: expected nearest for strings");
    }
    if (IsGiven(in, kScales) && IsGiven(in, kSizes)) {
      return InvalidArgument("expected scales or sizes, found both");
    }
    if (!MayBeGiven(in, kScales) && !MayBeGiven(in, kSizes)) {
      return InvalidArgument("expected scales or sizes, found neither");
    }
    const int64_t count = axes_.empty() ? in[kX].rank() : std::ssize(axes_);
    if (resampling_.crops() && IsGiven(in, kRoi)) {
      SLUICE_RETURN_IF_ERROR(CheckDims("roi", in[kRoi], {2 * count}));
    }
    if (IsGiven(in, kScales)) return CheckDims("scales", in[kScales], {count});
    return IsGiven(in, kSizes) ? CheckDims("sizes", in[kSizes], {count}) : absl::OkStatus();
  }

  // The one scale of all axes that keeps the aspect ratio.
  template <typename Ratio>
  double CommonScale(size_t count, Ratio ratio) const {
    double scale = ratio(0);
    for (size_t i = 1; i < count; ++i) {
      scale = policy_ == Policy::kNotLarger ? std::min(scale, ratio(i)) : std::max(scale, ratio(i));
    }
    return scale;
  }

  static int64_t Rounded(int64_t size, double scale) {
    return Convert<int64_t>(size * scale + 0.5);
  }

  absl::Status ApplySizes(const TensorType& x, const Shape& axes, const Dims& sizes,
                          Dims& dims) const {
    bool known = true;
    for (size_t i = 0; i < axes.size(); ++i) {
      if (sizes[i].is_constant() && sizes[i].value() < 0) {
        return InvalidArgument("sizes: expected no negative number, found ", DimsToString(sizes));
      }
      if (policy_ == Policy::kStretch) dims[axes[i]] = sizes[i];
      known &= sizes[i].is_constant() && x.dim(axes[i]).is_constant();
    }
    if (policy_ == Policy::kStretch || !known) return absl::OkStatus();
    const double scale = CommonScale(axes.size(), [&](size_t i) {
      return static_cast<double>(sizes[i].value()) / x.dim(axes[i]).value();
    });
    for (const int64_t axis : axes) dims[axis] = Rounded(x.dim(axis).value(), scale);
    return absl::OkStatus();
  }

  // All but the region, for an input that is not empty.
  ResizeAxes Measure(Tensors in) const {
    const Tensor& x = in[kX];
    ResizeAxes result;
    for (const int64_t size : x.shape()) result.push_back({size, size});
    const Shape axes = Axes(x.rank());
    const auto ratio = [&](size_t i) { return in[kSizes].At<double>(i) / x.dim(axes[i]); };
    for (size_t i = 0; i < axes.size(); ++i) {
      ResizeAxis& axis = result[axes[i]];
      if (!IsGiven(in, kSizes)) {
        axis.scale = in[kScales].At<float>(i);
        axis.output = Scaled(axis.input, axis.scale).value();
      } else if (policy_ == Policy::kStretch) {
        axis.scale = ratio(i);
        axis.output = in[kSizes].At<int64_t>(i);
      } else {
        axis.scale = CommonScale(axes.size(), ratio);
        axis.output = Rounded(axis.input, axis.scale);
      }
    }
    return result;
  }

  Resampling resampling_;
  Policy policy_;
  Shape axes_;
  float outside_;
  bool aligns_whole_length_;  // The importer knows that the model means what ONNX Runtime computes.
};

const Registration kOperators[] = {
    Register<Resize>("Resize", "plain|string, real?, float32?, int64? -> plain|string"),
};

}  // namespace
}  // namespace sluice
