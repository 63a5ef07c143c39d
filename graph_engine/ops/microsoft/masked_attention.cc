#include "graph_engine/ops/microsoft/masked_attention.h"

#include "graph_engine/ops/shapes.h"

namespace sluice {

MaskedAttention::MaskedAttention(AttributeReader& attributes, size_t mask, size_t bias)
    : heads(ReadHeadCount(attributes, "num_heads")),
      mask_(mask),
      bias_(bias),
      scale_(attributes.Float("scale", 0)),
      hidden_score_(attributes.Float("mask_filter_value", -10000)),
      causal_(attributes.Flag("unidirectional")) {}

absl::Status MaskedAttention::CheckMaskAndBias(InputTypes in, const Dim& batch, const Dim& queries,
                                               const Dim& keys) const {
  if (in.has(bias_)) {
    SLUICE_RETURN_IF_ERROR(
        CheckBroadcastsTo("attention_bias", in[bias_], Dims{batch, heads, queries, keys}));
  }
  if (!in.has(mask_)) return absl::OkStatus();
  const TensorType& mask = in[mask_];
  if (mask.rank() == 4) return Unimplemented("a mask of 4 dimensions is not supported");
  for (const Dims& dims : {Dims{batch, keys}, Dims{batch}, Dims{batch * 2}, Dims{batch * 3 + 2},
                           Dims{batch, queries, keys}, Dims{batch, 1}, Dims{1, 1}}) {
    if (std::ranges::equal(*mask.dims, dims, std::not_fn(ProvablyDifferent))) {
      return absl::OkStatus();
    }
  }
  return InvalidArgument("the mask: expected a shape such as ", DimsToString(Dims{batch}), " or ",
                         DimsToString(Dims{batch, keys}), ", found ", DimsToString(*mask.dims));
}

void MaskedAttention::Weigh(Tensors in, const kernels::AttentionShape& shape, int64_t past_rows,
                            const kernels::ScoreRow& row) const {
  ScaleScores(row, scale_, shape.key_size);
  if (in.has(bias_)) AddToScores(row, in[bias_]);
  if (in.has(mask_)) Mask(in[mask_], shape.batch, row);
  // The last query sees all keys, even where there are more new keys than queries.
  const bool limited = causal_ && row.query + 1 < shape.queries;
  NormalizeScores(row, {0, limited ? past_rows + row.query + 1 : row.keys});
}

void MaskedAttention::Mask(const Tensor& mask, int64_t batch, const kernels::ScoreRow& row) const {
  const auto* numbers = mask.data<int32_t>();
  const auto hide_unless = [&row, hidden = hidden_score_](auto seen) {
    for (int64_t key = 0; key < row.keys; ++key) row.scores[key] += seen(key) ? 0 : hidden;
  };
  if (mask.rank() == 1) {
    const int64_t begin = mask.size() == 2 * batch ? numbers[batch + row.item] : 0;
    const int64_t end = numbers[row.item];
    hide_unless([=](int64_t key) { return key >= begin && key < end; });
  } else if (mask.rank() == 3 || mask.dim(1) > 1) {
    numbers += (mask.rank() == 3 ? row.item * mask.dim(1) + row.query : row.item) * row.keys;
    hide_unless([=](int64_t key) { return numbers[key] > 0; });
  }
}

}  // namespace sluice
