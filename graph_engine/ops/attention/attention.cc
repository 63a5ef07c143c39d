// ONNX's Attention.
#include <algorithm>
#include <cmath>
#include <optional>

#include "graph_engine/ops/attention/core.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

class Attention : public Operator {
 public:
  explicit Attention(AttributeReader& attributes)
      : heads_(ReadHeadCount(attributes, "q_num_heads", true)),
        key_heads_(ReadHeadCount(attributes, "kv_num_heads", true)),
        scale_(attributes.Float("scale", 0)),
        cap_(attributes.Float("softcap", 0)),
        causal_(attributes.Flag("is_causal")),
        broadcasts_mask_(attributes.Flag("broadcast_mask")),
        recorded_step_(attributes.Int("qk_matmul_output_mode", 0)) {
    if (recorded_step_ < 0 || recorded_step_ > 3) {
      attributes.Fail(
          InvalidArgument("qk_matmul_output_mode: expected 0 to 3, found ", recorded_step_));
    }
    const DType precision = attributes.ElementType("softmax_precision").value_or(DType::kFloat32);
    if (precision != DType::kFloat32 && !IsHalf(precision)) {
      attributes.Fail(Unimplemented("a softmax_precision of ", precision, " is not supported"));
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const Dims q, HeadDims("Q", in[0], heads_));
    SLUICE_ASSIGN_OR_RETURN(const Dims k, HeadDims("K", in[1], key_heads_));
    SLUICE_ASSIGN_OR_RETURN(const Dims v, HeadDims("V", in[2], key_heads_));
    SLUICE_RETURN_IF_ERROR(CheckHeadsAgree(q, k, v));
    SLUICE_ASSIGN_OR_RETURN(const Dim past_rows, PastRows(in, kPast, k, v));
    const Dim keys = past_rows + k[2];
    if (in.has(kMask)) {
      // It may stop short of the last keys, which hides them.
      SLUICE_RETURN_IF_ERROR(CheckRank("attn_mask", in[kMask], 1, 4));
      const Dim covered = Min(in[kMask].dim(-1), keys);
      SLUICE_RETURN_IF_ERROR(
          CheckBroadcastsTo("attn_mask", in[kMask], Dims{q[0], q[1], q[2], covered}));
    }
    if (in.has(kLengths)) {
      SLUICE_RETURN_IF_ERROR(CheckDims("nonpad_kv_seqlen", in[kLengths], {q[0]}));
    }
    out[0].dims = in[0].rank() == 4 ? Dims{q[0], q[1], q[2], v[3]} : Dims{q[0], q[2], q[1] * v[3]};
    if (out.has(1)) out[1].dims = {q[0], k[1], keys, k[3]};
    if (out.has(2)) out[2].dims = {q[0], k[1], keys, v[3]};
    if (out.has(3)) out[3].dims = {q[0], q[1], q[2], keys};
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return Arrays(in, nullptr, threads).bytes();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return AttentionWork(ShapeOfAttention(in, heads_, key_heads_, kPast));
  }

  absl::Status Run(const RunContext& c) const override {
    const kernels::AttentionShape s = ShapeOfAttention(c.in, heads_, key_heads_, kPast);
    for (int64_t item = 0; c.in.has(kLengths) && item < s.batch; ++item) {
      if (const int64_t length = c.in[kLengths].data<int64_t>()[item];
          length < 0 || length > s.keys) {
        return InvalidArgument("nonpad_kv_seqlen: expected 0 to ", s.keys, ", found ", length);
      }
    }
    const HeadTensor key(c.in[1], key_heads_);
    AttendWithPast(
        {s, key.count, HeadTensor(c.in[0], heads_).heads, key.heads,
         HeadTensor(c.in[2], key_heads_).heads, HeadTensor(c.out[0], heads_).heads},
        CacheOf(c, kPast, 1), CacheOf(c, kPast + 1, 2),
        [&](const kernels::ScoreRow& row) { Weigh(c, s, row); },
        Arrays(c.in, c.scratch, c.pool.threads()), c.pool);
    return absl::OkStatus();
  }

 private:
  static constexpr size_t kMask = 3;
  static constexpr size_t kPast = 4;
  static constexpr size_t kLengths = 6;

  AttentionScratch Arrays(Tensors in, std::byte* memory, int threads) const {
    return {memory, ShapeOfAttention(in, heads_, key_heads_, kPast),
            in.has(kPast) ? in[kPast].dim(1) : 0, threads};
  }

  // The keys from this one on are hidden, whatever the mask says.
  int64_t VisibleEnd(Tensors in, int64_t queries, const kernels::ScoreRow& row) const {
    const int64_t length = in.has(kLengths) ? in[kLengths].data<int64_t>()[row.item] : row.keys;
    const bool pads = in.has(kMask) && !(broadcasts_mask_ && in[kMask].dim(-1) == 1);
    int64_t end = pads ? std::min(length, in[kMask].dim(-1)) : length;
    if (causal_) {
      const int64_t before = in.has(kPast)      ? in[kPast].dim(2)
                             : in.has(kLengths) ? length - queries
                                                : 0;
      end = std::min(end, before + row.query + 1);
    }
    return std::max<int64_t>(end, 0);
  }

  static void Mask(const kernels::ScoreRow& row, const Tensor& mask) {
    if (mask.dtype() != DType::kBool) return AddToScores(row, mask);
    const uint8_t* seen = mask.data<uint8_t>() + RowStart(mask, row);
    const int64_t step = mask.dim(-1) > 1;
    for (int64_t key = 0; key < row.keys; ++key)
      row.scores[key] += seen[key * step] ? 0 : -INFINITY;
  }

  void Weigh(const RunContext& c, const kernels::AttentionShape& s,
             const kernels::ScoreRow& row) const {
    const auto after_step = [&](int64_t step) {
      if (step == recorded_step_ && c.out.has(3)) RecordScores(row, c.out[3]);
    };
    ScaleScores(row, scale_, s.key_size);
    after_step(0);
    CapScores(row, cap_);
    after_step(1);
    const int64_t end = VisibleEnd(c.in, s.queries, row);
    if (c.in.has(kMask)) Mask({row.item, row.head, row.query, row.scores, end}, c.in[kMask]);
    std::fill(row.scores + end, row.scores + row.keys, -INFINITY);
    after_step(2);
    // A query that sees no key gives zeros, and not NaN.
    const bool blind =
        std::all_of(row.scores, row.scores + end, [](float x) { return x == -INFINITY; });
    NormalizeScores(row, {0, blind ? 0 : end});
    after_step(3);
  }

  int64_t heads_;
  int64_t key_heads_;
  float scale_;
  float cap_;
  bool causal_;
  bool broadcasts_mask_;  // In operator set 23, a mask of one key is repeated and not padded.
  int64_t recorded_step_;
};

const Registration kOperators[] = {
    Register<Attention>("Attention",
                        "float32, float32, float32', float32|bool?, float32?, float32'?, int64? -> "
                        "float32, float32?, float32'?, float32?"),
};

}  // namespace
}  // namespace sluice
