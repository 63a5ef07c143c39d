// Convolution: ONNX's in any number of dimensions, and the channels-last one of the layout pass.
#include "runtime/kernels/conv.h"

#include <algorithm>

#include "graph_engine/ops/math/activation.h"
#include "graph_engine/ops/nn/filters.h"
#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/real.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/arithmetic.h"
#include "runtime/kernels/patches.h"
#include "runtime/kernels/planar_conv.h"

namespace sluice {
namespace {

class ConvBase : public Operator {
 public:
  ConvBase(AttributeReader& attributes, Layout layout)
      : window(attributes), filters(attributes), layout_(layout) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, filters.ConvolvedDims(in[0], in[1], window, layout_));
    if (in.has(2)) SLUICE_RETURN_IF_ERROR(CheckDims("B", in[2], {in[1].dim(0)}));
    return in.has(3) ? CheckDims("residual", in[3], *out[0].dims) : absl::OkStatus();
  }

 protected:
  const Window window;
  const Filters filters;

 private:
  Layout layout_;
};

// Constant float32 weights are packed. Any others multiply patches.
class Conv : public ConvBase {
 public:
  explicit Conv(AttributeReader& attributes) : ConvBase(attributes, Layout::kChannelsFirst) {}

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    if (input != 1 || !CanPack(in[1].value)) return Tensor();
    return kernels::PlanarConvolution::Pack(in[1].value, filters.groups());
  }

  // Enough for either method.
  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    Scratch scratch;
    VisitReal(in[0].dtype(), [&]<typename T>() {
      const PatchProduct<T> product(scratch, in[1], filters.groups(), threads);
    });
    SLUICE_ASSIGN_OR_RETURN(const int64_t unpacked, scratch.bytes());
    if (!CanPack(in[1])) return unpacked;
    SLUICE_ASSIGN_OR_RETURN(const int64_t packed, Planar(in, Place(in)).ScratchBytes(threads));
    return std::max(packed, unpacked);
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs packed) const override {
    const DType dtype = in[0].dtype();
    return Computing(IsPacked(packed, 1) ? "planar_conv" : KernelFor(dtype, "patch_gemm"), dtype,
                     {2, out[0].size(), FilterDepth(in[1])});
  }

  absl::Status Run(const RunContext& c) const override {
    const WindowAxes axes = Place(c.in);
    if (const float* packed = c.Packed(1)) {
      Planar(c.in, axes)
          .Run(c.in[0].data<float>(), packed, c.OptionalFloats(2), c.out[0].data<float>(),
               reinterpret_cast<float*>(c.scratch), c.pool);
    } else {
      VisitReal(c.in[0].dtype(), [&]<typename T>() { MultiplyPatches<T>(c, axes); });
    }
    return absl::OkStatus();
  }

 private:
  bool CanPack(const Tensor& w) const { return w.dtype() == DType::kFloat32 && filters.CanPack(w); }

  WindowAxes Place(Tensors in) const {
    return window.Place(in[0], Layout::kChannelsFirst, FilterTaps(in[1]));
  }

  kernels::PlanarConvolution Planar(Tensors in, const WindowAxes& axes) const {
    return {in[0].dim(0), axes, in[1].shape(), filters.groups()};
  }

  template <typename T>
  void MultiplyPatches(const RunContext& c, const WindowAxes& axes) const {
    constexpr int64_t kColumns = PatchProduct<T>::kColumns;
    const int64_t channels = c.in[1].dim(1);
    const int64_t taps = NumElements(FilterTaps(c.in[1]));
    const int64_t plane = AxisSplit(c.in[0].shape(), 1).inner;
    const auto fill = [&](const PatchProduct<T>::Tile& tile) {
      const T* x =
          c.in[0].data<T>() + (tile.image * filters.groups() + tile.group) * channels * plane;
      std::fill_n(tile.patches, channels * taps * kColumns, 0);
      kernels::ForEachPatchRun(axes, tile.positions, [&](kernels::PatchRun run) {
        for (int64_t channel = 0; channel < channels; ++channel) {
          const T* from = x + channel * plane + run.source;
          T* to = tile.patches + (channel * taps + run.tap) * kColumns + run.position;
          for (int64_t i = 0; i < run.count; ++i) to[i] = from[i * run.step];
        }
      });
    };
    Scratch scratch(c.scratch);
    PatchProduct<T>(scratch, c.in[1], filters.groups(), c.pool.threads())
        .Run(c.in.has(2) ? c.in[2].data<T>() : nullptr, c.out[0], c.pool, fill);
  }
};

// activation(Conv(x, W, bias) + residual), in the cases that sluice.Conv does not cover.
class FusedConv : public Conv {
 public:
  explicit FusedConv(AttributeReader& attributes)
      : Conv(attributes), activation_(ReadFusedConvActivation(attributes)) {}

  absl::Status Run(const RunContext& c) const override {
    SLUICE_RETURN_IF_ERROR(Conv::Run(c));
    c.pool.ForRanges(c.out[0].size(), 1, [&](Range range, int /*thread*/) {
      float* y = c.out[0].data<float>() + range.begin;
      if (const float* residual = c.OptionalFloats(3)) {
        kernels::Calculate(kernels::Arithmetic::kAdd, y, 1, residual + range.begin, 1, y,
                           range.size());
      }
      kernels::Activate(activation_, y, y, range.size());
    });
    return absl::OkStatus();
  }

 private:
  kernels::Activation activation_;
};

// The same with channels last. W is constant, in ONNX's layout.
class ChannelsLastConv : public ConvBase {
 public:
  explicit ChannelsLastConv(AttributeReader& attributes)
      : ConvBase(attributes, Layout::kChannelsLast),
        activation_(ReadFusedActivation(attributes)),
        method_(attributes.Choice<kernels::Convolution::Method>(
            "method", {"direct", "winograd2", "winograd4", "winograd4_compact", "int16"})) {}

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    if (input != 1) return Tensor();
    return Method(in[1].value).Pack(in[1].value.data<float>());
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return Method(in[1]).ScratchBytes(Place(in), threads);
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    const kernels::Convolution method = Method(in[1]);
    Work work = Computing(method.KernelName(), DType::kFloat32,
                          {2, in[1].dim(0), in[1].dim(1), method.Products(Place(in))});
    if (method_ == kernels::Convolution::Method::kShorts) {
      work.arithmetic = Work::Arithmetic::kInt16;
    }
    return work;
  }

  absl::Status Run(const RunContext& c) const override {
    if (!c.Packed(1)) return Internal("the weights are not constant");
    Method(c.in[1]).Run(Place(c.in), c.in[0].data<float>(), c.Packed(1),
                        {c.OptionalFloats(2), c.OptionalFloats(3), activation_},
                        c.out[0].data<float>(), reinterpret_cast<float*>(c.scratch), c.pool);
    return absl::OkStatus();
  }

 private:
  kernels::Convolution Method(const Tensor& w) const {
    return {w.shape(), filters.groups(), method_};
  }

  kernels::ImageWindow Place(Tensors in) const {
    return window.PlaceChannelsLast(in[0], FilterTaps(in[1]));
  }

  kernels::Activation activation_;
  kernels::Convolution::Method method_;
};

constexpr std::string_view kFused = "float32, float32, float32?, float32? -> float32";

const Registration kOperators[] = {
    Register<Conv>("Conv", "real, real, real? -> real"),
    Register<FusedConv>("com.microsoft::FusedConv", kFused),
    Register<ChannelsLastConv>("sluice.Conv", kFused),
};

}  // namespace
}  // namespace sluice
