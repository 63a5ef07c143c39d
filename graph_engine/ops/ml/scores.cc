#include "graph_engine/ops/ml/scores.h"

#include <cmath>
#include <numbers>
#include <string_view>

namespace sluice::ml {
namespace {

template <typename T>
T LogisticOf(T x) {
  return 1 / (1 + std::exp(-x));
}

// By Winitzki's approximation of the inverse error function. That is good to only three digits, so
// the exact function would not give ONNX Runtime's numbers.
double Probit(double p) {
  constexpr double kShape = 0.147;
  const double log = std::log(4 * p * (1 - p));
  const double middle = 2 / (std::numbers::pi * kShape) + log / 2;
  const double square = std::sqrt(middle * middle - log / kShape) - middle;
  return std::copysign(std::sqrt(2 * square), p - 0.5);
}

// With `keep_zeros`, a score of about zero stays zero and takes no share.
template <typename T>
void Softmax(std::span<T> scores, bool keep_zeros) {
  const T largest = std::ranges::max(scores);
  T sum = 0;
  for (T& score : scores) {
    score = keep_zeros && std::abs(score) <= 1e-7F ? 0 : std::exp(score - largest);
    sum += score;
  }
  if (sum == 0) return;
  for (T& score : scores) score /= sum;
}

template <typename T>
void TransformRow(PostTransform transform, std::span<T> scores) {
  if (scores.size() < 2 && transform != PostTransform::kProbit) return;
  switch (transform) {
    case PostTransform::kNone:
      break;
    case PostTransform::kSoftmax:
    case PostTransform::kSoftmaxZero:
      Softmax(scores, transform == PostTransform::kSoftmaxZero);
      break;
    case PostTransform::kLogistic:
      for (T& score : scores) score = LogisticOf(score);
      break;
    case PostTransform::kProbit:
      for (T& score : scores) score = static_cast<T>(Probit(score));
      break;
  }
}

}  // namespace

PostTransform ReadPostTransform(AttributeReader& attributes) {
  return attributes.Choice<PostTransform>(
      "post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
}

float Logistic(float x) { return LogisticOf(x); }

void Transform(PostTransform transform, std::span<float> scores) {
  TransformRow(transform, scores);
}

void Transform(PostTransform transform, std::span<double> scores) {
  TransformRow(transform, scores);
}

void TransformLone(PostTransform transform, LoneScore kind, float score, float* pair) {
  const bool logistic = transform == PostTransform::kLogistic;
  pair[0] = logistic || kind == LoneScore::kMargin ? -score : 1 - score;
  pair[1] = score;
  if (logistic || transform == PostTransform::kProbit) Transform(transform, std::span(pair, 2));
}

void SetLabel(const Tensor& labels, int64_t index, const Tensor& out, int64_t row) {
  if (labels.dtype() == DType::kString) {
    out.data<std::string_view>()[row] = labels.data<std::string_view>()[index];
  } else {
    out.data<int64_t>()[row] = labels.data<int64_t>()[index];
  }
}

}  // namespace sluice::ml
