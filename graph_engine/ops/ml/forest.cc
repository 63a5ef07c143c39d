#include "graph_engine/ops/ml/forest.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "graph_engine/ops/ml/lists.h"
#include "runtime/base/status.h"

namespace sluice::ml {
namespace {

using Test = Trees::Test;

// Each of these three gives NaN, which no number is at most, if there is no such number. They skip
// denormal numbers, which a run takes as zero.
template <typename T>
T Previous(T x) {
  using Limits = std::numeric_limits<T>;
  if (x == -Limits::infinity()) return Limits::quiet_NaN();
  const T previous = std::nextafter(x, -Limits::infinity());
  if (std::abs(previous) < Limits::min()) return x > 0 ? 0 : -Limits::min();
  return previous;
}

template <typename T>
T LargestAtMost(double x) {
  const auto nearest = static_cast<T>(x);
  return nearest > x ? Previous(nearest) : nearest;
}

template <typename T>
T LargestBelow(double x) {
  const auto nearest = static_cast<T>(x);
  return nearest < x ? nearest : Previous(nearest);
}

template <typename T>
class ForestBuilder {
 public:
  explicit ForestBuilder(const Trees& trees)
      : trees_(trees), links_(trees.nodes.size(), kUnvisited) {}

  absl::StatusOr<Forest<T>> Build() && {
    forest_.target_count = trees_.target_count;
    for (const Trees::Weight& weight : trees_.weights) {
      SLUICE_RETURN_IF_ERROR(CheckIndex("a leaf's target", weight.target, trees_.target_count));
    }
    for (const int32_t root : trees_.roots) {
      SLUICE_RETURN_IF_ERROR(AddTree(root));
      forest_.roots.push_back(links_[root]);
    }
    return std::move(forest_);
  }

 private:
  using Link = Forest<T>::Link;

  static constexpr Link kUnvisited = std::numeric_limits<Link>::max();
  static constexpr Link kOnPath = kUnvisited - 1;

  // A test, as cuts of the number line. Region k lies above cut k - 1 and goes up to cut k, and
  // neighbouring regions have opposite answers.
  struct Regions {
    int64_t feature;
    Link of_parity[2];
    int64_t of_nan;
  };

  // Children first, without recursion: a tree may be as deep as it is large.
  absl::Status AddTree(int32_t root) {
    if (links_[root] != kUnvisited) return absl::OkStatus();
    for (std::vector<int32_t> path = {root}; !path.empty();) {
      const int32_t place = path.back();
      const Trees::Node& node = trees_.nodes[place];
      links_[place] = kOnPath;
      if (node.test != Test::kLeaf) {
        const int32_t child = links_[node.if_true] >= kOnPath ? node.if_true : node.if_false;
        if (links_[child] == kOnPath) {
          return InvalidArgument("expected trees, found a cycle through entry ", child);
        }
        if (links_[child] == kUnvisited) {
          path.push_back(child);
          continue;
        }
        if (node.feature < 0) return InvalidArgument("expected a feature, found ", node.feature);
      }
      links_[place] = node.test == Test::kLeaf ? AddLeaf(node) : AddTest(node);
      path.pop_back();
    }
    return absl::OkStatus();
  }

  Link AddLeaf(const Trees::Node& leaf) {
    const auto link = static_cast<Link>(~forest_.weights.size());
    const auto add = [&](const Trees::Weight& weight) {
      forest_.weights.push_back(
          {static_cast<T>(weight.value), static_cast<uint32_t>(weight.target)});
    };
    for (int32_t i = leaf.begin; i < leaf.end; ++i) add(trees_.weights[i]);
    if (leaf.begin == leaf.end) add({trees_.target_count, 0});
    forest_.weights.back().is_last = true;
    return link;
  }

  Link AddTest(const Trees::Node& node) {
    const bool first_is_true = FindCuts(node);
    const bool nan_is_true = node.nan_is_true || node.test == Test::kUnequal;
    Regions regions = {.feature = node.feature,
                       .of_parity = {links_[node.if_false], links_[node.if_true]},
                       .of_nan = nan_is_true == first_is_true ? 0 : 1};
    if (first_is_true) std::swap(regions.of_parity[0], regions.of_parity[1]);
    forest_.last_feature = std::max(forest_.last_feature, node.feature);
    return AddSearch(regions, 0, std::ssize(cuts_));
  }

  // Sets `cuts_`, and returns the answer in the first region.
  bool FindCuts(const Trees::Node& node) {
    cuts_.clear();
    const auto isolate = [&](double x) {
      cuts_.insert(cuts_.end(), {LargestBelow<T>(x), LargestAtMost<T>(x)});
    };
    if (node.test == Test::kMember ? node.begin == node.end : std::isnan(node.threshold)) {
      // All numbers have one answer, so the first region is empty.
      cuts_.push_back(std::numeric_limits<T>::quiet_NaN());
      return node.test != Test::kUnequal;
    }
    switch (node.test) {
      case Test::kAtMost:
      case Test::kAbove:
        cuts_.push_back(LargestAtMost<T>(node.threshold));
        return node.test == Test::kAtMost;
      case Test::kBelow:
      case Test::kAtLeast:
        cuts_.push_back(LargestBelow<T>(node.threshold));
        return node.test == Test::kBelow;
      case Test::kMember: {
        std::vector<double> set(trees_.members.begin() + node.begin,
                                trees_.members.begin() + node.end);
        std::ranges::sort(set);
        std::for_each(set.begin(), std::unique(set.begin(), set.end()), isolate);
        return false;
      }
      default:
        isolate(node.threshold);
        return node.test == Test::kUnequal;
    }
  }

  // A binary search among the regions from `first` to `last`.
  Link AddSearch(const Regions& regions, int64_t first, int64_t last) {
    if (first == last) return regions.of_parity[first % 2];
    const int64_t middle = (first + last) / 2;
    const Link low = AddSearch(regions, first, middle);
    const Link high = AddSearch(regions, middle + 1, last);
    const T cut = cuts_[middle];
    if (regions.of_nan > middle || regions.of_nan < first) {
      forest_.steps.push_back({cut, InputOf(regions.feature, false), {high, low}});
    } else {
      // x > cut if -x < -cut.
      const T mirrored = std::isnan(cut) ? std::numeric_limits<T>::infinity() : Previous(-cut);
      forest_.steps.push_back({mirrored, InputOf(regions.feature, true), {low, high}});
    }
    return static_cast<Link>(forest_.steps.size() - 1);
  }

  uint32_t InputOf(int64_t feature, bool negated) {
    const auto [entry, added] = inputs_.try_emplace({feature, negated}, inputs_.size());
    if (added) forest_.inputs.push_back({feature, negated});
    return entry->second;
  }

  const Trees& trees_;
  Forest<T> forest_;
  std::vector<Link> links_;  // By node.
  std::vector<T> cuts_;
  absl::flat_hash_map<std::pair<int64_t, bool>, uint32_t> inputs_;
};

}  // namespace

template <typename T>
absl::StatusOr<Forest<T>> Forest<T>::Build(const Trees& trees) {
  return ForestBuilder<T>(trees).Build();
}

template struct Forest<float>;
template struct Forest<double>;

}  // namespace sluice::ml
