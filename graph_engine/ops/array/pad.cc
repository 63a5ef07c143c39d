// Padding. A negative pad crops, and is applied first.
#include <algorithm>
#include <numeric>

#include "graph_engine/ops/array/elements.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

enum class Mode : uint8_t { kConstant, kReflect, kEdge, kWrap };

// More than any tensor's size, and far from overflow.
constexpr int64_t kMaxPad = int64_t{1} << 48;

// What becomes of one axis.
struct Padding {
  Padding(int64_t size, int64_t begin, int64_t end)
      : cropped(std::max<int64_t>(-begin, 0)),
        kept(std::max<int64_t>(size - cropped + std::min<int64_t>(end, 0), 0)),
        before(std::max<int64_t>(begin, 0)) {}

  // Where a position of the output is in the input, or -1 for the constant.
  int64_t Source(int64_t position, Mode mode) const {
    const int64_t i = position - before;
    if (i >= 0 && i < kept) return cropped + i;
    if (mode == Mode::kConstant) return -1;
    if (mode == Mode::kWrap) return cropped + FromFront(i % kept, kept);
    if (mode == Mode::kEdge || kept == 1) return cropped + (i < 0 ? 0 : kept - 1);
    const int64_t period = 2 * (kept - 1);
    const int64_t phase = std::abs(i) % period;
    return cropped + std::min(phase, period - phase);
  }

  int64_t cropped;  // From the front.
  int64_t kept;
  int64_t before;  // Added in front.
};
using Paddings = absl::InlinedVector<Padding, kInlineRank>;

class Pad : public Mover {
 public:
  explicit Pad(AttributeReader& attributes)
      : mode_(attributes.Choice<Mode>("mode", {"constant", "reflect", "edge", "wrap"})) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const int64_t rank = in[0].rank();
    if (in.has(2) && mode_ == Mode::kConstant) {
      SLUICE_RETURN_IF_ERROR(CheckOneElement("constant_value", in[2]));
    }
    SLUICE_RETURN_IF_ERROR(CheckListLength("pads", in[1], 2 * rank));
    out[0].dims = UnknownDims(rank);
    std::optional<Shape> axes = in.has(3) ? in[3].StaticIntegers() : Shape(rank);
    if (!axes) return absl::OkStatus();
    if (!in.has(3)) std::iota(axes->begin(), axes->end(), 0);
    SLUICE_RETURN_IF_ERROR(ResolveAxes(*axes, rank).status());
    const int64_t count = std::ssize(*axes);
    SLUICE_RETURN_IF_ERROR(CheckDims("pads", in[1], {2 * count}));
    SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> given, ListElements("pads", in[1]));
    const Dims pads = given.value_or(UnknownDims(2 * count));
    for (const Dim& pad : pads) {
      if (pad.is_constant() && (pad.value() < -kMaxPad || pad.value() > kMaxPad)) {
        return InvalidArgument("pads ", DimsToString(pads), " are too large");
      }
    }
    out[0].dims = in[0].dims;
    for (int64_t i = 0; i < count; ++i) {
      Dim& dim = (*out[0].dims)[FromFront((*axes)[i], rank)];
      dim = dim + pads[i] + pads[count + i];
    }
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& in = c.in[0];
    Paddings paddings;
    for (const int64_t size : in.shape()) paddings.emplace_back(size, 0, 0);
    const int64_t count = c.in[1].size() / 2;
    const auto* pads = c.in[1].data<int64_t>();
    int64_t last = -1;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t axis = c.in.has(3) ? FromFront(c.in[3].At<int64_t>(i), in.rank()) : i;
      paddings[axis] = Padding(in.dim(axis), pads[i], pads[count + i]);
      if (pads[i] != 0 || pads[count + i] != 0) last = std::max(last, axis);
      if (paddings[axis].kept == 0 && mode_ != Mode::kConstant) {
        return InvalidArgument("axis ", axis, ": expected elements to pad with, found none");
      }
    }
    if (last < 0) {
      std::copy_n(in.bytes(), in.byte_size(), c.out[0].bytes());
    } else {
      VisitOpaque(in.dtype(), [&]<typename T>() { PadLines<T>(c, paddings, last); });
    }
    return absl::OkStatus();
  }

 private:
  // A line runs along `last`, the last axis that changes, and takes in those after it.
  template <typename T>
  void PadLines(const RunContext& c, const Paddings& paddings, int64_t last) const {
    const T constant = c.in.has(2) && mode_ == Mode::kConstant ? *c.in[2].data<T>() : T{};
    const Shape strides = kernels::DenseStrides(c.in[0].shape());
    const AxisSplit split(c.out[0].shape(), last);
    const int64_t length = split.size * split.inner;
    c.pool.ForRanges(split.outer, length, [&](Range range, int /*thread*/) {
      for (int64_t line = range.begin; line < range.end; ++line) {
        int64_t offset = paddings[last].kept > 0 ? 0 : -1;
        for (int64_t axis = last, rest = line; axis-- > 0 && offset >= 0;
             rest /= c.out[0].dim(axis)) {
          const int64_t source = paddings[axis].Source(rest % c.out[0].dim(axis), mode_);
          offset = source < 0 ? -1 : offset + source * strides[axis];
        }
        T* to = c.out[0].data<T>() + line * length;
        if (offset < 0) {
          std::fill_n(to, length, constant);
        } else {
          PadLine(c.in[0].data<T>() + offset, paddings[last], split, constant, to);
        }
      }
    });
  }

  template <typename T>
  void PadLine(const T* from, const Padding& padding, const AxisSplit& split, T constant,
               T* to) const {
    for (int64_t i = 0; i < split.size;) {
      const int64_t source = padding.Source(i, mode_);
      const int64_t run = i == padding.before ? padding.kept : 1;
      to = source < 0 ? std::fill_n(to, split.inner, constant)
                      : std::copy_n(from + source * split.inner, run * split.inner, to);
      i += run;
    }
  }

  Mode mode_;
};

const Registration kOperators[] = {Register<Pad>("Pad", "any, int64, any?, index? -> any")};

}  // namespace
}  // namespace sluice
