// The operators of qlinear.h in which a result depends on many numbers: pools and the softmax.
#include <algorithm>
#include <cmath>
#include <utility>

#include "graph_engine/ops/microsoft/qlinear.h"
#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/normalize.h"

namespace sluice {
namespace {

class QLinearPool : public Operator {
 public:
  explicit QLinearPool(AttributeReader& attributes)
      : layout(attributes.Flag("channels_last") ? Layout::kChannelsLast : Layout::kChannelsFirst) {}

 protected:
  // One channel of one image.
  struct Plane {
    uint8_t* data;
    int64_t size;
    int64_t step;
  };

  static absl::Status CheckInputs(InputTypes in) {
    SLUICE_RETURN_IF_ERROR(CheckImageRank(in[0], Layout::kChannelsFirst));
    return CheckScalesAt(in, {1, 3});
  }

  // Calls `work(in, out)` for each.
  void ForEachPlane(const RunContext& c, absl::FunctionRef<void(Plane, Plane)> work) const {
    const int64_t channels = c.in[0].dim(ChannelAxis(layout));
    const auto plane = [&](const Tensor& tensor, int64_t i) -> Plane {
      const int64_t size = NumElements(SpatialPart<int64_t>(tensor.shape(), layout));
      if (layout == Layout::kChannelsFirst) return {tensor.data<uint8_t>() + i * size, size, 1};
      return {tensor.data<uint8_t>() + i / channels * channels * size + i % channels, size,
              channels};
    };
    c.pool.ForRanges(c.in[0].dim(0) * channels, 4 * plane(c.in[0], 0).size,
                     [&](Range range, int /*thread*/) {
                       for (int64_t i = range.begin; i < range.end; ++i)
                         work(plane(c.in[0], i), plane(c.out[0], i));
                     });
  }

  // NaN gives the lowest.
  static uint8_t Saturate(float integer, DType dtype) {
    const auto [lowest, highest] = kernels::LimitsOf(dtype);
    return static_cast<int32_t>(std::fmin(std::fmax(integer, lowest), highest));
  }

  const Layout layout;
};

class QLinearGlobalAveragePool : public QLinearPool {
 public:
  using QLinearPool::QLinearPool;

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckInputs(in));
    Dims& dims = out[0].dims.emplace(in[0].rank(), 1);
    const int64_t channel = FromFront(ChannelAxis(layout), in[0].rank());
    dims[0] = in[0].dim(0);
    dims[channel] = in[0].dim(channel);
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    const kernels::Quantization x = ParametersAt(c, 1);
    const kernels::Quantization y = ParametersAt(c, 3);
    ForEachPlane(c, [&](Plane in, Plane out) {
      int64_t sum = -x.ZeroPoint(0) * in.size;
      for (int64_t i = 0; i < in.size; ++i) sum += x.Integer(in.data[i * in.step]);
      const float factor = x.Scale(0) / (y.Scale(0) * in.size);
      *out.data = Saturate(std::rint(sum * factor) + y.ZeroPoint(0), y.dtype);
    });
    return absl::OkStatus();
  }
};

