// RotaryEmbedding, as ONNX and as com.microsoft define it.
#include "graph_engine/ops/attention/core.h"
#include "graph_engine/ops/attention/rotary.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

// ONNX's, whose positions come last. Without them, the tables have a row for each token.
class RotaryEmbedding : public Operator {
 public:
  explicit RotaryEmbedding(AttributeReader& attributes, size_t tables = 1, size_t positions = 3)
      : tables_(tables),
        positions_(positions),
        heads_(ReadHeadCount(attributes, "num_heads", true)),
        turned_(attributes.Int("rotary_embedding_dim", 0)),
        interleaved_(attributes.Flag("interleaved")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& x = in[0];
    const TensorType& table = in[tables_];
    SLUICE_RETURN_IF_ERROR(CheckRank("X", x, 3, 4));
    SLUICE_RETURN_IF_ERROR(CheckRank("cos_cache", table, 2, 3));
    Dim size = x.dim(-1);
    if (x.rank() == 3) {
      // If nothing else says how large a head is, all of it turns.
      SLUICE_ASSIGN_OR_RETURN(
          const Dim heads, heads_ > 0 ? Dim(heads_) : HeadSize("X", x.dim(2), table.dim(-1) * 2));
      SLUICE_ASSIGN_OR_RETURN(size, HeadSize("X", x.dim(2), heads));
    }
    SLUICE_RETURN_IF_ERROR(Rotary::Check(in, tables_, in.has(positions_) ? 2 : 3, size));
    const Dim turned = turned_ != 0 ? turned_ : size;
    if (ProvablyDifferent(table.dim(-1) * 2, turned)) {
      return InvalidArgument("cos_cache: expected a column for each pair of ", turned,
                             " numbers, found ", table.dim(-1));
    }
    out[0].dims = x.dims;
    if (!in.has(positions_)) {
      return CheckBroadcastsTo("cos_cache", table, Dims{x.dim(0), x.dim(-2), table.dim(2)});
    }
    if (in[positions_].rank() < 2) return CheckOneElement("position_ids", in[positions_]);
    return CheckBroadcastsTo("position_ids", in[positions_], Dims{x.dim(0), x.dim(-2)});
  }

  // A pair takes four products and two sums.
  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    const int64_t tokens = in[0].dim(0) * in[0].dim(-2);
    const int64_t pairs = in[tables_].dim(-1);
    Work work = Computing("plain", DType::kFloat32, {6, tokens, HeadCount(in), pairs});
    work.bytes = BytesOf(in) + BytesOf(out) - Rotary::UnreadBytes(in, tables_, tokens);
    return work;
  }

  absl::Status Run(const RunContext& c) const override {
    const Rotary rotary(c.in, tables_, interleaved_);
    const int64_t heads = HeadCount(c.in);
    const HeadTensor x(c.in[0], heads);
    const HeadTensor y(c.out[0], heads);
    // A position on its own is that of each item's first token.
    const Tensor& source = c.in[c.in.has(positions_) ? positions_ : tables_];
    const bool counts_on = source.rank() < 2;
    if (c.in.has(positions_)) {
      for (const int64_t first : source.values<int64_t>()) {
        SLUICE_RETURN_IF_ERROR(rotary.CheckPositions(first, counts_on ? x.rows : 1));
      }
    }
    const auto position = [&](int64_t item, int64_t row) {
      if (counts_on) return *source.data<int64_t>() + row;
      const int64_t token = item % source.dim(0) * source.dim(1) + row % source.dim(1);
      return c.in.has(positions_) ? source.data<int64_t>()[token] : token;
    };
    c.pool.ForRanges(c.in[0].dim(0) * x.rows, x.count * x.size, [&](Range tokens, int /*thread*/) {
      for (int64_t token = tokens.begin; token < tokens.end; ++token) {
        const int64_t item = token / x.rows;
        const int64_t row = token % x.rows;
        const int64_t at = position(item, row);
        for (int64_t head = 0; head < x.count; ++head) {
          rotary.Turn(x.heads.Row(item, head, row), at, y.heads.Row(item, head, row), x.size);
        }
      }
    });
    return absl::OkStatus();
  }

 private:
  int64_t HeadCount(Tensors in) const {
    if (in[0].rank() == 4) return in[0].dim(1);
    return heads_ > 0 ? heads_ : in[0].dim(2) / (2 * in[tables_].dim(-1));
  }

  size_t tables_;
  size_t positions_;
  int64_t heads_;
  int64_t turned_;
  bool interleaved_;
};

class MicrosoftRotaryEmbedding : public RotaryEmbedding {
 public:
  explicit MicrosoftRotaryEmbedding(AttributeReader& attributes)
      : RotaryEmbedding(attributes, 2, 1) {
    if (attributes.Flag("is_packed_batching")) {
      attributes.Fail(Unimplemented("attribute 'is_packed_batching' is not supported"));
    }
    if (attributes.Float("scale", 1) != 1) {
      attributes.Fail(Unimplemented("a scale other than 1 is not supported"));
    }
  }
};

const Registration kOperators[] = {
    Register<RotaryEmbedding>("RotaryEmbedding", "float32, float32, float32, int64? -> float32"),
    Register<MicrosoftRotaryEmbedding>("com.microsoft::RotaryEmbedding",
                                       "float32, int64, float32, float32 -> float32"),
};

}  // namespace
}  // namespace sluice
