// The attention of a decoder, whose items may each have used another length of the cache.
#include <algorithm>
#include <optional>

#include "graph_engine/ops/attention/core.h"
#include "graph_engine/ops/attention/rotary.h"
#include "graph_engine/ops/microsoft/refusals.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

using kernels::Heads;

// Positions among the inputs. Without keys and values, the queries have those after them.
constexpr size_t kPast = 3;
constexpr size_t kLastKeys = 5;  // By item: the position of its last token.
constexpr size_t kTotal = 6;     // The most tokens that any item has.
constexpr size_t kTables = 7;
constexpr size_t kPositions = 9;
constexpr size_t kBias = 10;
constexpr size_t kSinks = 11;

// In the first run, all the tokens are new, and a short item is padded at its end.
bool IsFirstRun(Tensors in) { return *in[kTotal].data<int32_t>() == in[0].dim(1); }

int64_t KeptRows(Tensors in, int64_t item) {
  return IsFirstRun(in) ? 0 : int64_t{in[kLastKeys].data<int32_t>()[item]} + 1 - in[0].dim(1);
}

// That of a new token. A first run counts on from the first of the given positions.
int64_t Position(Tensors in, int64_t item, int64_t row) {
  if (!in.has(kPositions)) return KeptRows(in, item) + row;
  const auto* given = in[kPositions].data<int64_t>();
  return IsFirstRun(in) ? given[0] + row : given[item * in[0].dim(1) + row];
}

