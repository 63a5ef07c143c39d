// Convolution whose taps are each moved, and weighted, by other tensors.
#include <algorithm>
#include <array>
#include <cmath>

#include "graph_engine/ops/nn/filters.h"
#include "graph_engine/ops/nn/stencil.h"
#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/real.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/patches.h"

namespace sluice {
namespace {

enum Input : size_t { kX, kW, kOffset, kB, kMask };

// Makes the patches by linear interpolation, with zeros around the image.
template <typename T>
class Deformer {
 public:
  Deformer(Scratch& scratch, Tensors in, const WindowAxes& axes, int64_t offset_groups, int threads)
      : in_(in),
        axes_(axes),
        offset_groups_(offset_groups),
        taps_(kernels::Volume(axes, &kernels::WindowAxis::taps)),
        positions_(kernels::Volume(axes, &kernels::WindowAxis::output)),
        capacity_(Stencil::Capacity(std::span(in[kX].shape()).subspan(2), 2)),
        terms_(scratch.Take<Stencil::Term>({threads, kColumns, capacity_})) {}

  void operator()(const PatchProduct<T>::Tile& tile) const {
    const Tensor& x = in_[kX];
    const int64_t plane = AxisSplit(x.shape(), 1).inner;
    const int64_t sharing = x.dim(1) / offset_groups_;  // Channels that have the same offsets.
    const Range group = {tile.group * in_[kW].dim(1), (tile.group + 1) * in_[kW].dim(1)};
    std::array<Stencil, kColumns> stencils;
    for (int64_t first = group.begin, end; first < group.end; first = end) {
      end = std::min(RoundUp(first + 1, sharing), group.end);
      for (int64_t tap = 0; tap < taps_; ++tap) {
        for (int64_t i = 0; i < tile.positions.size(); ++i) {
          stencils[i] =
              Locate(tile.image * offset_groups_ + first / sharing, tap, tile.positions.begin + i,
                     terms_ + (tile.thread * kColumns + i) * capacity_);
        }
        for (int64_t channel = first; channel < end; ++channel) {
          const T* from = x.data<T>() + (tile.image * x.dim(1) + channel) * plane;
          T* to = tile.patches + ((channel - group.begin) * taps_ + tap) * kColumns;
          for (int64_t i = 0; i < tile.positions.size(); ++i) to[i] = stencils[i].Apply(from);
        }
      }
    }
  }

 private:
  static constexpr int64_t kColumns = PatchProduct<T>::kColumns;

  // `field` counts the offset groups of the whole batch.
  Stencil Locate(int64_t field, int64_t tap, int64_t position, Stencil::Term* storage) const {
    const int64_t row = field * taps_ + tap;
    const T* offset = in_[kOffset].template data<T>() + row * axes_.size() * positions_ + position;
    Stencil stencil;
    stencil.Reset(storage,
                  in_.has(kMask) ? in_[kMask].template data<T>()[row * positions_ + position] : 1);
    int64_t inner_taps = taps_;
    int64_t inner_positions = positions_;
    for (const kernels::WindowAxis& axis : axes_) {
      inner_taps /= axis.taps;
      inner_positions /= axis.output;
      const int64_t source =
          axis.Source(position / inner_positions % axis.output, tap / inner_taps % axis.taps);
      const double at = Bounded(static_cast<double>(source) + *offset);
      const auto left = static_cast<int64_t>(std::floor(at));
      std::array<Stencil::Term, 2> neighbours;
      size_t count = 0;
      for (const int64_t i : {left, left + 1}) {
        if (i >= 0 && i < axis.input) neighbours[count++] = {i, LinearWeight(at - i)};
      }
      stencil.Extend(axis.input, std::span(neighbours).first(count));
      offset += positions_;
    }
    return stencil;
  }

  Tensors in_;
  const WindowAxes& axes_;
  int64_t offset_groups_;
  int64_t taps_;
  int64_t positions_;
  int64_t capacity_;
  Stencil::Term* terms_;
};

class DeformConv : public Operator {
 public:
  explicit DeformConv(AttributeReader& attributes)
      : window_(attributes),
        filters_(attributes),
        offset_groups_(ReadSize(attributes, "offset_group", 1)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(
        out[0].dims, filters_.ConvolvedDims(in[kX], in[kW], window_, Layout::kChannelsFirst));
    const Dim& channels = in[kX].dim(1);
    if (channels.is_constant() && channels.value() % offset_groups_ != 0) {
      return InvalidArgument("X: ", channels, " channels do not make ", offset_groups_,
                             " offset groups");
    }
    if (const std::optional<Shape> w = in[kW].StaticShape()) {
      // No offset could be this large.
      Shape offsets = {offset_groups_, in[kX].rank() - 2};
      offsets.insert(offsets.end(), w->begin() + 2, w->end());
      SLUICE_RETURN_IF_ERROR(Annotate(ByteSize(in[kX].dtype, offsets).status(), "offset"));
    }
    if (in.has(kB)) SLUICE_RETURN_IF_ERROR(CheckDims("B", in[kB], {in[kW].dim(0)}));
    Dims expected = *out[0].dims;
    expected[1] = Product(std::span(*in[kW].dims).subspan(2)) * offset_groups_;
    if (in.has(kMask)) SLUICE_RETURN_IF_ERROR(CheckDims("mask", in[kMask], expected));
    expected[1] = expected[1] * (in[kX].rank() - 2);
    return CheckDims("offset", in[kOffset], expected);
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    Scratch scratch;
    const WindowAxes axes = Place(in);
    VisitReal(in[kX].dtype(), [&]<typename T>() {
      const PatchProduct<T> product(scratch, in[kW], filters_.groups(), threads);
      const Deformer<T> deformer(scratch, in, axes, offset_groups_, threads);
    });
    return scratch.bytes();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    const DType dtype = in[kX].dtype();
    return Computing(KernelFor(dtype, "patch_gemm"), dtype,
                     {2, out[0].size(), FilterDepth(in[kW])});
  }

  absl::Status Run(const RunContext& c) const override {
    Scratch scratch(c.scratch);
    const WindowAxes axes = Place(c.in);
    VisitReal(c.in[kX].dtype(), [&]<typename T>() {
      const PatchProduct<T> product(scratch, c.in[kW], filters_.groups(), c.pool.threads());
      const Deformer<T> deformer(scratch, c.in, axes, offset_groups_, c.pool.threads());
      product.Run(c.in.has(kB) ? c.in[kB].data<T>() : nullptr, c.out[0], c.pool, deformer);
    });
    return absl::OkStatus();
  }

 private:
  WindowAxes Place(Tensors in) const {
    return window_.Place(in[kX], Layout::kChannelsFirst, FilterTaps(in[kW]));
  }

  Window window_;
  Filters filters_;
  int64_t offset_groups_;
};

const Registration kOperators[] = {
    Register<DeformConv>("DeformConv", "real, real, real, real?, real? -> real"),
};

}  // namespace
}  // namespace sluice
