// Reading images at the places that another tensor gives.
#include <algorithm>
#include <array>
#include <cmath>

#include "graph_engine/ops/nn/stencil.h"
#include "graph_engine/ops/real.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scratch.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

class GridSample : public Operator {
 public:
  explicit GridSample(AttributeReader& attributes)
      : taps_(
            std::array{2, 1, 4}[attributes.Choice<size_t>("mode", {"linear", "nearest", "cubic"})]),
        padding_(attributes.Choice<Padding>("padding_mode", {"zeros", "border", "reflection"})),
        align_corners_(attributes.Flag("align_corners")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& x = in[0];
    SLUICE_RETURN_IF_ERROR(CheckRank("X", x, 3, INT64_MAX));
    if (x.dtype == DType::kString && taps_ > 1) {
      return InvalidArgument("mode: expected nearest for strings");
    }
    if (Product(std::span(*x.dims).subspan(2)) == 0) {
      return InvalidArgument("X: expected images that are not empty, found ", x.ToString());
    }
    Dims grid = UnknownDims(x.rank());
    grid.front() = x.dim(0);
    grid.back() = x.rank() - 2;
    SLUICE_RETURN_IF_ERROR(CheckDims("grid", in[1], grid));
    out[0].dims = {x.dim(0), x.dim(1)};
    out[0].dims->insert(out[0].dims->end(), in[1].dims->begin() + 1, in[1].dims->end() - 1);
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    Scratch scratch;
    scratch.Take<Stencil::Term>({threads, kBlock, Stencil::Capacity(Image(in[0]), taps_)});
    return scratch.bytes();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    if (taps_ == 1) return Reading(out[0].size(), in, out);
    return Computing("plain", DType::kFloat64,
                     {2, out[0].size(), Stencil::Capacity(Image(in[0]), taps_)});
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& x = c.in[0];
    const int64_t positions = AxisSplit(c.out[0].shape(), 1).inner;
    const int64_t blocks = CeilDiv(positions, kBlock);
    const int64_t capacity = Stencil::Capacity(Image(x), taps_);
    c.pool.ForEach(x.dim(0) * blocks, [&](int64_t task, int thread) {
      const int64_t image = task / blocks;
      const Range part = EvenPart(positions, blocks, task % blocks);
      auto* terms = reinterpret_cast<Stencil::Term*>(c.scratch) + thread * kBlock * capacity;
      std::array<Stencil, kBlock> stencils;
      VisitReal(c.in[1].dtype(), [&]<typename T>() {
        const T* point = c.in[1].data<T>() + (image * positions + part.begin) * Image(x).size();
        for (int64_t i = 0; i < part.size(); ++i, point += Image(x).size()) {
          stencils[i].Reset(terms + i * capacity, 1);
          // A point lists the last axis first.
          const T* coordinate = point + Image(x).size();
          for (const int64_t size : Image(x))
            Extend(stencils[i], size, Locate(*--coordinate, size));
        }
      });
      Sample(x, image, std::span(stencils).first(part.size()), part.begin, c.out[0]);
    });
    return absl::OkStatus();
  }

 private:
  enum class Padding : uint8_t { kZeros, kBorder, kReflection };

  // Positions whose stencils are made together, so that each plane is visited once for them all.
  static constexpr int64_t kBlock = 128;

  static std::span<const int64_t> Image(const Tensor& x) { return std::span(x.shape()).subspan(2); }

  // From [-1, 1] to an index.
  template <typename T>
  double Locate(T coordinate, int64_t size) const {
    return Bounded(align_corners_ ? (coordinate + 1) / 2 * (size - 1)
                                  : ((coordinate + 1) * size - 1) / 2);
  }

  // The element that stands for `index`, or a negative number for a zero.
  int64_t Pad(int64_t index, int64_t size) const {
    if (index >= 0 && index < size) return index;
    if (padding_ == Padding::kZeros) return -1;
    if (padding_ == Padding::kBorder || size == 1) return index < 0 ? 0 : size - 1;
    // The mirrors are at the centres of the outer elements, or else at their edges.
    const int64_t period = align_corners_ ? 2 * (size - 1) : 2 * size;
    const int64_t phase = (index % period + period) % period;
    return phase < size ? phase : period - phase - !align_corners_;
  }

  void Extend(Stencil& stencil, int64_t size, double at) const {
    const auto first =
        static_cast<int64_t>(taps_ == 1 ? std::nearbyint(at) : std::floor(at) - (taps_ == 4));
    std::array<Stencil::Term, 4> taps;
    auto* end = taps.begin();
    for (int64_t i = first; i < first + taps_; ++i) {
      const int64_t index = Pad(i, size);
      if (index < 0) continue;
      auto* tap = std::ranges::find(taps.begin(), end, index, &Stencil::Term::offset);
      if (tap == end) *end++ = {index, 0};
      tap->weight += taps_ == 4 ? CubicWeight(at - i, -0.75) : LinearWeight(at - i);
    }
    stencil.Extend(size, {taps.begin(), end});
  }

  void Sample(const Tensor& x, int64_t image, std::span<const Stencil> stencils, int64_t first,
              const Tensor& out) const {
    const int64_t plane = NumElements(Image(x));
    const int64_t positions = NumElements(Image(out));
    const auto each = [&]<typename T>(const T* in, auto sample) {
      for (int64_t p = image * x.dim(1); p < (image + 1) * x.dim(1); ++p) {
        T* to = out.data<T>() + p * positions + first;
        for (const Stencil& stencil : stencils) *to++ = sample(stencil, in + p * plane);
      }
    };
    if (taps_ == 1) {
      return VisitOpaque(x.dtype(), [&]<typename T>() {
        each(x.data<T>(), [](const Stencil& stencil, const T* in) {
          return stencil.terms().empty() ? T() : in[stencil.terms()[0].offset];
        });
      });
    }
    VisitDType(x.dtype(), [&]<typename T>() {
      each(x.data<T>(),
           [](const Stencil& stencil, const T* in) { return Convert<T>(stencil.Apply(in)); });
    });
  }

  int64_t taps_;  // Along each axis.
  Padding padding_;
  bool align_corners_;
};

const Registration kOperators[] = {
    Register<GridSample>("GridSample", "plain|string, real -> plain|string"),
};

}  // namespace
}  // namespace sluice
