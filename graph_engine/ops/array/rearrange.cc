// Operators that repeat, regroup, reverse or blank parts of a tensor.
#include <algorithm>
#include <utility>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

using kernels::CopyStrided;
using kernels::DenseStrides;

class Tile : public Mover {
 public:
  explicit Tile(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckDims("repeats", in[1], {in[0].rank()}));
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, ListElements("repeats", in[1]));
    if (!out[0].dims) out[0].dims = UnknownDims(in[0].rank());
    for (int64_t axis = 0; axis < in[0].rank(); ++axis) {
      Dim& dim = (*out[0].dims)[axis];
      if (dim.is_constant() && dim.value() < 0) {
        return InvalidArgument("repeats: expected at least 0, found ", dim);
      }
      dim = dim * in[0].dim(axis);
    }
    return absl::OkStatus();
  }

  // Each axis becomes two: the copies, and the elements of one.
  absl::Status Run(const RunContext& c) const override {
    const Tensor& in = c.in[0];
    const Shape dense = DenseStrides(in.shape());
    Shape dims;
    Shape strides;
    const auto add = [&](int64_t size, int64_t stride) {
      if (size == 1) return;
      dims.push_back(size);
      strides.push_back(stride);
    };
    for (int64_t axis = 0; axis < in.rank(); ++axis) {
      add(c.out[0].dim(axis) / in.dim(axis), 0);
      add(in.dim(axis), dense[axis]);
    }
    CopyStrided(in.dtype(), dims, in.bytes(), strides, c.out[0].bytes(), DenseStrides(dims),
                c.pool);
    return absl::OkStatus();
  }
};

// Between [n, c*block*block, h, w] and [n, c, h*block, w*block].
class BlockShuffle : public Mover {
 public:
  BlockShuffle(AttributeReader& attributes, bool to_space)
      : to_space_(to_space),
        block_(attributes.Require<int64_t>("blocksize")),
        channels_first_(attributes.Choice<int>("mode", {"DCR", "CRD"}) == 1) {
    if (block_ < 1 || block_ > kMaxBlock) {
      attributes.Fail(InvalidArgument("blocksize: expected 1 to ", kMaxBlock, ", found ", block_));
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("input", in[0], 4, 4));
    out[0].dims = in[0].dims;
    for (int64_t axis = 1; axis < 4; ++axis) {
      Dim& dim = (*out[0].dims)[axis];
      const int64_t factor = axis == 1 ? block_ * block_ : block_;
      const bool shrinks = to_space_ == (axis == 1);
      if (shrinks && dim.is_constant() && dim.value() % factor != 0) {
        return InvalidArgument("axis ", axis, ": expected a multiple of ", factor, ", found ",
                               in[0].ToString());
      }
      dim = shrinks ? FloorDiv(dim, factor) : dim * factor;
    }
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& deep = to_space_ ? c.in[0] : c.out[0];
    const int64_t channels = deep.dim(1) / (block_ * block_);
    const int64_t plane = deep.dim(2) * deep.dim(3);
    const int64_t channel_step = channels_first_ ? block_ * block_ * plane : plane;
    const int64_t block_step = channels_first_ ? plane : channels * plane;
    const Shape dims = {deep.dim(0), channels, deep.dim(2), block_, deep.dim(3), block_};
    const Shape in_depth = {deep.dim(1) * plane, channel_step, deep.dim(3), block_ * block_step, 1,
                            block_step};
    const Shape in_space = DenseStrides(dims);
    CopyStrided(deep.dtype(), dims, c.in[0].bytes(), to_space_ ? in_depth : in_space,
                c.out[0].bytes(), to_space_ ? in_space : in_depth, c.pool);
    return absl::OkStatus();
  }

 private:
  // Its square is the size of the largest tensor.
  static constexpr int64_t kMaxBlock = 1 << 24;

  bool to_space_;
  int64_t block_;
  bool channels_first_;
};

class ReverseSequence : public Mover {
 public:
  explicit ReverseSequence(AttributeReader& attributes) : time_(attributes.Int("time_axis", 0)) {
    const int64_t batch = attributes.Int("batch_axis", 1);
    if ((time_ != 0 && time_ != 1) || batch != 1 - time_) {
      attributes.Fail(InvalidArgument("expected batch_axis and time_axis to be 0 and 1, found ",
                                      batch, " and ", time_));
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("input", in[0], 2, INT64_MAX));
    out[0].dims = in[0].dims;
    return CheckDims("sequence_lens", in[1], {in[0].dim(1 - time_)});
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& in = c.in[0];
    const int64_t steps = in.dim(time_);
    const Shape strides = DenseStrides(in.shape());
    const auto at = [&](int64_t item, int64_t step) {
      return (item * strides[1 - time_] + step * strides[time_]) * SizeOf(in.dtype());
    };
    for (int64_t item = 0; item < in.dim(1 - time_); ++item) {
      const int64_t length = c.in[1].data<int64_t>()[item];
      if (length < 0 || length > steps) {
        return InvalidArgument("sequence_lens: expected 0 to ", steps, ", found ", length);
      }
      for (int64_t step = 0; step < steps; ++step) {
        std::copy_n(in.bytes() + at(item, step < length ? length - 1 - step : step),
                    strides[1] * SizeOf(in.dtype()), c.out[0].bytes() + at(item, step));
      }
    }
    return absl::OkStatus();
  }

 private:
  int64_t time_;
};

class Trilu : public Mover {
 public:
  explicit Trilu(AttributeReader& attributes) : upper_(attributes.Flag("upper", true)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("input", in[0], 2, INT64_MAX));
    out[0].dims = in[0].dims;
    return in.has(1) ? CheckOneElement("k", in[1]) : absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& in = c.in[0];
    const int64_t rows = in.dim(-2);
    const int64_t columns = in.dim(-1);
    const int64_t size = SizeOf(in.dtype());
    const int64_t k = c.in.has(1) ? std::clamp(*c.in[1].data<int64_t>(), -rows, columns) : 0;
    c.pool.ForRanges(in.size() / columns, columns, [&](Range range, int /*thread*/) {
      for (int64_t row = range.begin; row < range.end; ++row) {
        const int64_t border = std::clamp<int64_t>(row % rows + k + !upper_, 0, columns);
        const Range left = {0, border};
        const Range right = {border, columns};
        const auto [kept, blank] = upper_ ? std::pair(right, left) : std::pair(left, right);
        std::byte* to = c.out[0].bytes() + row * columns * size;
        std::copy_n(in.bytes() + (row * columns + kept.begin) * size, kept.size() * size,
                    to + kept.begin * size);
        std::fill_n(to + blank.begin * size, blank.size() * size, std::byte{0});
      }
    });
    return absl::OkStatus();
  }

 private:
  bool upper_;
};

const Registration kOperators[] = {
    Register<Tile>("Tile", "any, int64 -> any"),
    Register<BlockShuffle>("DepthToSpace", "any -> any", true),
    Register<BlockShuffle>("SpaceToDepth", "any -> any", false),
    Register<ReverseSequence>("ReverseSequence", "any, int64 -> any"),
    Register<Trilu>("Trilu", "any, int64? -> any"),
};

}  // namespace
}  // namespace sluice
