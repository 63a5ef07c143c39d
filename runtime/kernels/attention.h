// Scaled dot-product attention: Softmax(scale * Q K' + mask) V, for each head.
//
// Unfused, a layer transposes four tensors, and writes and rereads every score four times. Here the
// heads are read where they lie, and scores exist only for a few queries at a time, in the cache.
#ifndef SLUICE_RUNTIME_KERNELS_ATTENTION_H_
#define SLUICE_RUNTIME_KERNELS_ATTENTION_H_

#include <array>
#include <cstdint>

#include "runtime/kernels/grouped_attention.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::kernels {

struct Weighting {
  float scale = 1;
  // Optional. The strides are over [batch, heads, queries, keys], and the last is 0 or 1.
  const float* mask = nullptr;
  std::array<int64_t, 4> mask_strides = {};
  // Optional. By item: the position in the mask of its first query and its first key.
  const int64_t* first_positions = nullptr;
  bool zero_nan = false;  // As in MaskedSoftmax.
};

void Attention(const GroupedAttentionProblem& problem, const Weighting& weighting, float* scratch,
               ThreadPool& pool);

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_ATTENTION_H_
