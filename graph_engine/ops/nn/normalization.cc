// Operators that rescale values by statistics.
#include <cmath>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/loop_nest.h"
#include "runtime/kernels/normalize.h"

namespace sluice {
namespace {

class Softmax : public Operator {
 public:
  using Kernel = void (*)(const float*, float*, int64_t);

  Softmax(AttributeReader& attributes, Kernel kernel)
      : kernel_(kernel), axis_(attributes.Int("axis", -1)), flatten_(attributes.Flag("flatten")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return ResolveAxis(axis_, in[0].rank()).status();
  }

  // Rows that are not contiguous are gathered, a block at a time.
  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    const AxisSplit split = Split(in[0]);
    return split.inner == 1 ? 0 : threads * kBlock * split.size * sizeof(float);
  }

  absl::Status Run(const RunContext& c) const override {
    const AxisSplit split = Split(c.in[0]);
    const int64_t size = split.size;
    const int64_t blocks = CeilDiv(split.inner, kBlock);
    const int64_t cost = 4 * size * std::min(split.inner, kBlock);
    c.pool.ForRanges(split.outer * blocks, cost, [&](Range range, int thread) {
      for (int64_t i = range.begin; i < range.end; ++i) {
        const int64_t first = i % blocks * kBlock;
        const int64_t offset = i / blocks * size * split.inner + first;
        const float* in = c.in[0].data<float>() + offset;
        float* out = c.out[0].data<float>() + offset;
        if (split.inner == 1) {
          kernel_(in, out, size);
          continue;
        }
        float* rows = reinterpret_cast<float*>(c.scratch) + thread * kBlock * size;
        const int64_t count = std::min(kBlock, split.inner - first);
        kernels::Transpose(in, split.inner, rows, size, size, count);
        for (int64_t row = 0; row < count; ++row)
          kernel_(rows + row * size, rows + row * size, size);
        kernels::Transpose(rows, size, out, split.inner, count, size);
      }
    });
    return absl::OkStatus();
  }

 private:
  static constexpr int64_t kBlock = 16;

  AxisSplit Split(const Tensor& x) const {
    AxisSplit split(x.shape(), FromFront(axis_, x.rank()));
    if (flatten_) split.size *= std::exchange(split.inner, 1);
    return split;
  }

  Kernel kernel_;
  int64_t axis_;
  bool flatten_;  // The meaning before operator set 13: over `axis` and all after it.
};

class LayerNormalization : public Operator {
 public:
  explicit LayerNormalization(AttributeReader& attributes)
      : axis_(attributes.Int("axis", -1)), epsilon_(attributes.Float("epsilon", 1e-5F)) {
    if (attributes.Int("stash_type", 1) != 1) {
      attributes.Fail(Unimplemented("a stash_type other than float32 is not supported"));
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axis_, in[0].rank()));
    for (size_t i = 1; i < in.size(); ++i) {
      SLUICE_RETURN_IF_ERROR(CheckBroadcastsTo(i == 1 ? "Scale" : "B", in[i], *in[0].dims));
    }
    for (size_t i = 0; i < out.size(); ++i) {
      out[i].dims = in[0].dims;
      if (i > 0) std::fill(out[i].dims->begin() + axis, out[i].dims->end(), 1);
    }
    return absl::OkStatus();
  }

  // A scale or bias that is not one plain row is first broadcast to the whole input.
  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int /*threads*/) const override {
    return HasPlainRows(in) ? 0 : 2 * in[0].byte_size();
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& x = c.in[0];
    const int64_t axis = FromFront(axis_, x.rank());
    const int64_t rows = AxisSplit(x.shape(), axis).outer;
    const int64_t size = x.size() / rows;
    const bool plain = HasPlainRows(c.in);
    const float* factors[2] = {c.OptionalFloats(1), c.OptionalFloats(2)};
    for (size_t i = 1; i < c.in.size() && !plain; ++i) {
      std::byte* whole = c.scratch + (i - 1) * x.byte_size();
      kernels::CopyStrided(x.dtype(), x.shape(), c.in[i].bytes(),
                           kernels::BroadcastStrides(c.in[i].shape(), x.rank()), whole,
                           kernels::DenseStrides(x.shape()), c.pool);
      factors[i - 1] = reinterpret_cast<float*>(whole);
    }
    c.pool.ForRanges(rows, size, [&](Range range, int /*thread*/) {
      for (int64_t row = range.begin; row < range.end; ++row) {
        const int64_t offset = plain ? 0 : row * size;
        const kernels::RowStatistics statistics =
            kernels::LayerNorm(x.data<float>() + row * size, factors[0] + offset,
                               factors[1] ? factors[1] + offset : nullptr, epsilon_,
                               c.out[0].data<float>() + row * size, size);
        if (c.out.has(1)) c.out[1].data<float>()[row] = statistics.mean;
        if (c.out.has(2)) c.out[2].data<float>()[row] = statistics.inverse_deviation;
      }
    });
    return absl::OkStatus();
  }

 private:
  bool HasPlainRows(Tensors in) const {
    const auto row = std::span(in[0].shape()).subspan(FromFront(axis_, in[0].rank()));
    for (size_t i = 1; i < in.size(); ++i) {
      if (!std::ranges::equal(in[i].shape(), row)) return false;
    }
    return true;
  }

  int64_t axis_;
  float epsilon_;
};

class BatchNormalization : public Operator {
 public:
  explicit BatchNormalization(AttributeReader& attributes)
      : epsilon_(attributes.Float("epsilon", 1e-5F)) {
    attributes.Ignore("momentum");
    if (attributes.Flag("training_mode") || !attributes.Flag("spatial", true)) {
      attributes.Fail(Unimplemented("only inference with one statistic a channel is supported"));
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("X", in[0], 2, INT64_MAX));
    constexpr std::string_view kNames[] = {"scale", "B", "input_mean", "input_var"};
    for (size_t i = 1; i < in.size(); ++i) {
      SLUICE_RETURN_IF_ERROR(CheckDims(kNames[i - 1], in[i], {in[0].dim(1)}));
    }
    out[0].dims = in[0].dims;
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const AxisSplit split(c.in[0].shape(), 1);
    c.pool.ForRanges(split.outer * split.size, split.inner, [&](Range range, int /*thread*/) {
      for (int64_t plane = range.begin; plane < range.end; ++plane) {
        const auto at = [&](size_t input) { return c.in[input].data<float>()[plane % split.size]; };
        const float factor = at(1) / std::sqrt(at(4) + epsilon_);
        const float bias = at(2);
        const float mean = at(3);
        const float* in = c.in[0].data<float>() + plane * split.inner;
        float* out = c.out[0].data<float>() + plane * split.inner;
        for (int64_t i = 0; i < split.inner; ++i) out[i] = (in[i] - mean) * factor + bias;
      }
    });
    return absl::OkStatus();
  }

 private:
  float epsilon_;
};

const Registration kOperators[] = {
    Register<Softmax>("Softmax", "float32 -> float32", kernels::Softmax),
    Register<Softmax>("LogSoftmax", "float32 -> float32", kernels::LogSoftmax),
    Register<LayerNormalization>("LayerNormalization",
                                 "float32, float32, float32? -> float32, float32'?, float32'?"),
    Register<BatchNormalization>("BatchNormalization",
                                 "float32, float32, float32, float32, float32 -> float32"),
};

}  // namespace
}  // namespace sluice
