// The forest against a plain reading of the same trees.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <random>
#include <vector>

#include "graph_engine/ops/ml/forest_walker.h"
#include "runtime/tensor/buffer.h"
#include "runtime/tensor/convert.h"
#include "runtime/testing/test.h"
#include "runtime/threads/float_mode.h"

namespace sluice::ml {
namespace {

using Question = Trees::Test;
using Totals = std::vector<std::optional<double>>;  // By row and target.

constexpr int64_t kFeatures = 5;
constexpr int64_t kTargets = 3;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
// Few, so that ties are common. A float cannot hold 0.1 or 1e300.
constexpr double kNumbers[] = {-kInfinity, -1e300, -1,    -0.1,      -0.0, 0,
                               0.1,        0.1F,   1e300, kInfinity, 1,    kNan};

Trees RandomTrees(std::mt19937& random, int tree_count) {
  constexpr int32_t kLeaves = 20;
  Trees trees = {.target_count = kTargets};
  for (int32_t i = 0; i < 100; ++i) {
    Trees::Node& node = trees.nodes.emplace_back();
    if (i < kLeaves) {
      node.begin = static_cast<int32_t>(trees.weights.size());
      node.end = node.begin + i % 3;
      trees.weights.resize(node.end);
      for (int32_t k = node.begin; k < node.end; ++k) {
        trees.weights[k] = {static_cast<int64_t>(random() % kTargets), (random() % 99) / 7.0 - 7};
      }
      continue;
    }
    node = {.threshold = kNumbers[random() % std::size(kNumbers)],
            .feature = static_cast<int64_t>(random() % kFeatures),
            .if_true = static_cast<int32_t>(random() % i),
            .if_false = static_cast<int32_t>(random() % i),
            .begin = static_cast<int32_t>(trees.members.size()),
            .test = static_cast<Question>(random() % 7),
            .nan_is_true = random() % 2 == 0};
    for (size_t k = random() % 6; k > 0; --k) {
      trees.members.push_back(kNumbers[random() % (std::size(kNumbers) - 1)]);
    }
    node.end = static_cast<int32_t>(trees.members.size());
  }
  for (int i = 0; i < tree_count; ++i) trees.roots.push_back(static_cast<int32_t>(random() % 100));
  return trees;
}

bool Answer(const Trees& trees, const Trees::Node& node, double x) {
  const double t = node.threshold;
  const bool is_member =
      std::count(trees.members.begin() + node.begin, trees.members.begin() + node.end, x) > 0;
  const bool answers[] = {x <= t, (x < t), x >= t, x > t, x == t, x != t, is_member};
  return answers[static_cast<int>(node.test)] || (std::isnan(x) && node.nan_is_true);
}

template <typename T>
Totals Plainly(const Trees& trees, Aggregate aggregate, const Tensor& x) {
  Totals totals(x.dim(0) * kTargets);
  for (int64_t row = 0; row < x.dim(0); ++row) {
    for (const int32_t root : trees.roots) {
      const Trees::Node* node = &trees.nodes[root];
      while (node->test != Question::kLeaf) {
        const bool answer = Answer(trees, *node, x.At<double>(row * kFeatures + node->feature));
        node = &trees.nodes[answer ? node->if_true : node->if_false];
      }
      for (int32_t i = node->begin; i < node->end; ++i) {
        std::optional<double>& total = totals[row * kTargets + trees.weights[i].target];
        const T weight = trees.weights[i].value;
        const T before = total.value_or(0);
        const T merged[] = {before + weight, before + weight, std::min(before, weight),
                            std::max(before, weight)};
        total = total ? merged[static_cast<int>(aggregate)] : weight;
      }
    }
  }
  for (std::optional<double>& total : totals) {
    if (total && aggregate == Aggregate::kAverage) *total = T(*total) / trees.roots.size();
  }
  return totals;
}

absl::StatusOr<Totals> Walk(const Trees& trees, Aggregate aggregate, const Tensor& x, int threads) {
  const ScopedFloatMode mode;
  ThreadPool pool(threads);
  SLUICE_ASSIGN_OR_RETURN(const auto walker, ForestWalker::Make(trees, aggregate, x.dtype()));
  SLUICE_ASSIGN_OR_RETURN(const int64_t bytes, walker->ScratchBytes(x, threads));
  SLUICE_ASSIGN_OR_RETURN(const Buffer scratch, Buffer::Allocate(bytes));
  Totals totals(x.dim(0) * trees.target_count);
  walker->Score(x, scratch.data(), pool, [&](int64_t row, const ForestWalker::Scores& scores) {
    for (int64_t i = 0; i < trees.target_count; ++i) {
      if (scores.reached[i]) totals[row * trees.target_count + i] = scores.values[i];
    }
  });
  return totals;
}

TEST(ForestTest, GivesTheBitsOfAPlainWalkForAnyRowsAndThreads) {
  for (int seed = 0; seed < 120; ++seed) {
    std::mt19937 random(seed);
    const Trees trees = RandomTrees(random, seed % 20);
    const auto aggregate = static_cast<Aggregate>(random() % 4);
    const int64_t rows = seed % 30 == 29 ? 5003 : 1 + seed % 27;
    std::vector<double> numbers(rows * kFeatures);
    for (double& number : numbers) number = kNumbers[random() % std::size(kNumbers)];
    const Tensor doubles = Tensor::From({rows, kFeatures}, numbers);
    const Tensor floats = *ConvertTensor(doubles, DType::kFloat32);
    const int threads = 1 + seed % 7 % 3;
    ASSERT_EQ(Walk(trees, aggregate, doubles, threads).value(),
              Plainly<double>(trees, aggregate, doubles))
        << "seed " << seed;
    ASSERT_EQ(Walk(trees, aggregate, floats, threads).value(),
              Plainly<float>(trees, aggregate, floats))
        << "seed " << seed;
  }
}

TEST(ForestTest, ATreeMayBeAsDeepAsItIsLarge) {
  constexpr int32_t kDepth = 300'000;
  Trees trees = {.nodes = {{.end = 1}}, .roots = {kDepth}, .weights = {{0, 7}}, .target_count = 1};
  for (int32_t i = 0; i < kDepth; ++i) {
    trees.nodes.push_back({.if_true = i, .if_false = i, .test = Question::kAtMost});
  }
  EXPECT_EQ(Walk(trees, Aggregate::kSum, Tensor::From<float>({1, 1}, {0}), 1).value(), Totals{7});
}

}  // namespace
}  // namespace sluice::ml
