// Attention with the product that makes its queries, keys and values: of floats, or quantised.
#include <algorithm>
#include <array>

#include "graph_engine/ops/math/matrix_product.h"
#include "graph_engine/ops/microsoft/masked_attention.h"
#include "graph_engine/ops/microsoft/refusals.h"
#include "graph_engine/ops/quantized/matmul.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/gemm.h"

namespace sluice {
namespace {

using kernels::Heads;

// The first inputs are x, the weights and the bias. Past and present hold keys and then values.
class SelfAttention : public MaskedAttention {
 public:
  SelfAttention(AttributeReader& attributes, size_t mask, size_t past, size_t attention_bias)
      : MaskedAttention(attributes, mask, attention_bias),
        past_(past),
        widths_(attributes.Find<Shape>("qkv_hidden_sizes").value_or(Shape())) {
    RefuseFlags(attributes, {"do_rotary", "past_present_share_buffer"});
    attributes.Ignore("rotary_embedding_dim");
    const auto is_bad = [](int64_t width) { return width < 1 || width > INT32_MAX; };
    if (!widths_.empty() &&
        (widths_.size() != 3 || widths_[0] != widths_[1] || std::ranges::any_of(widths_, is_bad))) {
      attributes.Fail(
          InvalidArgument("qkv_hidden_sizes: expected 3 sizes, the first two equal, found ",
                          ShapeToString(widths_)));
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("input", in[0], 3, 3));
    SLUICE_RETURN_IF_ERROR(CheckRank("weights", in[1], 2, 2));
    const Dim& batch = in[0].dim(0);
    const Dim& queries = in[0].dim(1);
    const Dim key_width = widths_.empty() ? FloorDiv(in[1].dim(1), 3) : widths_[0];
    const Dim value_width = widths_.empty() ? key_width : widths_[2];
    const Dim width = key_width * 2 + value_width;
    SLUICE_RETURN_IF_ERROR(CheckDims("weights", in[1], {in[0].dim(2), width}));
    if (in.has(2)) SLUICE_RETURN_IF_ERROR(CheckDims("bias", in[2], {width}));
    SLUICE_ASSIGN_OR_RETURN(const Dim size, HeadSize("keys", key_width, heads));
    SLUICE_RETURN_IF_ERROR(HeadSize("values", value_width, heads).status());
    SLUICE_RETURN_IF_ERROR(CheckProjection(in));

    if ((in.has(past_) || out.has(1)) && ProvablyDifferent(key_width, value_width)) {
      return InvalidArgument("a past or a present needs keys and values of one size, found ",
                             ShapeToString(widths_));
    }
    Dim keys = queries;
    if (in.has(past_)) {
      const TensorType& past = in[past_];
      SLUICE_RETURN_IF_ERROR(CheckRank("past", past, 5, 5));
      SLUICE_RETURN_IF_ERROR(CheckDims("past", past, {2, batch, heads, past.dim(3), size}));
      keys = past.dim(3) + queries;
    }
    out[0].dims = {batch, queries, value_width};
    if (out.has(1)) out[1].dims = {2, batch, heads, keys, size};
    return CheckMaskAndBias(in, batch, queries, keys);
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    SLUICE_ASSIGN_OR_RETURN(const int64_t own, Arrays(*this, in, nullptr, threads).bytes());
    SLUICE_ASSIGN_OR_RETURN(const int64_t more, ProjectionBytes(in, threads));
    return own + more;
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    Work work = AttentionWork(Sizes(in));
    work.operations +=
        Computing(work.kernel, DType::kFloat32, {2, in[0].size(), in[1].dim(1)}).operations;
    return work;
  }

  absl::Status Run(const RunContext& c) const override {
    const kernels::AttentionShape s = Sizes(c.in);
    const Arrays arrays(*this, c.in, c.scratch, c.pool.threads());
    const int64_t width = c.in[1].dim(1);
    if (s.queries > 0) {
      const Tensor projected(DType::kFloat32, {s.batch, s.queries, width}, arrays.projected);
      const std::array outputs = {&projected};
      SLUICE_RETURN_IF_ERROR(
          Project({c.in, outputs, arrays.rest, c.pool, nullptr, c.store, c.packed}));
    }
    const auto part = [&](int64_t index, int64_t size) {
      return Heads::SideBySide(arrays.projected + index * heads * s.key_size, s.queries, width,
                               size);
    };
    const int64_t past_rows = s.keys - s.queries;
    const auto cache = [&](int64_t half) {
      return Cache{
          c.in.has(past_) ? c.in[past_].data<float>() + half * c.in[past_].size() / 2 : nullptr,
          past_rows, c.out.has(1) ? c.out[1].data<float>() + half * c.out[1].size() / 2 : nullptr};
    };
    AttendWithPast(
        {s, heads, part(0, s.key_size), part(1, s.key_size), part(2, s.value_size),
         HeadTensor(c.out[0], heads).heads},
        cache(0), cache(1), [&](const kernels::ScoreRow& row) { Weigh(c.in, s, past_rows, row); },
        arrays, c.pool);
    return absl::OkStatus();
  }

