// Linear models.
#include <span>

#include "graph_engine/ops/ml/lists.h"
#include "graph_engine/ops/ml/products.h"
#include "graph_engine/ops/ml/rows.h"
#include "graph_engine/ops/ml/scores.h"
#include "graph_engine/ops/registry.h"

namespace sluice::ml {
namespace {

// Of a score's transform, in elements of an array.
constexpr int64_t kScoreCost = 32;

class LinearRegressor : public Operator {
 public:
  explicit LinearRegressor(AttributeReader& attributes)
      : weights_(attributes, "coefficients", attributes.Int("targets", 1)),
        intercepts_(ReadFloats(attributes, "intercepts")),
        transform_(ReadPostTransform(attributes)) {
    attributes.Fail(CheckLengthIfGiven("intercepts", intercepts_, weights_.count()));
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const Dim rows, CountRows(in[0], weights_.features()));
    out[0].dims = {rows, weights_.count()};
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int /*threads*/) const override {
    return FloatCopyBytes(in[0]);
  }

  absl::Status Run(const RunContext& c) const override {
    const int64_t rows = RowCount(c.in[0]);
    const int64_t width = weights_.count();
    auto* out = c.out[0].data<float>();
    weights_.Multiply(AsFloats(c.in[0], c.scratch), rows,
                      intercepts_.size() > 0 ? intercepts_.data<float>() : nullptr, out, width,
                      c.pool);
    if (transform_ == PostTransform::kNone) return absl::OkStatus();
    c.pool.ForRanges(rows, width * kScoreCost, [&](Range range, int /*thread*/) {
      for (int64_t row = range.begin; row < range.end; ++row) {
        Transform(transform_, std::span(out + row * width, width));
      }
    });
    return absl::OkStatus();
  }

 private:
  Vectors weights_;
  Tensor intercepts_;
  PostTransform transform_;
};

// Two classes may have one score between them.
class LinearClassifier : public Operator {
 public:
  explicit LinearClassifier(AttributeReader& attributes)
      : labels_(ReadIntsOrStrings(attributes, "classlabels_ints", "classlabels_strings")),
        intercepts_(ReadFloats(attributes, "intercepts")),
        is_lone_(labels_.size() == 2 && intercepts_.size() == 1),
        weights_(attributes, "coefficients", is_lone_ ? 1 : labels_.size()),
        transform_(ReadPostTransform(attributes)) {
    attributes.Fail(CheckLengthIfGiven("intercepts", intercepts_, weights_.count()));
    attributes.Ignore("multi_class");
  }

  DType ChosenType(InputTypes /*in*/, size_t /*output*/) const override { return labels_.dtype(); }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const Dim rows, CountRows(in[0], weights_.features()));
    out[0].dims = {rows};
    out[1].dims = {rows, labels_.size()};
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int /*threads*/) const override {
    return FloatCopyBytes(in[0]);
  }

  absl::Status Run(const RunContext& c) const override {
    const int64_t rows = RowCount(c.in[0]);
    const int64_t width = labels_.size();
    auto* out = c.out[1].data<float>();
    weights_.Multiply(AsFloats(c.in[0], c.scratch), rows,
                      intercepts_.size() > 0 ? intercepts_.data<float>() : nullptr, out, width,
                      c.pool);
    c.pool.ForRanges(rows, width * kScoreCost, [&](Range range, int /*thread*/) {
      for (int64_t row = range.begin; row < range.end; ++row) {
        const std::span scores(out + row * width, width);
        if (is_lone_) {
          SetLabel(labels_, scores[0] > 0 ? 1 : 0, c.out[0], row);
          TransformLone(transform_, LoneScore::kProbability, scores[0], scores.data());
        } else {
          SetLabel(labels_, PlaceOfLargest(scores), c.out[0], row);
          Transform(transform_, scores);
        }
      }
    });
    return absl::OkStatus();
  }

 private:
  Tensor labels_;
  Tensor intercepts_;
  bool is_lone_;
  Vectors weights_;
  PostTransform transform_;
};

const Registration kOperators[] = {
    Register<LinearClassifier>("ai.onnx.ml::LinearClassifier", "real|index -> chosen, float32"),
    Register<LinearRegressor>("ai.onnx.ml::LinearRegressor", "real|index -> float32"),
};

}  // namespace
}  // namespace sluice::ml
