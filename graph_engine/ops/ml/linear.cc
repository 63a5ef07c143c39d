// Linear models.
#include <span>

#include "graph_engine/ops/ml/lists.h"
#include "graph_engine/ops/ml/products.h"
#include "graph_engine/ops/ml/rows.h"
#include "graph_engine/ops/ml/scores.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/work/work.h"

namespace sluice::ml {
namespace {

// Of a score's transform, in elements of an array.
constexpr int64_t kScoreCost = 32;

// The scores are the last output.
class LinearModel : public Operator {
 public:
  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const Dim rows, CountRows(in[0], weights_.features()));
    out[0].dims = {rows};
    out[out.size() - 1].dims = {rows, width_};
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int /*threads*/) const override {
    return FloatCopyBytes(in[0]);
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return weights_.WorkOf(in, out);
  }

 protected:
  // Of the `width` scores of a row, the first `count` are computed.
  LinearModel(AttributeReader& attributes, int64_t width, int64_t count)
      : transform(ReadPostTransform(attributes)),
        width_(width),
        weights_(attributes, "coefficients", count),
        intercepts_(ReadFloats(attributes, "intercepts")) {
    attributes.Fail(CheckLengthIfGiven("intercepts", intercepts_, count));
  }

  bool computes_all() const { return weights_.count() == width_; }

  // Computes the scores, and hands each row of them to `finish`.
  void Score(const RunContext& c, absl::FunctionRef<void(int64_t, std::span<float>)> finish) const {
    const int64_t rows = RowCount(c.in[0]);
    auto* out = c.out[c.out.size() - 1].data<float>();
    weights_.Multiply(AsFloats(c.in[0], c.scratch), rows,
                      intercepts_.size() > 0 ? intercepts_.data<float>() : nullptr, out, width_,
                      c.pool);
    c.pool.ForRanges(rows, width_ * kScoreCost, [&](Range range, int /*thread*/) {
      for (int64_t row = range.begin; row < range.end; ++row) {
        finish(row, std::span(out + row * width_, width_));
      }
    });
  }

  const PostTransform transform;

 private:
  int64_t width_;
  Vectors weights_;
  Tensor intercepts_;
};

class LinearRegressor : public LinearModel {
 public:
  explicit LinearRegressor(AttributeReader& attributes)
      : LinearModel(attributes, attributes.Int("targets", 1), attributes.Int("targets", 1)) {}

  absl::Status Run(const RunContext& c) const override {
    Score(c, [&](int64_t /*row*/, std::span<float> scores) { Transform(transform, scores); });
    return absl::OkStatus();
  }
};

// Two classes may have one score between them.
class LinearClassifier : public LinearModel {
 public:
  explicit LinearClassifier(AttributeReader& attributes)
      : LinearClassifier(
            attributes, ReadIntsOrStrings(attributes, "classlabels_ints", "classlabels_strings")) {}

  DType ChosenType(InputTypes /*in*/, size_t /*output*/) const override { return labels_.dtype(); }

  absl::Status Run(const RunContext& c) const override {
    Score(c, [&](int64_t row, std::span<float> scores) {
      if (computes_all()) {
        SetLabel(labels_, PlaceOfLargest(scores), c.out[0], row);
        Transform(transform, scores);
      } else {
        SetLabel(labels_, scores[0] > 0 ? 1 : 0, c.out[0], row);
        TransformLone(transform, LoneScore::kProbability, scores[0], scores.data());
      }
    });
    return absl::OkStatus();
  }

 private:
  LinearClassifier(AttributeReader& attributes, const Tensor& labels)
      : LinearModel(attributes, labels.size(),
                    labels.size() == 2 && ReadFloats(attributes, "intercepts").size() == 1
                        ? 1
                        : labels.size()),
        labels_(labels) {
    attributes.Ignore("multi_class");
  }

  Tensor labels_;
};

const Registration kOperators[] = {
    Register<LinearClassifier>("ai.onnx.ml::LinearClassifier", "real|index -> chosen, float32"),
    Register<LinearRegressor>("ai.onnx.ml::LinearRegressor", "real|index -> float32"),
};

}  // namespace
}  // namespace sluice::ml
