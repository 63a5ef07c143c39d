// Ensembles of decision trees.
#include <algorithm>
#include <functional>
#include <memory>
#include <utility>
#include <variant>

#include "graph_engine/ops/ml/forest_walker.h"
#include "graph_engine/ops/ml/lazy.h"
#include "graph_engine/ops/ml/lists.h"
#include "graph_engine/ops/ml/rows.h"
#include "graph_engine/ops/ml/scores.h"
#include "graph_engine/ops/ml/tree_attributes.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/work/work.h"

namespace sluice::ml {
namespace {

using Scores = ForestWalker::Scores;

constexpr int64_t kMaxTargets = 1 << 24;

// The last output holds the scores.
class TreeOperator : public Operator {
 public:
  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const Dim rows, CountRows(in[0]));
    out[0].dims = {rows};
    out[out.size() - 1].dims = {rows, target_count_};
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    SLUICE_ASSIGN_OR_RETURN(const ForestWalker* walker, Walker(in[0].dtype()));
    return walker->ScratchBytes(in[0], threads);
  }

  // How far a row walks depends on its numbers, so no operations are counted.
  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("forest", in[0].dtype(), {0});
  }

 protected:
  using Source = std::variant<std::monostate, TreesById, TreesByPlace>;

  TreeOperator(AttributeReader& attributes, Source source, int64_t target_count,
               Aggregate aggregate)
      : source_(std::move(source)), target_count_(target_count), aggregate_(aggregate) {
    if (target_count < 1 || target_count > kMaxTargets) {
      attributes.Fail(InvalidArgument("expected 1 to ", kMaxTargets, " targets or classes, found ",
                                      target_count));
    }
  }

  int64_t target_count() const { return target_count_; }

  absl::Status Score(const RunContext& c, ForestWalker::Sink sink) const {
    SLUICE_ASSIGN_OR_RETURN(const ForestWalker* walker, Walker(c.in[0].dtype()));
    walker->Score(c.in[0], c.scratch, c.pool, sink);
    return absl::OkStatus();
  }

  // Writes a row of `out`, which is float32 or float64.
  static void Store(PostTransform transform, std::span<double> scores, const Tensor& out,
                    int64_t row) {
    if (out.dtype() == DType::kFloat64) {
      Transform(transform, scores);
      std::ranges::copy(scores, out.data<double>() + row * scores.size());
    } else {
      const std::span floats(out.data<float>() + row * scores.size(), scores.size());
      std::ranges::copy(scores, floats.begin());
      Transform(transform, floats);
    }
  }

 private:
  using Built = absl::StatusOr<std::unique_ptr<ForestWalker>>;

  absl::StatusOr<const ForestWalker*> Walker(DType input) const {
    const Built& walker = walker_.Get([&]() -> Built {
      const Source source = std::exchange(source_, {});
      const auto* by_id = std::get_if<TreesById>(&source);
      SLUICE_ASSIGN_OR_RETURN(Trees trees,
                              by_id ? by_id->Read() : std::get<TreesByPlace>(source).Read());
      trees.target_count = target_count_;
      return ForestWalker::Make(trees, aggregate_, input);
    });
    if (!walker.ok()) return walker.status();
    return walker->get();
  }

  mutable Source source_;  // Freed when the walker is made, which is much smaller.
  int64_t target_count_;
  Aggregate aggregate_;
  Lazy<Built> walker_;
};

class TreeEnsemble : public TreeOperator {
 public:
  explicit TreeEnsemble(AttributeReader& attributes)
      : TreeOperator(attributes, TreesByPlace(attributes), attributes.Require<int64_t>("n_targets"),
                     Numbered(attributes, "aggregate_function", Aggregate::kSum, Aggregate::kMax)),
        transform_(
            Numbered(attributes, "post_transform", PostTransform::kNone, PostTransform::kProbit)) {}

  absl::Status Run(const RunContext& c) const override {
    return Score(c, [&](int64_t row, const Scores& scores) {
      Store(transform_, scores.values, c.out[0], row);
    });
  }

 private:
  template <typename Enum>
  static Enum Numbered(AttributeReader& attributes, std::string_view name, Enum fallback,
                       Enum last) {
    const int64_t number = attributes.Int(name, static_cast<int64_t>(fallback));
    attributes.Fail(CheckIndex(name, number, static_cast<int64_t>(last) + 1));
    return static_cast<Enum>(number);
  }

  PostTransform transform_;
};

class TreeEnsembleRegressor : public TreeOperator {
 public:
  explicit TreeEnsembleRegressor(AttributeReader& attributes)
      : TreeOperator(attributes, TreesById(attributes, "target"),
                     attributes.Require<int64_t>("n_targets"), ReadAggregate(attributes)),
        bases_(ReadReals(attributes, "base_values")),
        transform_(ReadPostTransform(attributes)) {
    attributes.Fail(CheckLengthIfGiven("base_values", bases_, target_count()));
  }

