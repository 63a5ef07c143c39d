// How com.microsoft's Attention, QAttention and MultiHeadAttention weigh their keys.
#ifndef SLUICE_GRAPH_ENGINE_OPS_MICROSOFT_MASKED_ATTENTION_H_
#define SLUICE_GRAPH_ENGINE_OPS_MICROSOFT_MASKED_ATTENTION_H_

#include <cstddef>
#include <cstdint>

#include "graph_engine/ops/attention/core.h"

namespace sluice {

// The mask is one of these. A key that it hides has "mask_filter_value" added to its score.
//
//   [batch], [3 * batch + 2]                 where each item's keys end, and numbers of no use here
//   [2 * batch]                              where they end, and then where they start
//   [batch, keys], [batch, queries, keys]    above 0 for a key that is seen
//   [batch, 1], [1, 1]                       the same for all keys, which changes nothing
class MaskedAttention : public Operator {
 public:
  // `mask` and `bias` are positions among the inputs.
  MaskedAttention(AttributeReader& attributes, size_t mask, size_t bias);

 protected:
  absl::Status CheckMaskAndBias(InputTypes in, const Dim& batch, const Dim& queries,
                                const Dim& keys) const;
  void Weigh(Tensors in, const kernels::AttentionShape& shape, int64_t past_rows,
             const kernels::ScoreRow& row) const;

  const int64_t heads;

 private:
  void Mask(const Tensor& mask, int64_t batch, const kernels::ScoreRow& row) const;

  size_t mask_;
  size_t bias_;
  float scale_;
  float hidden_score_;
  bool causal_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_MICROSOFT_MASKED_ATTENTION_H_
