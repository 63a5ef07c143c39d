// Decision trees, laid out for walking. All three tree operators run on this.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ML_FOREST_H_
#define SLUICE_GRAPH_ENGINE_OPS_ML_FOREST_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"

namespace sluice::ml {

// The most nodes, weights or members that a forest may have.
inline constexpr int64_t kMaxForestSize = 1 << 28;

// Trees as a model gives them. Nodes may share children.
struct Trees {
  // What a node asks of its feature. In the order of their numbers in TreeEnsemble.
  enum class Test : uint8_t {
    kAtMost,
    kBelow,
    kAtLeast,
    kAbove,
    kEqual,
    kUnequal,
    kMember,
    kLeaf,
  };

  struct Node {
    double threshold = 0;
    int64_t feature = 0;
    // Places in `nodes`.
    int32_t if_true = 0;
    int32_t if_false = 0;
    // The places of a leaf's weights, or of a set's members.
    int32_t begin = 0;
    int32_t end = 0;
    Test test = Test::kLeaf;
    bool nan_is_true = false;
  };

  struct Weight {
    int64_t target;
    double value;
  };

  std::vector<Node> nodes;
  std::vector<int32_t> roots;
  std::vector<Weight> weights;
  std::vector<double> members;
  int64_t target_count = 0;
};

// Every test is rewritten as steps of one form, `input <= threshold`, so that a walk needs no
// branch. T is float or double.
template <typename T>
struct Forest {
  // A place in `steps`, or if negative, the complement of the place of a leaf's first weight.
  using Link = int32_t;

  // NaN fails every comparison. Where it must go the way of small numbers, the input is negated.
  struct Input {
    int64_t feature;
    bool negated;
  };

  struct Step {
    T threshold;
    uint32_t input;
    Link next[2];  // If the comparison fails, and if it holds.
  };

  // A leaf with no weight has one for the spare target, which is number `target_count`.
  struct Weight {
    T value;
    uint32_t target : 31;
    bool is_last : 1;
  };

  // Fails on a cycle, a negative feature or an unknown target. All places must be in range.
  static absl::StatusOr<Forest> Build(const Trees& trees);

  std::vector<Input> inputs;
  std::vector<Step> steps;
  std::vector<Weight> weights;
  std::vector<Link> roots;
  int64_t target_count = 0;
  int64_t last_feature = -1;
};

}  // namespace sluice::ml

#endif  // SLUICE_GRAPH_ENGINE_OPS_ML_FOREST_H_
