// The fused attention that passes make, of queries, keys, values and a mask to add to the scores.
//
// The first three and the result are [batch, rows, heads, size], but for those that the attribute
// heads_first lists, which are [batch, heads, rows, size]. Neighbouring heads of the queries may
// share keys and values. With a fifth input, a mask of padding, all four are packed (padding.h).
#include "runtime/kernels/attention.h"

#include <algorithm>
#include <utility>

#include "graph_engine/ops/attention/core.h"
#include "graph_engine/ops/attention/padding.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

using kernels::Heads;

enum Input : uint8_t { kQuery, kKey, kValue, kMask, kPadding };

struct Arrays : Scratch {
  Arrays(std::byte* memory, const kernels::AttentionShape& shape, int threads)
      : Scratch(memory),
        workspace(Take<float>({threads, kernels::AttentionWorkspace(shape).rows,
                               kernels::AttentionWorkspace(shape).columns})),
        row_starts(Take<int64_t>({shape.batch + 1})),
        first_positions(Take<int64_t>({shape.batch})) {}

  float* workspace;
  int64_t* row_starts;
  int64_t* first_positions;
};

class Attention : public Operator {
 public:
  explicit Attention(AttributeReader& attributes)
      : scale_(attributes.Float("scale", 1)),
        zero_nan_(attributes.Flag("zero_nan")),
        heads_first_(attributes.Find<Shape>("heads_first").value_or(Shape())) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    Dims dims[3];
    for (const Input i : {kQuery, kKey, kValue}) {
      SLUICE_RETURN_IF_ERROR(CheckRank("an input", in[i], 4, 4));
      dims[i] = {in[i].dim(0), in[i].dim(HeadAxis(i)), in[i].dim(RowAxis(i)), in[i].dim(3)};
    }
    const auto& [q, k, v] = dims;
    // With no heads there is nothing to share.
    SLUICE_RETURN_IF_ERROR(q[1] == 0 ? absl::OkStatus() : CheckHeadsAgree(q, k, v));
    out[0].dims = {q[0], q[2], q[1], v[3]};
    Dims scores = {q[0], q[1], q[2], k[2]};
    if (in.has(kPadding)) {
      const TensorType& padding = in[kPadding];
      SLUICE_RETURN_IF_ERROR(CheckRank("the padding", padding, 2, 2));
      scores = {padding.dim(0), q[1], padding.dim(1), padding.dim(1)};
    }
    return in.has(kMask) ? CheckBroadcastsTo("mask", in[kMask], scores) : absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return Arrays(nullptr, Sizes(in), threads).bytes();
  }

  // Of packed items, it counts as if they were all as long.
  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    kernels::AttentionShape shape = Sizes(in);
    if (in.has(kPadding) && shape.batch > 0) {
      shape.queries = shape.keys = in[kQuery].dim(1) / shape.batch;
    }
    return AttentionWork(shape, "attention");
  }

  absl::Status Run(const RunContext& c) const override {
    kernels::GroupedAttentionProblem problem = {.shape = Sizes(c.in),
                                                .key_heads = c.in[kKey].dim(HeadAxis(kKey)),
                                                .query = HeadsOf(c.in[kQuery], HeadAxis(kQuery)),
                                                .key = HeadsOf(c.in[kKey], HeadAxis(kKey)),
                                                .value = HeadsOf(c.in[kValue], HeadAxis(kValue)),
                                                .out = HeadsOf(c.out[0], 2)};
    kernels::Weighting weighting = {
        .scale = scale_, .mask = c.OptionalFloats(kMask), .zero_nan = zero_nan_};
    if (weighting.mask) {
      std::ranges::copy(kernels::BroadcastStrides(c.in[kMask].shape(), 4),
                        weighting.mask_strides.begin());
    }
    const Arrays arrays(c.scratch, problem.shape, c.pool.threads());
    if (c.in.has(kPadding)) {
      arrays.row_starts[0] = 0;
      for (int64_t item = 0; item < problem.shape.batch; ++item) {
        const Range kept = KeptPositions(c.in[kPadding], item);
        arrays.first_positions[item] = kept.begin;
        arrays.row_starts[item + 1] = arrays.row_starts[item] + kept.size();
      }
      problem.row_starts = arrays.row_starts;
      weighting.first_positions = arrays.first_positions;
    }
    kernels::Attention(problem, weighting, arrays.workspace, c.pool);
    return absl::OkStatus();
  }

 private:
  int64_t HeadAxis(Input input) const {
    return std::ranges::count(heads_first_, input) > 0 ? 1 : 2;
  }
  int64_t RowAxis(Input input) const { return 3 - HeadAxis(input); }

  static Heads HeadsOf(const Tensor& t, int64_t head_axis) {
    return head_axis == 1
               ? Heads::Stacked(t.data<float>(), t.dim(1), t.dim(2), t.dim(3))
               : Heads::SideBySide(t.data<float>(), t.dim(1), t.dim(2) * t.dim(3), t.dim(3));
  }

  kernels::AttentionShape Sizes(Tensors in) const {
    const auto rows = [&](Input i) {
      return in.has(kPadding) ? in[kPadding].dim(1) : in[i].dim(RowAxis(i));
    };
    return {.batch = in[in.has(kPadding) ? kPadding : kQuery].dim(0),
            .heads = in[kQuery].dim(HeadAxis(kQuery)),
            .queries = rows(kQuery),
            .keys = rows(kKey),
            .key_size = in[kQuery].dim(3),
            .value_size = in[kValue].dim(3)};
  }

  float scale_;
  bool zero_nan_;
  Shape heads_first_;
};

const Registration kOperators[] = {
    Register<Attention>("sluice.Attention",
                        "float32, float32, float32, float32?, plain? -> float32"),
};

}  // namespace
}  // namespace sluice
