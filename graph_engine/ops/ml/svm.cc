// Support vector machines. One with no support vectors is linear, with `coefficients` as weights.
#include <algorithm>
#include <span>
#include <vector>

#include "graph_engine/ops/ml/coupling.h"
#include "graph_engine/ops/ml/lists.h"
#include "graph_engine/ops/ml/rows.h"
#include "graph_engine/ops/ml/scores.h"
#include "graph_engine/ops/ml/similarities.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/work/work.h"

namespace sluice::ml {
namespace {

// In double, because terms of both signs nearly cancel.
double Dot(const float* a, const float* b, Range range) {
  double sum = 0;
  for (int64_t i = range.begin; i < range.end; ++i) sum += static_cast<double>(a[i]) * b[i];
  return sum;
}

class SvmRegressor : public Operator {
 public:
  explicit SvmRegressor(AttributeReader& attributes)
      : support_count_(attributes.Int("n_supports", 0)),
        similarities_(attributes, support_count_, 1),
        coefficients_(ReadFloats(attributes, "coefficients")),
        rho_(ReadFloats(attributes, "rho")),
        is_one_class_(attributes.Flag("one_class")) {
    if (support_count_ > 0) {
      attributes.Fail(CheckLength("coefficients", coefficients_, support_count_));
    }
    attributes.Fail(CheckLength("rho", rho_, 1));
    ReadPostTransform(attributes);  // ONNX Runtime applies none.
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const Dim rows, CountRows(in[0], similarities_.features()));
    out[0].dims = {rows, 1};
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return similarities_.ScratchBytes(in[0], threads, 0);
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return similarities_.WorkOf(in, out);
  }

  absl::Status Run(const RunContext& c) const override {
    similarities_.ForEachRow(c, 0, [&](int64_t row, const float* values, float* /*spare*/) {
      double score = support_count_ > 0
                         ? Dot(values, coefficients_.data<float>(), {0, support_count_})
                         : values[0];
      score += *rho_.data<float>();
      if (is_one_class_) score = score > 0 ? 1 : -1;
      c.out[0].data<float>()[row] = static_cast<float>(score);
    });
    return absl::OkStatus();
  }

 private:
  int64_t support_count_;
  Similarities similarities_;
  Tensor coefficients_;
  Tensor rho_;
  bool is_one_class_;
};

// With support vectors, each pair of classes has a score, whose sign is a vote for one of them.
class SvmClassifier : public Operator {
 public:
  explicit SvmClassifier(AttributeReader& attributes)
      : labels_(ReadIntsOrStrings(attributes, "classlabels_ints", "classlabels_strings")),
        coefficients_(ReadFloats(attributes, "coefficients")),
        supports_(ReadSupports(attributes, coefficients_.size())),
        support_count_(supports_.empty() ? 0 : supports_.back().end),
        similarities_(attributes, support_count_, classes()),
        rho_(ReadFloats(attributes, "rho")),
        slopes_(ReadFloats(attributes, "prob_a")),
        offsets_(ReadFloats(attributes, "prob_b")),
        transform_(ReadPostTransform(attributes)) {
    if (support_count_ == 0) {
      if (rho_.size() == 0) attributes.Fail(CheckLength("rho", rho_, 1));
      const auto is_negative = [](float weight) { return weight < 0; };
      has_negative_weight_ = std::ranges::any_of(coefficients_.values<float>(), is_negative);
      return;
    }
    if (std::ssize(supports_) != classes()) {
      attributes.Fail(InvalidArgument("vectors_per_class: expected a length of ", classes(),
                                      ", found ", supports_.size()));
    }
    attributes.Fail(CheckLength("coefficients", coefficients_, (classes() - 1) * support_count_));
    attributes.Fail(CheckLength("rho", rho_, pairs()));
    attributes.Fail(CheckLengthIfGiven("prob_a", slopes_, pairs()));
    attributes.Fail(CheckLength("prob_b", offsets_, slopes_.size()));
  }

