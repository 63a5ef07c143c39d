// Pooling: ONNX's in any number of dimensions, and the channels-last kind of the layout pass.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/real.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/byte_pool.h"
#include "runtime/kernels/channelwise.h"
#include "runtime/kernels/patches.h"

namespace sluice {
namespace {

using kernels::Pooling;
using kernels::Volume;
using kernels::WindowAxis;

enum class Extent : uint8_t { kWindow, kGlobal };

class PoolBase : public Operator {
 public:
  PoolBase(AttributeReader& attributes, Extent extent, Layout layout = Layout::kChannelsFirst)
      : window_(attributes), layout_(layout) {
    if (extent == Extent::kGlobal) return;
    taps_ = attributes.Require<Shape>("kernel_shape");
    attributes.Fail(Annotate(ByteSize(DType::kUint8, *taps_).status(), "kernel_shape"));
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckImageRank(in[0], layout_));
    const std::span<const Dim> image = SpatialPart<Dim>(*in[0].dims, layout_);
    const Dims taps = taps_ ? Dims(taps_->begin(), taps_->end()) : Dims(image.begin(), image.end());
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, window_.OutputDims(*in[0].dims, layout_, taps,
                                                            in[0].dim(ChannelAxis(layout_))));
    if (out.has(1)) out[1].dims = out[0].dims;
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    const std::string_view kernel = layout_ == Layout::kChannelsLast ? "channelwise_pool" : "plain";
    if (!taps_) return Computing(kernel, in[0].dtype(), {in[0].size()});
    return Computing(kernel, in[0].dtype(), {out[0].size(), NumElements(*taps_)});
  }

 protected:
  WindowAxes Place(const Tensor& x) const { return window_.Place(x, layout_, Taps(x)); }
  kernels::ImageWindow PlaceChannelsLast(const Tensor& x) const {
    return window_.PlaceChannelsLast(x, Taps(x));
  }

  // Folds each window in order from `start`, by `step(state, pointer to an element)`. Then calls
  // `finish(state, position in the plane, offset in the output)`. Channels come first.
  template <typename T, typename State, typename Step, typename Finish>
  static void Reduce(const RunContext& c, const WindowAxes& axes, State start, Step step,
                     Finish finish) {
    constexpr int64_t kTile = 512;
    const int64_t plane = Volume(axes, &WindowAxis::input);
    const int64_t positions = Volume(axes, &WindowAxis::output);
    const bool whole = positions == 1 && std::ranges::all_of(axes, [](const WindowAxis& axis) {
                         return axis.Taps(0).size() == axis.input;
                       });
    // Small planes share a walk over the windows.
    const int64_t stack = std::max<int64_t>(kTile / positions, 1);
    c.pool.ForRanges(c.out[0].size() / positions, plane, [&](Range planes, int /*thread*/) {
      State states[kTile];
      for (int64_t p = planes.begin; p < planes.end; p += stack) {
        const int64_t count = std::min(stack, planes.end - p);
        const T* x = c.in[0].data<T>();
        for (int64_t first = 0; first < positions; first += kTile) {
          const int64_t width = std::min(kTile, positions - first);
          std::fill_n(states, count * width, start);
          for (int64_t k = 0; whole && k < count; ++k) {
            const T* from = x + (p + k) * plane;
            for (int64_t i = 0; i < plane; ++i) states[k] = step(states[k], from + i);
          }
          kernels::ForEachPatchRun(axes, {first, whole ? first : first + width}, [&](auto run) {
            for (int64_t k = 0; k < count; ++k) {
              const T* from = x + (p + k) * plane + run.source;
              State* to = states + k * width + run.position;
              for (int64_t i = 0; i < run.count; ++i) to[i] = step(to[i], from + i * run.step);
            }
          });
          for (int64_t k = 0; k < count; ++k) {
            for (int64_t i = 0; i < width; ++i) {
              finish(states[k * width + i], first + i, (p + k) * positions + first + i);
            }
          }
        }
      }
    });
  }

 private:
  std::span<const int64_t> Taps(const Tensor& x) const {
    return taps_ ? *taps_ : SpatialPart<int64_t>(x.shape(), layout_);
  }

  Window window_;
  Layout layout_;
  std::optional<Shape> taps_;  // Nothing for the whole image.
};

class MaxPool : public PoolBase {
 public:
  MaxPool(AttributeReader& attributes, Extent extent)
      : PoolBase(attributes, extent), column_major_(attributes.Flag("storage_order")) {}

  absl::Status Run(const RunContext& c) const override {
    if (c.in[0].dtype() == DType::kInt8) {
      Compute<int8_t>(c);
    } else if (c.in[0].dtype() == DType::kUint8) {
      Compute<uint8_t>(c);
    } else {
      VisitReal(c.in[0].dtype(), [&]<typename T>() { Compute<T>(c); });
    }
    return absl::OkStatus();
  }