class QLinearAveragePool : public QLinearPool {
 public:
  explicit QLinearAveragePool(AttributeReader& attributes)
      : QLinearPool(attributes),
        window_(attributes),
        taps_(attributes.Require<Shape>("kernel_shape")),
        counts_padding_(attributes.Flag("count_include_pad")) {
    attributes.Fail(Annotate(ByteSize(DType::kUint8, taps_).status(), "kernel_shape"));
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckInputs(in));
    SLUICE_ASSIGN_OR_RETURN(
        out[0].dims, window_.OutputDims(*in[0].dims, layout, Dims(taps_.begin(), taps_.end()),
                                        in[0].dim(ChannelAxis(layout))));
    return absl::OkStatus();
  }

  Work WorkOf(Tensors /*in*/, Tensors out, PackedInputs /*packed*/) const override {
    return Computing("plain", DType::kFloat32, {out[0].size(), NumElements(taps_)});
  }

  // A mean often lies half way between two steps, so the order of rounding is ONNX Runtime's.
  absl::Status Run(const RunContext& c) const override {
    const kernels::Quantization x = ParametersAt(c, 1);
    const kernels::Quantization y = ParametersAt(c, 3);
    const WindowAxes axes = window_.Place(c.in[0], layout, taps_);
    const Shape positions = OutputShape(axes);
    ForEachPlane(c, [&](Plane in, Plane out) {
      Shape position(axes.size(), 0);
      for (int64_t i = 0; i < out.size; ++i, kernels::NextIndex(position, positions)) {
        float sum = 0;
        ForEachTap(axes, position, [&](int64_t source, int64_t /*tap*/) {
          sum += (x.Integer(in.data[source * in.step]) - x.ZeroPoint(0)) * x.Scale(0);
        });
        float count = 1;
        for (size_t a = 0; a < axes.size(); ++a) {
          count *= counts_padding_ ? axes[a].taps : axes[a].Taps(position[a]).size();
        }
        out.data[i * out.step] =
            Saturate(std::rint(sum / count / y.Scale(0) + y.ZeroPoint(0)), y.dtype);
      }
    });
    return absl::OkStatus();
  }

 private:
  Window window_;
  Shape taps_;
  bool counts_padding_;
};

// Before opset 13, a row is the axis and all after it.
class QLinearSoftmax : public Operator {
 public:
  explicit QLinearSoftmax(AttributeReader& attributes)
      : axis_(attributes.Int("axis", -1)), flattens_(attributes.Require<int64_t>("opset") < 13) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(ResolveAxis(axis_, in[0].rank()).status());
    out[0].dims = in[0].dims;
    return CheckScalesAt(in, {1, 3});
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return ByteSize(DType::kFloat32, {{threads, 2, Split(in[0]).size}});
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("vector", DType::kFloat32, {kSoftmaxOperations, in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    const AxisSplit x = Split(c.in[0]);
    // ONNX Runtime rounds the number of steps from 0 to 1 down.
    kernels::Quantization of_y = ParametersAt(c, 3);
    const float scale = 1 / std::floor(1 / of_y.Scale(0));
    of_y.scales = &scale;
    c.pool.ForRanges(x.outer * x.inner, 4 * x.size, [&](Range range, int thread) {
      float* row = reinterpret_cast<float*>(c.scratch) + thread * x.size * 2;
      auto* bytes = reinterpret_cast<uint8_t*>(row + x.size);
      for (int64_t i = range.begin; i < range.end; ++i) {
        const int64_t first = i / x.inner * x.size * x.inner + i % x.inner;
        const uint8_t* in = c.in[0].data<uint8_t>() + first;
        uint8_t* out = c.out[0].data<uint8_t>() + first;
        for (int64_t k = 0; k < x.size; ++k) bytes[k] = in[k * x.inner];
        kernels::Dequantize(bytes, ParametersAt(c, 1), row, x.size);
        kernels::Softmax(row, row, x.size);
        kernels::Quantize(row, of_y, bytes, x.size);
        for (int64_t k = 0; k < x.size; ++k) out[k * x.inner] = bytes[k];
      }
    });
    return absl::OkStatus();
  }

 private:
  AxisSplit Split(const Tensor& x) const {
    AxisSplit split(x.shape(), FromFront(axis_, x.rank()));
    if (flattens_) split.size *= std::exchange(split.inner, 1);
    return split;
  }

  int64_t axis_;
  bool flattens_;
};

const Registration kOperators[] = {
    Register<QLinearGlobalAveragePool>("com.microsoft::QLinearGlobalAveragePool", kUnaryQLinear),
    Register<QLinearAveragePool>("com.microsoft::QLinearAveragePool", kUnaryQLinear),
    Register<QLinearSoftmax>("com.microsoft::QLinearSoftmax", kUnaryQLinear),
};

}  // namespace
}  // namespace sluice