  absl::Status Run(const RunContext& c) const override {
    return Score(c, [&](int64_t row, const Scores& scores) {
      for (int64_t i = 0; i < bases_.size(); ++i) scores.values[i] += bases_.At<double>(i);
      Store(transform_, scores.values, c.out[0], row);
    });
  }

 private:
  static Aggregate ReadAggregate(AttributeReader& attributes) {
    constexpr Aggregate kChoices[] = {Aggregate::kSum, Aggregate::kAverage, Aggregate::kMin,
                                      Aggregate::kMax};
    return kChoices[attributes.Choice<int>("aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"})];
  }

  Tensor bases_;
  PostTransform transform_;
};

class TreeEnsembleClassifier : public TreeOperator {
 public:
  explicit TreeEnsembleClassifier(AttributeReader& attributes)
      : TreeEnsembleClassifier(
            attributes, TreesById(attributes, "class"),
            ReadIntsOrStrings(attributes, "classlabels_int64s", "classlabels_strings")) {}

  DType ChosenType(InputTypes /*in*/, size_t /*output*/) const override { return labels_.dtype(); }

  absl::Status Run(const RunContext& c) const override {
    return Score(c, [&](int64_t row, const Scores& scores) {
      if (target_count() == 2) {
        DecideBetweenTwo(scores, c.out, row);
      } else {
        Decide(scores, c.out, row);
      }
    });
  }

 private:
  TreeEnsembleClassifier(AttributeReader& attributes, const TreesById& trees, Tensor labels)
      : TreeOperator(attributes, trees, labels.size(), Aggregate::kSum),
        labels_(std::move(labels)),
        bases_(ReadReals(attributes, "base_values")),
        transform_(ReadPostTransform(attributes)) {
    if (target_count() != 2 || bases_.size() != 1) {
      attributes.Fail(CheckLengthIfGiven("base_values", bases_, target_count()));
    }
    if (target_count() != 2 || IsIndirect(trees.weights.dtype())) return;
    const std::span<int64_t> classes = trees.targets.values<int64_t>();
    scores_one_class_ = std::ranges::adjacent_find(classes, std::not_equal_to()) == classes.end();
    bool is_probability = scores_one_class_;
    for (int64_t i = 0; is_probability && i < trees.weights.size(); ++i) {
      is_probability = trees.weights.At<double>(i) >= 0;
    }
    lone_score_ = is_probability ? LoneScore::kProbability : LoneScore::kMargin;
  }

  // A class that has no score cannot win.
  void Decide(const Scores& scores, Tensors out, int64_t row) const {
    const auto& [values, reached] = scores;
    for (int64_t i = 0; i < bases_.size(); ++i) {
      values[i] += bases_.At<double>(i);
      reached[i] = true;
    }
    int64_t best = 0;
    for (int64_t i = 1; i < target_count(); ++i) {
      if (reached[i] && (!reached[best] || values[i] > values[best])) best = i;
    }
    SetLabel(labels_, best, out[0], row);
    Store(transform_, values, out[1], row);
  }

  // Exporters put the second class's score under the first class's id. ONNX does not say what that
  // or any other case means, so all of this is ONNX Runtime's rule.
  void DecideBetweenTwo(const Scores& scores, Tensors out, int64_t row) const {
    const auto& [values, reached] = scores;
    if (bases_.size() == 2 && reached[1]) {
      values[1] = values[0] + bases_.At<double>(1);
      values[0] = reached[0] ? -values[1] : 0;
    } else if (bases_.size() > 0 && reached[0]) {
      values[0] += bases_.At<double>(0);
    }
    const double score = values[reached[1] ? 1 : 0];
    const int64_t winner = score > (lone_score_ == LoneScore::kProbability ? 0.5 : 0) ? 1 : 0;
    if (scores_one_class_ || labels_.dtype() == DType::kString) {
      SetLabel(labels_, winner, out[0], row);
    } else {
      out[0].data<int64_t>()[row] = winner;
    }
    if (reached[1] || bases_.size() == 2) {
      Store(transform_, values, out[1], row);
    } else {
      TransformLone(transform_, lone_score_, static_cast<float>(score),
                    out[1].data<float>() + 2 * row);
    }
  }

  Tensor labels_;
  Tensor bases_;
  PostTransform transform_;
  // These two are for two classes.
  bool scores_one_class_ = false;
  LoneScore lone_score_ = LoneScore::kMargin;
};

const Registration kOperators[] = {
    Register<TreeEnsemble>("ai.onnx.ml::TreeEnsemble", "real -> real"),
    Register<TreeEnsembleClassifier>("ai.onnx.ml::TreeEnsembleClassifier",
                                     "real|index -> chosen, float32"),
    Register<TreeEnsembleRegressor>("ai.onnx.ml::TreeEnsembleRegressor", "real|index -> float32"),
};

}  // namespace
}  // namespace sluice::ml
