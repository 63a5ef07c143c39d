// Ordering a model's scores. The greatest comes first, equal ones go by position as in argmax, and
// NaN comes last.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_RANKING_H_
#define SLUICE_GRAPH_ENGINE_SCORING_RANKING_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

struct TopScores {
  Tensor indices;  // int64
  Tensor values;
};

// The first `k`, or all if there are fewer, along the last axis. Axes of size 1 at the end, as in
// [1000,1,1], are dropped first. `scores` has at least one axis.
absl::StatusOr<TopScores> TopK(const Tensor& scores, int64_t k);

// A map from each class to its score, as a classifier's ZipMap gives.
bool IsScoreMap(DType dtype);
// Its first `k` entries. Their keys point into `map`.
absl::StatusOr<Tensor> TopEntries(const Tensor& map, int64_t k);

// How many elements come before the one at `index`. If that is NaN, more than any k.
int64_t RankOf(const Tensor& scores, int64_t index);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_RANKING_H_
