#include "graph_engine/ops/ml/tree_attributes.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "graph_engine/ops/ml/lists.h"
#include "runtime/base/status.h"
#include "runtime/tensor/convert.h"

namespace sluice::ml {
namespace {

using Test = Trees::Test;

absl::Status CheckSize(int64_t size) {
  if (size <= kMaxForestSize) return absl::OkStatus();
  return InvalidArgument("expected at most ", kMaxForestSize, " nodes and weights, found ", size);
}

// Reads lists that must be as long as another.
struct ListsLike {
  Tensor operator()(Tensor (*read)(AttributeReader&, std::string_view),
                    std::string_view name) const {
    Tensor list = read(attributes, name);
    attributes.Fail(CheckLength(name, list, first.size()));
    return list;
  }

  Tensor NanRules() const {
    constexpr std::string_view kName = "nodes_missing_value_tracks_true";
    Tensor list = ReadInts(attributes, kName);
    attributes.Fail(CheckLengthIfGiven(kName, list, first.size()));
    return list;
  }

  AttributeReader& attributes;
  const Tensor& first;
};

int64_t Int(const Tensor& list, int64_t i) { return list.data<int64_t>()[i]; }

absl::StatusOr<Test> TestNamed(std::string_view mode) {
  if (mode == "LEAF") return Test::kLeaf;
  constexpr std::string_view kModes[] = {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                         "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};
  const auto* found = std::ranges::find(kModes, mode);
  if (found != std::end(kModes)) return static_cast<Test>(found - kModes);
  return InvalidArgument("nodes_modes: expected LEAF or one of ", absl::StrJoin(kModes, ", "),
                         ", found '", mode, "'");
}

// Exporters mostly number a tree's nodes in the order of the list. Only the others are hashed.
class NodePlaces {
 public:
  NodePlaces(const Tensor& trees, const Tensor& ids)
      : trees_(trees.values<int64_t>()), ids_(ids.values<int64_t>()) {}

  // Returns the roots.
  absl::StatusOr<std::vector<int32_t>> Index() {
    std::vector<int32_t> roots;
    for (int32_t i = 0; i < std::ssize(ids_); ++i) {
      if (roots_.try_emplace(trees_[i], i).second) roots.push_back(i);
      const std::optional<int32_t> place = InOrder(trees_[i], ids_[i]);
      if (place ? place != i : !others_.try_emplace({trees_[i], ids_[i]}, i).second) {
        return InvalidArgument("tree ", trees_[i], " has node ", ids_[i], " twice");
      }
    }
    return roots;
  }

  absl::StatusOr<int32_t> Find(int64_t tree, int64_t id) const {
    if (const std::optional<int32_t> place = InOrder(tree, id)) return *place;
    const auto found = others_.find({tree, id});
    if (found == others_.end()) return InvalidArgument("tree ", tree, " has no node ", id);
    return found->second;
  }

 private:
  std::optional<int32_t> InOrder(int64_t tree, int64_t id) const {
    const auto root = roots_.find(tree);
    if (root == roots_.end() || id < 0 || id >= std::ssize(ids_) - root->second) return {};
    const auto place = static_cast<int32_t>(root->second + id);
    return trees_[place] == tree && ids_[place] == id ? std::optional(place) : std::nullopt;
  }

  std::span<const int64_t> trees_;
  std::span<const int64_t> ids_;
  absl::flat_hash_map<int64_t, int32_t> roots_;
  absl::flat_hash_map<std::pair<int64_t, int64_t>, int32_t> others_;
};

}  // namespace

Tensor ReadReals(AttributeReader& attributes, std::string_view name) {
  const Tensor floats = ReadFloats(attributes, name);
  const Tensor tensor = ReadNumbers(attributes, absl::StrCat(name, "_as_tensor"));
  if (floats.size() > 0 && tensor.size() > 0) {
    attributes.Fail(InvalidArgument("expected either ", name, " or its tensor, found both"));
  }
  return tensor.size() > 0 ? tensor : floats;
}

TreesById::TreesById(AttributeReader& attributes, std::string_view leaf)
    : trees(ReadInts(attributes, "nodes_treeids")),
      leaf_trees(ReadInts(attributes, absl::StrCat(leaf, "_treeids"))) {
  const ListsLike by_node = {attributes, trees};
  ids = by_node(ReadInts, "nodes_nodeids");
  modes = by_node(ReadStrings, "nodes_modes");
  features = by_node(ReadInts, "nodes_featureids");
  thresholds = by_node(ReadReals, "nodes_values");
  if_true = by_node(ReadInts, "nodes_truenodeids");
  if_false = by_node(ReadInts, "nodes_falsenodeids");
  nan_is_true = by_node.NanRules();
  const ListsLike by_weight = {attributes, leaf_trees};
  leaf_ids = by_weight(ReadInts, absl::StrCat(leaf, "_nodeids"));
  targets = by_weight(ReadInts, absl::StrCat(leaf, "_ids"));
  weights = by_weight(ReadReals, absl::StrCat(leaf, "_weights"));
  attributes.Ignore("nodes_hitrates");
  attributes.Ignore("nodes_hitrates_as_tensor");
  attributes.Fail(CheckSize(trees.size() + weights.size()));
}

absl::StatusOr<Trees> TreesById::Read() const {
  Trees result = {.nodes = std::vector<Trees::Node>(trees.size()),
                  .weights = std::vector<Trees::Weight>(weights.size())};
  NodePlaces places(trees, ids);
  SLUICE_ASSIGN_OR_RETURN(result.roots, places.Index());
  for (int64_t i = 0; Trees::Node& node : result.nodes) {
    SLUICE_ASSIGN_OR_RETURN(node.test, TestNamed(modes.data<std::string_view>()[i]));
    if (node.test != Test::kLeaf) {
      node.feature = Int(features, i);
      node.threshold = thresholds.At<double>(i);
      node.nan_is_true = nan_is_true.size() > 0 && Int(nan_is_true, i) != 0;
      SLUICE_ASSIGN_OR_RETURN(node.if_true, places.Find(Int(trees, i), Int(if_true, i)));
      SLUICE_ASSIGN_OR_RETURN(node.if_false, places.Find(Int(trees, i), Int(if_false, i)));
    }
    ++i;
  }

  // A counting sort of the weights by node. Those of a branch are never used.
  std::vector<int32_t> owners(weights.size());
  for (size_t i = 0; i < owners.size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(owners[i], places.Find(Int(leaf_trees, i), Int(leaf_ids, i)));
    ++result.nodes[owners[i]].end;
  }
  for (int32_t taken = 0; Trees::Node& node : result.nodes) {
    node.begin = taken;
    taken += std::exchange(node.end, taken);
  }
  for (size_t i = 0; i < owners.size(); ++i) {
    result.weights[result.nodes[owners[i]].end++] = {Int(targets, i), weights.At<double>(i)};
  }
  return result;
}

TreesByPlace::TreesByPlace(AttributeReader& attributes)
    : modes(ReadNumbers(attributes, "nodes_modes")),
      targets(ReadInts(attributes, "leaf_targetids")),
      roots(ReadInts(attributes, "tree_roots")),
      members(ReadNumbers(attributes, "membership_values")) {
  const ListsLike by_branch = {attributes, modes};
  features = by_branch(ReadInts, "nodes_featureids");
  thresholds = by_branch(ReadNumbers, "nodes_splits");
  nan_is_true = by_branch.NanRules();
  if_true = by_branch(ReadInts, "nodes_truenodeids");
  true_is_leaf = by_branch(ReadInts, "nodes_trueleafs");
  if_false = by_branch(ReadInts, "nodes_falsenodeids");
  false_is_leaf = by_branch(ReadInts, "nodes_falseleafs");
  weights = ListsLike{attributes, targets}(ReadNumbers, "leaf_weights");
  attributes.Ignore("nodes_hitrates");
  attributes.Fail(CheckSize(modes.size() + weights.size() + members.size()));
}

absl::StatusOr<Trees> TreesByPlace::Read() const {
  const int64_t branches = modes.size();
  // The leaves follow the branches.
  const auto place_of = [&](int64_t index, bool is_leaf) -> absl::StatusOr<int32_t> {
    SLUICE_RETURN_IF_ERROR(is_leaf ? CheckIndex("a leaf", index, weights.size())
                                   : CheckIndex("a node", index, branches));
    return index + (is_leaf ? branches : 0);
  };
  Trees result;
  result.nodes.reserve(branches + weights.size());
  for (int64_t i = 0; i < members.size(); ++i) result.members.push_back(members.At<double>(i));
  int32_t next_member = 0;
  for (int64_t i = 0; i < branches; ++i) {
    const auto mode = Convert<int64_t>(modes.At<double>(i));
    SLUICE_RETURN_IF_ERROR(CheckIndex("nodes_modes", mode, static_cast<int>(Test::kLeaf)));
    Trees::Node node = {.threshold = thresholds.At<double>(i),
                        .feature = Int(features, i),
                        .test = static_cast<Test>(mode),
                        .nan_is_true = nan_is_true.size() > 0 && Int(nan_is_true, i) != 0};
    SLUICE_ASSIGN_OR_RETURN(node.if_true, place_of(Int(if_true, i), Int(true_is_leaf, i)));
    SLUICE_ASSIGN_OR_RETURN(node.if_false, place_of(Int(if_false, i), Int(false_is_leaf, i)));
    if (node.test == Test::kMember) {
      if (next_member >= members.size()) {
        return InvalidArgument("membership_values: expected a set for node ", i, ", found none");
      }
      // NaN ends a set.
      node.begin = node.end = next_member;
      while (node.end < members.size() && !std::isnan(result.members[node.end])) ++node.end;
      next_member = node.end + 1;
    }
    result.nodes.push_back(node);
  }
  for (int32_t i = 0; i < weights.size(); ++i) {
    result.nodes.push_back({.begin = i, .end = i + 1});
    result.weights.push_back({Int(targets, i), weights.At<double>(i)});
  }
  for (const int64_t root : roots.values<int64_t>()) {
    SLUICE_ASSIGN_OR_RETURN(result.roots.emplace_back(), place_of(root, false));
  }
  return result;
}

}  // namespace sluice::ml