class GroupQueryAttention : public Operator {
 public:
  explicit GroupQueryAttention(AttributeReader& attributes)
      : heads_(ReadHeadCount(attributes, "num_heads")),
        key_heads_(ReadHeadCount(attributes, "kv_num_heads")),
        window_(attributes.Int("local_window_size", -1)),
        scale_(attributes.Float("scale", 0)),
        cap_(attributes.Float("softcap", 0)),
        causal_(attributes.Flag("causal", true)),
        smooth_(attributes.Int("smooth_softmax", 0) == 1),
        rotary_(attributes.Flag("do_rotary")),
        interleaved_(attributes.Flag("rotary_interleaved")) {
    RefuseFlags(attributes, {"qk_output", "sliding_window_cache", "kv_cache_bit_width"});
    for (const std::string_view name : {"k_quant_type", "v_quant_type"}) {
      if (attributes.String(name, "NONE") != "NONE") {
        attributes.Fail(Unimplemented("attribute '", name, "' is not supported"));
      }
    }
    // These go with inputs that are refused.
    for (const std::string_view name : {"qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon"}) {
      attributes.Ignore(name);
    }
    if (window_ != -1 && (window_ < 1 || !causal_)) {
      attributes.Fail(InvalidArgument(
          "local_window_size: expected -1, or 1 or more if causal, found ", window_));
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(RefuseInputs(
        in, 12, {"k_scale", "v_scale", "q_norm_weight", "k_norm_weight", "query_seqlens"}));
    if (!in.has(kLastKeys) || !in.has(kTotal) || in.has(1) != in.has(2)) {
      return InvalidArgument(
          "seqlens_k, total_sequence_length, or one of key and value is missing");
    }
    SLUICE_RETURN_IF_ERROR(CheckRank("query", in[0], 3, 3));
    SLUICE_RETURN_IF_ERROR(HeadSize("num_heads", heads_, key_heads_).status());
    const Dim& batch = in[0].dim(0);
    const Dim& rows = in[0].dim(1);
    SLUICE_ASSIGN_OR_RETURN(const Dim size,
                            HeadSize("query", in[0].dim(2), HeadsInQuery(in.has(1))));
    for (size_t i = 1; i <= 2 && in.has(i); ++i) {
      SLUICE_RETURN_IF_ERROR(
          CheckDims(i == 1 ? "key" : "value", in[i], {batch, rows, size * key_heads_}));
    }
    if (ProvablyDifferent(Product(*in[kLastKeys].dims), batch)) {
      return CheckDims("seqlens_k", in[kLastKeys], {batch});
    }
    if (rotary_) SLUICE_RETURN_IF_ERROR(Rotary::Check(in, kTables, 2, size));
    if (in.has(kPositions)) {
      SLUICE_RETURN_IF_ERROR(CheckDims("position_ids", in[kPositions], {batch, rows}));
    }
    if (in.has(kSinks)) SLUICE_RETURN_IF_ERROR(CheckDims("head_sink", in[kSinks], {heads_}));

    SLUICE_RETURN_IF_ERROR(CheckOneElement("total_sequence_length", in[kTotal]));
    const std::optional<Shape> known = in[kTotal].StaticIntegers();
    const Dim total = known ? known->front() : Dim::Unknown();
    if (known && rows.is_constant() && total.value() < rows.value()) {
      return InvalidArgument("total_sequence_length: expected ", rows, " or more, found ", total);
    }
    if (in.has(kBias)) {
      SLUICE_RETURN_IF_ERROR(
          CheckBroadcastsTo("attention_bias", in[kBias], Dims{batch, heads_, rows, total}));
    }
    Dims cache = {batch, key_heads_, rows, size};
    SLUICE_ASSIGN_OR_RETURN(const Dim past_rows, PastRows(in, kPast, cache, cache));
    // A past with room to spare keeps its length.
    cache[2] = known && past_rows.is_constant() ? std::max(past_rows.value(), total.value())
                                                : Dim::Unknown();
    out[0].dims = {batch, rows, size * heads_};
    out[1].dims = out[2].dims = cache;
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return Arrays(Sizes(in), nullptr, threads).bytes();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    kernels::AttentionShape s = Sizes(in);
    s.keys = out[1].dim(2);
    // A cache may have room to spare.
    if (in[kTotal].has_data()) s.keys = std::min<int64_t>(s.keys, *in[kTotal].data<int32_t>());
    Work work = AttentionWork(s);
    if (rotary_) {
      work.bytes =
          BytesOf(in) + BytesOf(out) - Rotary::UnreadBytes(in, kTables, s.batch * s.queries);
    }
    return work;
  }

  absl::Status Run(const RunContext& c) const override {
    const kernels::AttentionShape s = Sizes(c.in);
    const Arrays arrays(s, c.scratch, c.pool.threads());
    SLUICE_RETURN_IF_ERROR(CountKeys(c.in, s, arrays.key_counts));
    const auto operand = [&](size_t i, int64_t heads_before) {
      if (c.in.has(1)) return HeadTensor(c.in[i], i == 0 ? heads_ : key_heads_).heads;
      return Heads::SideBySide(c.in[0].data<float>() + heads_before * s.key_size, s.queries,
                               c.in[0].dim(2), s.key_size);
    };
    kernels::GroupedAttentionProblem problem = {s,
                                                key_heads_,
                                                operand(0, 0),
                                                HeadTensor(c.out[1], key_heads_).heads,
                                                HeadTensor(c.out[2], key_heads_).heads,
                                                HeadTensor(c.out[0], heads_).heads,
                                                arrays.key_counts};
    const int64_t cost = c.out[1].dim(2) * s.key_size;
    c.pool.ForRanges(s.batch * key_heads_, 2 * cost, [&](Range range, int /*thread*/) {
      for (int64_t i = range.begin; i < range.end; ++i) {
        const int64_t item = i / key_heads_;
        for (const size_t half : {0, 1}) {
          CacheOf(c, kPast + half, 1 + half)
              .Extend(item, i % key_heads_, key_heads_, s.key_size, KeptRows(c.in, item),
                      operand(1 + half, heads_ + half * key_heads_), s.queries);
        }
      }
    });
    if (rotary_) SLUICE_RETURN_IF_ERROR(TurnNewRows(c, arrays.queries, problem));
    kernels::GroupedAttention(
        problem, [&](const kernels::ScoreRow& row) { Weigh(c.in, s.key_size, row); },
        arrays.workspace, c.pool);
    return absl::OkStatus();
  }

 private:
  struct Arrays : AttentionScratch {
    Arrays(const kernels::AttentionShape& s, std::byte* memory, int threads)
        : AttentionScratch(memory, s, 0, threads),
          queries(Take<float>({s.batch, s.heads, s.queries, s.key_size})),
          key_counts(Take<int64_t>({s.batch})) {}

    float* queries;
    int64_t* key_counts;
  };

  int64_t HeadsInQuery(bool has_keys) const { return has_keys ? heads_ : heads_ + 2 * key_heads_; }

  // It has the most keys that an item could have.
  kernels::AttentionShape Sizes(Tensors in) const {
    const int64_t size = in[0].dim(2) / HeadsInQuery(in.has(1));
    const int64_t rows = in[0].dim(1);
    return {in[0].dim(0), heads_, rows, rows + (in.has(kPast) ? in[kPast].dim(2) : 0), size, size};
  }

  static absl::Status CountKeys(Tensors in, const kernels::AttentionShape& s, int64_t* counts) {
    const int64_t least = IsFirstRun(in) ? 0 : s.queries;
    const int64_t most = std::min<int64_t>(*in[kTotal].data<int32_t>(), s.keys);
    for (int64_t item = 0; item < s.batch; ++item) {
      counts[item] = int64_t{in[kLastKeys].data<int32_t>()[item]} + 1;
      if (counts[item] < least || counts[item] > most) {
        return InvalidArgument("seqlens_k: expected ", least - 1, " to ", most - 1, ", found ",
                               counts[item] - 1);
      }
    }
    return absl::OkStatus();
  }

  // The keys turn where they lie in the cache, and the queries into `storage`.
  absl::Status TurnNewRows(const RunContext& c, float* storage,
                           kernels::GroupedAttentionProblem& p) const {
    const kernels::AttentionShape& s = p.shape;
    const Rotary rotary(c.in, kTables, interleaved_);
    for (int64_t token = 0; token < s.batch * s.queries; ++token) {
      SLUICE_RETURN_IF_ERROR(
          rotary.CheckPositions(Position(c.in, token / s.queries, token % s.queries), 1));
    }
    const Heads turned = Heads::Stacked(storage, s.heads, s.queries, s.key_size);
    c.pool.ForRanges(s.batch * s.queries, s.heads * s.key_size, [&](Range tokens, int /*thread*/) {
      for (int64_t token = tokens.begin; token < tokens.end; ++token) {
        const int64_t item = token / s.queries;
        const int64_t row = token % s.queries;
        const int64_t position = Position(c.in, item, row);
        for (int64_t head = 0; head < s.heads; ++head) {
          rotary.Turn(p.query.Row(item, head, row), position, turned.Row(item, head, row),
                      s.key_size);
        }
        for (int64_t head = 0; head < key_heads_; ++head) {
          float* key = p.key.Row(item, head, KeptRows(c.in, item) + row);
          rotary.Turn(key, position, key, s.key_size);
        }
      }
    });
    p.query = turned;
    return absl::OkStatus();
  }

  void Weigh(Tensors in, int64_t size, const kernels::ScoreRow& row) const {
    ScaleScores(row, scale_, size);
    CapScores(row, cap_);
    if (in.has(kBias)) AddToScores(row, in[kBias]);
    const int64_t end =
        causal_ ? std::min(KeptRows(in, row.item) + row.query + 1, row.keys) : row.keys;
    std::optional<float> sink;
    if (in.has(kSinks) || smooth_) sink = in.has(kSinks) ? in[kSinks].data<float>()[row.head] : 0;
    NormalizeScores(row, {window_ > 0 ? end - window_ : 0, end}, sink);
  }

  int64_t heads_;
  int64_t key_heads_;
  int64_t window_;
  float scale_;
  float cap_;
  bool causal_;
  bool smooth_;
  bool rotary_;
  bool interleaved_;
};

const Registration kOperators[] = {
    Register<GroupQueryAttention>(
        "com.microsoft::GroupQueryAttention",
        "float32, float32?, float32?, float32?, float32?, int32?, int32?, float32?, float32?, "
        "int64?, float32?, float32?, each?, each?, each?, each?, each? -> float32, float32, "
        "float32"),
};

}  // namespace
}  // namespace sluice
