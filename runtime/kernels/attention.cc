#include "runtime/kernels/attention.h"

#include "runtime/kernels/normalize.h"

namespace sluice::kernels {

void Attention(const GroupedAttentionProblem& problem, const Weighting& weighting, float* scratch,
               ThreadPool& pool) {
  static constexpr float kNoMask = 0;
  const float* const mask = weighting.mask ? weighting.mask : &kNoMask;
  const auto strides = weighting.mask ? weighting.mask_strides : std::array<int64_t, 4>{};
  const auto weigh = [&](const ScoreRow& row) {
    const int64_t first = weighting.first_positions ? weighting.first_positions[row.item] : 0;
    MaskedSoftmax(row.scores, row.keys, weighting.scale,
                  mask + row.item * strides[0] + row.head * strides[1] +
                      (first + row.query) * strides[2] + first * strides[3],
                  strides[3], weighting.zero_nan);
  };
  GroupedAttention(problem, weigh, scratch, pool);
}

}  // namespace sluice::kernels