 private:
  template <typename T>
  void Compute(const RunContext& c) const {
    using Limits = std::numeric_limits<T>;
    constexpr T kLeast = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    const WindowAxes axes = Place(c.in[0]);
    T* out = c.out[0].data<T>();
    if (!c.out.has(1)) {
      return Reduce<T>(
          c, axes, kLeast, [](T maximum, const T* x) { return kMax(maximum, *x); },
          [=](T maximum, int64_t /*position*/, int64_t i) { out[i] = maximum; });
    }
    // The first of the largest, or the first NaN. A window that is all padding has index -1.
    Reduce<T>(
        c, axes, static_cast<const T*>(nullptr),
        [](const T* best, const T* x) {
          return !best || *x > *best || (std::isnan(*x) && !std::isnan(*best)) ? x : best;
        },
        [&](const T* best, int64_t /*position*/, int64_t i) {
          out[i] = best ? *best : kLeast;
          c.out[1].data<int64_t>()[i] = best ? Index(axes, best - c.in[0].data<T>()) : -1;
        });
  }

  // storage_order applies within a plane.
  int64_t Index(const WindowAxes& axes, int64_t offset) const {
    if (!column_major_) return offset;
    int64_t index = 0;
    for (size_t i = axes.size(); i-- > 0; offset /= axes[i].input) {
      index = index * axes[i].input + offset % axes[i].input;
    }
    return offset * Volume(axes, &WindowAxis::input) + index;
  }

  bool column_major_;
};

class AveragePool : public PoolBase {
 public:
  AveragePool(AttributeReader& attributes, Extent extent)
      : PoolBase(attributes, extent), padded_(attributes.Flag("count_include_pad")) {}

  absl::Status Run(const RunContext& c) const override {
    const WindowAxes axes = Place(c.in[0]);
    VisitReal(c.in[0].dtype(), [&]<typename T>() {
      T* out = c.out[0].data<T>();
      Reduce<T>(
          c, axes, 0.0, [](double sum, const T* x) { return sum + *x; },
          [&](double sum, int64_t position, int64_t i) { out[i] = sum / Count(axes, position); });
    });
    return absl::OkStatus();
  }

 private:
  int64_t Count(const WindowAxes& axes, int64_t position) const {
    int64_t count = 1;
    for (size_t i = axes.size(); i-- > 0; position /= axes[i].output) {
      const int64_t at = position % axes[i].output;
      count *= (padded_ ? axes[i].PaddedTaps(at) : axes[i].Taps(at)).size();
    }
    return count;
  }

  bool padded_;
};

class LpPool : public PoolBase {
 public:
  LpPool(AttributeReader& attributes, Extent extent)
      : PoolBase(attributes, extent), p_(ReadSize(attributes, "p", 2)) {}

  absl::Status Run(const RunContext& c) const override {
    VisitReal(c.in[0].dtype(), [&]<typename T>() {
      T* out = c.out[0].data<T>();
      Reduce<T>(
          c, Place(c.in[0]), 0.0, [&](double sum, const T* x) { return sum + Power(*x); },
          [&](double sum, int64_t /*position*/, int64_t i) { out[i] = std::pow(sum, 1 / p_); });
    });
    return absl::OkStatus();
  }

 private:
  double Power(double x) const { return p_ == 2 ? x * x : std::pow(std::abs(x), p_); }

  double p_;
};

class ChannelsLastPool : public PoolBase {
 public:
  ChannelsLastPool(AttributeReader& attributes, Pooling pooling, Extent extent)
      : PoolBase(attributes, extent, Layout::kChannelsLast), pooling_(pooling) {
    if (pooling == Pooling::kMax) {
      attributes.Ignore("storage_order");  // It is about the output Indices.
    } else if (attributes.Flag("count_include_pad")) {
      pooling_ = Pooling::kPaddedAverage;
    }
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& x = c.in[0];
    const kernels::ImageWindow window = PlaceChannelsLast(x);
    if (x.dtype() == DType::kFloat32) {
      kernels::Pool(pooling_, window, x.data<float>(), c.out[0].data<float>(), c.pool);
    } else {
      kernels::MaxPoolBytes(window, x.dtype() == DType::kInt8, x.data<uint8_t>(),
                            c.out[0].data<uint8_t>(), c.pool);
    }
    return absl::OkStatus();
  }

 private:
  Pooling pooling_;
};

Registration RegisterChannelsLast(std::string_view name, Pooling pooling, Extent extent) noexcept {
  return Register<ChannelsLastPool>(name, "float32 -> float32", pooling, extent);
}

const Registration kOperators[] = {
    Register<MaxPool>("MaxPool", "real|int8|uint8 -> real|int8|uint8, int64?", Extent::kWindow),
    Register<AveragePool>("AveragePool", "real -> real", Extent::kWindow),
    Register<LpPool>("LpPool", "real -> real", Extent::kWindow),
    Register<MaxPool>("GlobalMaxPool", "real -> real", Extent::kGlobal),
    Register<AveragePool>("GlobalAveragePool", "real -> real", Extent::kGlobal),
    Register<LpPool>("GlobalLpPool", "real -> real", Extent::kGlobal),
    Register<ChannelsLastPool>("sluice.MaxPool", "float32|int8|uint8 -> float32|int8|uint8",
                               Pooling::kMax, Extent::kWindow),
    RegisterChannelsLast("sluice.AveragePool", Pooling::kAverage, Extent::kWindow),
    RegisterChannelsLast("sluice.GlobalMaxPool", Pooling::kMax, Extent::kGlobal),
    RegisterChannelsLast("sluice.GlobalAveragePool", Pooling::kAverage, Extent::kGlobal),
};

}  // namespace
}  // namespace sluice