 private:
  struct Arrays : AttentionScratch {
    Arrays(const SelfAttention& op, Tensors in, std::byte* memory, int threads)
        : AttentionScratch(memory, op.Sizes(in), in.has(op.past_) ? op.heads : 0, threads),
          projected(Take<float>({in[0].dim(0), in[0].dim(1), in[1].dim(1)})),
          rest(Take<std::byte>({0})) {}

    float* projected;
    std::byte* rest;  // The projection's own.
  };

  // The product is an operator of its own, with these in place of Infer, ScratchBytes and Run.
  virtual absl::Status CheckProjection(InputTypes in) const = 0;
  virtual absl::StatusOr<int64_t> ProjectionBytes(Tensors in, int threads) const = 0;
  virtual absl::Status Project(const RunContext& c) const = 0;

  kernels::AttentionShape Sizes(Tensors in) const {
    const int64_t third = in[1].dim(1) / 3;
    return {.batch = in[0].dim(0),
            .heads = heads,
            .queries = in[0].dim(1),
            .keys = in[0].dim(1) + (in.has(past_) ? in[past_].dim(3) : 0),
            .key_size = (widths_.empty() ? third : widths_[0]) / heads,
            .value_size = (widths_.empty() ? third : widths_[2]) / heads};
  }

  size_t past_;
  Shape widths_;
};

class Attention : public SelfAttention {
 public:
  explicit Attention(AttributeReader& attributes) : SelfAttention(attributes, 3, 4, 5) {}

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    if (input != 1 || in[1].rank() != 2) return Tensor();
    return PackWeights(AsMatrix(in[1].value));
  }

 private:
  static kernels::StridedMatrix AsMatrix(const Tensor& w) {
    return {w.data<float>(), w.dim(0), w.dim(1), w.dim(1), 1};
  }

  absl::Status CheckProjection(InputTypes in) const override {
    return RefuseInputs(in, 6, {"past_sequence_length"});
  }

  absl::StatusOr<int64_t> ProjectionBytes(Tensors in, int /*threads*/) const override {
    return kernels::PackedSize(in[1].dim(0), in[1].dim(1)) * sizeof(float);
  }

  absl::Status Project(const RunContext& c) const override {
    const int64_t depth = c.in[1].dim(0);
    const int64_t width = c.in[1].dim(1);
    const float* weights =
        c.Packed(1)
            ? c.Packed(1)
            : kernels::PackMatrix(AsMatrix(c.in[1]), reinterpret_cast<float*>(c.scratch)).data;
    kernels::Gemm({.a = kernels::RowSource::Matrix(c.in[0].data<float>(), c.out[0].size() / width,
                                                   depth, depth),
                   .b = {weights, depth, width},
                   .out = c.out[0].data<float>(),
                   .out_stride = width,
                   .epilogue = {c.OptionalFloats(2)}},
                  c.pool);
    return absl::OkStatus();
  }
};

class QAttention : public SelfAttention {
 public:
  explicit QAttention(AttributeReader& attributes)
      : SelfAttention(attributes, 5, 8, kNoInput), product_(attributes, kInputs) {}

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    return product_.Pack(in, input);
  }

  // Its attention is in float32, so the peak of integers is a generous bound.
  Work WorkOf(Tensors in, Tensors out, PackedInputs packed) const override {
    Work work = SelfAttention::WorkOf(in, out, packed);
    work.arithmetic = Work::Arithmetic::kInt8;
    return work;
  }

 private:
  static constexpr IntegerMatMul::Inputs kInputs = {1, {3, 6}, {4, 7}, {}, 2};

  absl::Status CheckProjection(InputTypes in) const override {
    SLUICE_RETURN_IF_ERROR(kInputs.of_a.Check("input", in));
    return kInputs.of_b.Check("weights", in, in[1].dim(1));
  }

  absl::StatusOr<int64_t> ProjectionBytes(Tensors in, int threads) const override {
    return product_.ScratchBytes(in, threads);
  }

  absl::Status Project(const RunContext& c) const override { return product_.Run(c); }

  IntegerMatMul product_;
};

const Registration kOperators[] = {
    Register<Attention>(
        "com.microsoft::Attention",
        "float32, float32, float32?, int32?, float32?, float32?, int32? -> float32, float32?"),
    Register<QAttention>("com.microsoft::QAttention",
                         "int8|uint8, int8|uint8', float32, float32, float32, int32?, int8|uint8?, "
                         "int8|uint8'?, float32? -> float32, float32?"),
};

}  // namespace
}  // namespace sluice