  DType ChosenType(InputTypes /*in*/, size_t /*output*/) const override { return labels_.dtype(); }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const Dim rows, CountRows(in[0], similarities_.features()));
    const bool by_pair = support_count_ > 0 && slopes_.size() == 0 && classes() > 2;
    out[0].dims = {rows};
    out[1].dims = {rows, by_pair ? pairs() : classes()};
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return similarities_.ScratchBytes(in[0], threads, SpareFloats());
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return similarities_.WorkOf(in, out);
  }

  absl::Status Run(const RunContext& c) const override {
    const int64_t width = c.out[1].dim(1);
    similarities_.ForEachRow(c, SpareFloats(), [&](int64_t row, const float* values, float* spare) {
      const std::span scores(c.out[1].data<float>() + row * width, width);
      const int64_t winner =
          support_count_ > 0 ? Vote(values, scores, spare) : DecideLinearly(values, scores);
      SetLabel(labels_, winner, c.out[0], row);
    });
    return absl::OkStatus();
  }

 private:
  // By class.
  static std::vector<Range> ReadSupports(AttributeReader& attributes, int64_t most) {
    const Tensor counts = ReadInts(attributes, "vectors_per_class");
    std::vector<Range> supports;
    int64_t taken = 0;
    for (const int64_t count : counts.values<int64_t>()) {
      if (count < 0 || count > most - taken) {
        attributes.Fail(
            InvalidArgument("vectors_per_class: expected counts that add up to at most ", most,
                            ", found ", count, " after ", taken));
        return {};
      }
      supports.push_back({taken, taken + count});
      taken += count;
    }
    return supports;
  }

  int64_t classes() const { return labels_.size(); }
  int64_t pairs() const { return classes() * (classes() - 1) / 2; }
  int64_t SpareFloats() const {
    return support_count_ > 0 ? pairs() + CouplingScratchFloats(classes()) : 0;
  }

  // Each of these two sets a row's scores and returns its class.
  int64_t Vote(const float* values, std::span<float> scores, float* spare) const {
    const std::span margins(spare, pairs());
    const std::span votes(spare + pairs(), classes());
    std::ranges::fill(votes, 0);
    // A vector has a coefficient against each class but its own.
    const auto against = [&](int64_t k) {
      return coefficients_.data<float>() + k * support_count_;
    };
    for (int64_t i = 0, pair = 0; i < classes(); ++i) {
      for (int64_t j = i + 1; j < classes(); ++j, ++pair) {
        const double margin = Dot(values, against(j - 1), supports_[i]) +
                              Dot(values, against(i), supports_[j]) + rho_.data<float>()[pair];
        margins[pair] = static_cast<float>(margin);
        ++votes[margin > 0 ? i : j];
      }
    }
    const int64_t winner = PlaceOfLargest(votes);

    if (slopes_.size() > 0) {
      for (int64_t k = 0; k < pairs(); ++k) {
        margins[k] = Logistic(-(margins[k] * slopes_.data<float>()[k] + offsets_.data<float>()[k]));
      }
      CoupleProbabilities(margins.data(), scores, spare + pairs());
      Transform(transform_, scores);
    } else if (classes() == 2) {
      const bool is_raw = transform_ == PostTransform::kNone;
      TransformLone(transform_, is_raw ? LoneScore::kMargin : LoneScore::kProbability, margins[0],
                    scores.data());
    } else {
      std::ranges::copy(margins, scores.begin());
      Transform(transform_, scores);
    }
    return winner;
  }

  int64_t DecideLinearly(const float* values, std::span<float> scores) const {
    for (int64_t i = 0; i < classes(); ++i) scores[i] = values[i] + *rho_.data<float>();
    int64_t winner = PlaceOfLargest(scores);
    // In ONNX Runtime, a high score for either of two classes picks the second.
    const bool is_high = has_negative_weight_ ? scores[winner] > 0 : scores[winner] >= 0.5;
    if (classes() == 2 && slopes_.size() == 0 && is_high) winner = 1;
    Transform(transform_, scores);
    return winner;
  }

  Tensor labels_;
  Tensor coefficients_;
  std::vector<Range> supports_;
  int64_t support_count_;
  Similarities similarities_;
  Tensor rho_;
  // By pair: the line that turns a margin into log odds.
  Tensor slopes_;
  Tensor offsets_;
  PostTransform transform_;
  bool has_negative_weight_ = false;
};

const Registration kOperators[] = {
    Register<SvmClassifier>("ai.onnx.ml::SVMClassifier", "real|index -> chosen, float32"),
    Register<SvmRegressor>("ai.onnx.ml::SVMRegressor", "real|index -> float32"),
};

}  // namespace
}  // namespace sluice::ml
