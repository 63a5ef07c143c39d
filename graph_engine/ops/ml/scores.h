// What classifiers and regressors do with a row of raw scores. Where ONNX leaves that open, as it
// does for two classes, this is what ONNX Runtime does, since exporters write for it.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ML_SCORES_H_
#define SLUICE_GRAPH_ENGINE_OPS_ML_SCORES_H_

#include <algorithm>
#include <cstdint>
#include <span>

#include "graph_engine/ops/attribute_reader.h"
#include "runtime/tensor/tensor.h"

namespace sluice::ml {

// In the order of their numbers in TreeEnsemble.
enum class PostTransform : uint8_t { kNone, kSoftmax, kLogistic, kSoftmaxZero, kProbit };

PostTransform ReadPostTransform(AttributeReader& attributes);

float Logistic(float x);

// Only kProbit changes a row of one score.
void Transform(PostTransform transform, std::span<float> scores);
void Transform(PostTransform transform, std::span<double> scores);

// What the one score of a binary classifier is, and so how the other class's follows from it.
enum class LoneScore : uint8_t { kProbability, kMargin };

// Writes the scores of both classes. kLogistic takes any score as a margin, and a softmax is left
// out.
void TransformLone(PostTransform transform, LoneScore kind, float score, float* pair);

// The first, if several are largest.
template <typename T>
int64_t PlaceOfLargest(std::span<T> scores) {
  return std::ranges::max_element(scores) - scores.begin();
}

// Sets element `row` of `out` to element `index` of `labels`, which holds int64 or strings.
void SetLabel(const Tensor& labels, int64_t index, const Tensor& out, int64_t row);

}  // namespace sluice::ml

#endif  // SLUICE_GRAPH_ENGINE_OPS_ML_SCORES_H_
