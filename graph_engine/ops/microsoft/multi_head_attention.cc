// Attention on queries, keys and values that are given apart, and may still lack their bias.
#include "graph_engine/ops/microsoft/masked_attention.h"
#include "graph_engine/ops/microsoft/refusals.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/arithmetic.h"

namespace sluice {
namespace {

class MultiHeadAttention : public MaskedAttention {
 public:
  explicit MultiHeadAttention(AttributeReader& attributes) : MaskedAttention(attributes, 4, 5) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(RefuseInputs(in, 8, {"past_sequence_length", "cache_indirection"}));
    if (out.has(3)) return Unimplemented("output 'qk' is not supported");
    if (!in.has(1) || !in.has(2)) return Unimplemented("packed QKV or KV is not supported");
    SLUICE_RETURN_IF_ERROR(CheckRank("query", in[0], 3, 3));
    SLUICE_ASSIGN_OR_RETURN(const Dims q, HeadDims("query", in[0], heads));
    SLUICE_ASSIGN_OR_RETURN(const Dims k, HeadDims("key", in[1], heads));
    SLUICE_ASSIGN_OR_RETURN(const Dims v, HeadDims("value", in[2], heads));
    SLUICE_RETURN_IF_ERROR(CheckHeadsAgree(q, k, v));
    if (in.has(kBias)) {
      SLUICE_RETURN_IF_ERROR(CheckDims("bias", in[kBias], {(q[3] * 2 + v[3]) * heads}));
    }
    SLUICE_ASSIGN_OR_RETURN(const Dim past_rows, PastRows(in, kPast, k, v));
    const Dim keys = past_rows + k[2];
    out[0].dims = {q[0], q[2], v[3] * heads};
    if (out.has(1)) out[1].dims = {q[0], heads, keys, k[3]};
    if (out.has(2)) out[2].dims = {q[0], heads, keys, v[3]};
    return CheckMaskAndBias(in, q[0], q[2], keys);
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return Arrays(in, heads, nullptr, threads).bytes();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return AttentionWork(ShapeOfAttention(in, heads, heads, kPast));
  }

  absl::Status Run(const RunContext& c) const override {
    const kernels::AttentionShape s = ShapeOfAttention(c.in, heads, heads, kPast);
    const Arrays arrays(c.in, heads, c.scratch, c.pool.threads());
    const auto operand = [&](size_t i) {
      kernels::Heads result = HeadTensor(c.in[i], heads).heads;
      if (!TakesBias(c.in, i)) return result;
      const int64_t width = c.in[i].dim(2);
      const float* bias = c.in[kBias].data<float>() + i * c.in[0].dim(2);
      c.pool.ForRanges(c.in[i].size() / width, width, [&](Range rows, int /*thread*/) {
        for (int64_t at = rows.begin * width; at < rows.end * width; at += width) {
          kernels::Calculate(kernels::Arithmetic::kAdd, result.data + at, 1, bias, 1,
                             arrays.biased[i] + at, width);
        }
      });
      result.data = arrays.biased[i];
      return result;
    };
    const Cache keys = CacheOf(c, kPast, 1);
    AttendWithPast(
        {s, heads, operand(0), operand(1), operand(2), HeadTensor(c.out[0], heads).heads}, keys,
        CacheOf(c, kPast + 1, 2),
        [&](const kernels::ScoreRow& row) { Weigh(c.in, s, keys.past_rows, row); }, arrays, c.pool);
    return absl::OkStatus();
  }

 private:
  static constexpr size_t kBias = 3;
  static constexpr size_t kPast = 6;

  // Keys and values of four dimensions are an earlier present, which has its bias already.
  static bool TakesBias(Tensors in, size_t input) { return in.has(kBias) && in[input].rank() == 3; }

  struct Arrays : AttentionScratch {
    Arrays(Tensors in, int64_t heads, std::byte* memory, int threads)
        : AttentionScratch(memory, ShapeOfAttention(in, heads, heads, kPast),
                           in.has(kPast) ? heads : 0, threads) {
      for (size_t i = 0; i < 3; ++i) biased[i] = Take<float>({TakesBias(in, i) ? in[i].size() : 0});
    }

    float* biased[3] = {};
  };
};

const Registration kOperators[] = {
    Register<MultiHeadAttention>(
        "com.microsoft::MultiHeadAttention",
        "float32, float32?, float32?, float32?, int32?, float32?, float32?, float32?, int32?, "
        "int32? -> float32, float32?, float32?, float32?"),
};

}  // namespace
}  // namespace sluice
