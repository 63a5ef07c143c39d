// Pooling: ONNX's in any number of dimensions, and the channels-last kind of the layout pass.
#include <cmath>
#include <optional>

#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"
#include "runtime/kernels/channelwise.h"

namespace sluice {
namespace {

using kernels::Pooling;

enum class Extent : uint8_t { kWindow, kGlobal };

class Pool : public Operator {
 public:
  Pool(AttributeReader& attributes, Pooling pooling, Extent extent, Layout layout)
      : window_(attributes), pooling_(pooling), layout_(layout) {
    if (extent == Extent::kGlobal) return;
    taps_ = attributes.Require<Shape>("kernel_shape");
    if (pooling == Pooling::kMax) {
      attributes.Ignore("storage_order");  // It is about the output Indices.
    } else if (attributes.Flag("count_include_pad")) {
      pooling_ = Pooling::kPaddedAverage;
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckImageRank(in[0], layout_));
    const std::span<const Dim> image = SpatialPart<Dim>(*in[0].dims, layout_);
    const Dims taps = taps_ ? Dims(taps_->begin(), taps_->end()) : Dims(image.begin(), image.end());
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, window_.OutputDims(*in[0].dims, layout_, taps,
                                                            in[0].dim(ChannelAxis(layout_))));
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& x = c.in[0];
    const std::span<const int64_t> taps = taps_ ? *taps_ : SpatialPart<int64_t>(x.shape(), layout_);
    if (layout_ == Layout::kChannelsLast) {
      kernels::Pool(pooling_, window_.PlaceChannelsLast(x, taps), x.data<float>(),
                    c.out[0].data<float>(), c.pool);
      return absl::OkStatus();
    }
    const WindowAxes axes = window_.Place(x, layout_, taps);
    const Shape positions = OutputShape(axes);
    const int64_t plane = AxisSplit(x.shape(), 1).inner;
    c.pool.ForEach(x.dim(0) * x.dim(1), [&](int64_t i, int /*thread*/) {
      float* out = c.out[0].data<float>() + i * NumElements(positions);
      Shape position(axes.size(), 0);
      do {
        *out++ = Reduce(x.data<float>() + i * plane, axes, position);
      } while (kernels::NextIndex(position, positions));
    });
    return absl::OkStatus();
  }

 private:
  float Reduce(const float* plane, const WindowAxes& axes, const Shape& position) const {
    float maximum = -INFINITY;
    double sum = 0;
    ForEachTap(axes, position, [&](int64_t source, int64_t /*tap*/) {
      maximum = kMax(maximum, plane[source]);
      sum += plane[source];
    });
    for (size_t i = 0; i < axes.size(); ++i) {
      const bool padded = pooling_ == Pooling::kPaddedAverage;
      sum /= (padded ? axes[i].PaddedTaps(position[i]) : axes[i].Taps(position[i])).size();
    }
    return pooling_ == Pooling::kMax ? maximum : static_cast<float>(sum);
  }

  Window window_;
  Pooling pooling_;
  Layout layout_;
  std::optional<Shape> taps_;  // Nothing for the whole image.
};

Registration RegisterPool(std::string_view name, Pooling pooling, Extent extent) noexcept {
  const Layout layout =
      name.starts_with("sluice.") ? Layout::kChannelsLast : Layout::kChannelsFirst;
  return Register<Pool>(name, "float32 -> float32", pooling, extent, layout);
}

const Registration kOperators[] = {
    RegisterPool("MaxPool", Pooling::kMax, Extent::kWindow),
    RegisterPool("AveragePool", Pooling::kAverage, Extent::kWindow),
    RegisterPool("GlobalMaxPool", Pooling::kMax, Extent::kGlobal),
    RegisterPool("GlobalAveragePool", Pooling::kAverage, Extent::kGlobal),
    RegisterPool("sluice.MaxPool", Pooling::kMax, Extent::kWindow),
    RegisterPool("sluice.AveragePool", Pooling::kAverage, Extent::kWindow),
    RegisterPool("sluice.GlobalMaxPool", Pooling::kMax, Extent::kGlobal),
    RegisterPool("sluice.GlobalAveragePool", Pooling::kAverage, Extent::kGlobal),
};

}  // namespace
}  // namespace sluice
