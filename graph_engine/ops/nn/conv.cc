// Convolution: ONNX's in any number of dimensions, and the fast one that the layout pass makes.
#include "runtime/kernels/conv.h"

#include <optional>

#include "graph_engine/ops/math/activation.h"
#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"

namespace sluice {
namespace {

class ConvBase : public Operator {
 public:
  ConvBase(AttributeReader& attributes, Layout layout)
      : window(attributes),
        groups(attributes.Int("group", 1)),
        layout_(layout),
        kernel_shape_(attributes.Find<Shape>("kernel_shape")) {
    if (groups < 1) attributes.Fail(InvalidArgument("group: expected 1 or more, found ", groups));
    if (attributes.Flag("ceil_mode")) attributes.Fail(InvalidArgument("ceil_mode is for pools"));
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& x = in[0];
    const TensorType& w = in[1];
    SLUICE_RETURN_IF_ERROR(CheckImageRank(x, layout_));
    SLUICE_RETURN_IF_ERROR(CheckRank("W", w, x.rank(), x.rank()));
    if (kernel_shape_) {
      Dims expected = {w.dim(0), w.dim(1)};
      expected.insert(expected.end(), kernel_shape_->begin(), kernel_shape_->end());
      SLUICE_RETURN_IF_ERROR(CheckDims("W", w, expected));
    }
    const Dim& channels = x.dim(ChannelAxis(layout_));
    const Dim expected = w.dim(1) * groups;
    if (ProvablyDifferent(channels, expected) ||
        (w.dim(1).is_constant() && !expected.is_constant())) {
      return InvalidArgument("X: expected ", expected, " channels, found ", channels);
    }
    if (w.dim(0).is_constant() && (w.dim(0).value() % groups != 0 || w.dim(0) == 0)) {
      return InvalidArgument("W: ", w.dim(0), " filters do not make ", groups, " groups");
    }
    if (in.has(2)) SLUICE_RETURN_IF_ERROR(CheckDims("B", in[2], {w.dim(0)}));
    SLUICE_ASSIGN_OR_RETURN(
        out[0].dims, window.OutputDims(*x.dims, layout_, std::span(*w.dims).subspan(2), w.dim(0)));
    return in.has(3) ? CheckDims("residual", in[3], *out[0].dims) : absl::OkStatus();
  }

 protected:
  static std::span<const int64_t> Taps(const Tensor& w) { return std::span(w.shape()).subspan(2); }

  const Window window;
  const int64_t groups;

 private:
  Layout layout_;
  std::optional<Shape> kernel_shape_;
};

// The definition, with no tuning.
class Conv : public ConvBase {
 public:
  explicit Conv(AttributeReader& attributes) : ConvBase(attributes, Layout::kChannelsFirst) {}

  absl::Status Run(const RunContext& c) const override {
    const Tensor& w = c.in[1];
    const WindowAxes axes = window.Place(c.in[0], Layout::kChannelsFirst, Taps(w));
    const Shape positions = OutputShape(axes);
    const int64_t filters = w.dim(0);
    const int64_t inputs = w.dim(1);
    const int64_t taps = NumElements(Taps(w));
    const int64_t plane = AxisSplit(c.in[0].shape(), 1).inner;
    c.pool.ForEach(c.out[0].dim(0) * filters, [&](int64_t i, int /*thread*/) {
      const int64_t filter = i % filters;
      const float* x = c.in[0].data<float>() + i / (filters / groups) * inputs * plane;
      const float* weights = w.data<float>() + filter * inputs * taps;
      float* out = c.out[0].data<float>() + i * NumElements(positions);
      Shape position(axes.size(), 0);
      do {
        double sum = c.in.has(2) ? c.in[2].data<float>()[filter] : 0;
        ForEachTap(axes, position, [&](int64_t source, int64_t tap) {
          for (int64_t k = 0; k < inputs; ++k)
            sum += x[k * plane + source] * weights[k * taps + tap];
        });
        *out++ = static_cast<float>(sum);
      } while (kernels::NextIndex(position, positions));
    });
    return absl::OkStatus();
  }
};

// activation(Conv(x, W, bias) + residual) with channels last. W is constant, in ONNX's layout.
class ChannelsLastConv : public ConvBase {
 public:
  explicit ChannelsLastConv(AttributeReader& attributes)
      : ConvBase(attributes, Layout::kChannelsLast), activation_(ReadFusedActivation(attributes)) {}

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    if (input != 1) return Tensor();
    return kernels::Convolution(in[1].value.shape(), groups).Pack(in[1].value.data<float>());
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int /*threads*/) const override {
    return kernels::Convolution(in[1].shape(), groups)
        .ScratchBytes(window.PlaceChannelsLast(in[0], Taps(in[1])));
  }

  absl::Status Run(const RunContext& c) const override {
    if (!c.Packed(1)) return Internal("the weights are not constant");
    kernels::Convolution(c.in[1].shape(), groups)
        .Run(window.PlaceChannelsLast(c.in[0], Taps(c.in[1])), c.in[0].data<float>(), c.Packed(1),
             {c.OptionalFloats(2), c.OptionalFloats(3), activation_}, c.out[0].data<float>(),
             reinterpret_cast<float*>(c.scratch), c.pool);
    return absl::OkStatus();
  }

 private:
  kernels::Activation activation_;
};

const Registration kOperators[] = {
    Register<Conv>("Conv", "float32, float32, float32? -> float32"),
    Register<ChannelsLastConv>("sluice.Conv", "float32, float32, float32?, float32? -> float32"),
};

}  // namespace
}  // namespace sluice
