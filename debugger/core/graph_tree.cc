#include "debugger/core/graph_tree.h"

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"

namespace sluice::debugger {
namespace {

constexpr std::string_view kActivations[] = {
    "elu",        "fastgelu",   "gelu",  "hsigmoid",  "hswish",     "leakyrelu",
    "logsigmoid", "logsoftmax", "prelu", "relu",      "relu6",      "reluv2",
    "sigmoid",    "softmax",    "tanh",  "hardswish", "hardsigmoid"};

// A later edge to the same node replaces an earlier one.
void Inherit(const GraphTree& tree, NodeId scope, std::span<const Edge> from,
             absl::flat_hash_map<NodeId, size_t>& places, std::vector<Edge>& to) {
  for (const Edge& edge : from) {
    if (tree.nodes[edge.other].kind == TreeNode::Kind::kConstant ||
        tree.IsWithin(edge.other, scope))
      continue;
    const auto [place, is_new] = places.try_emplace(edge.other, to.size());
    (is_new ? to.emplace_back() : to[place->second]) = edge;
  }
}

}  // namespace

bool TreeNode::IsOf(Category category) const {
  if (category == Category::kTensor || !is_leaf()) return is_leaf();
  const std::string lower = absl::AsciiStrToLower(full_name);
  const bool in_gradients = lower.starts_with("gradients/");
  switch (category) {
    case Category::kWeight:
      if (is_weight) return true;
      return kind == Kind::kParameter && (lower.ends_with(".weight") || lower.ends_with(".bias")) &&
             !in_gradients && !absl::StrContains(lower, "optimizer-");
    case Category::kGradient:
      return kind == Kind::kOperator && in_gradients;
    case Category::kActivation:
      return !in_gradients && std::ranges::count(kActivations, absl::AsciiStrToLower(type)) > 0;
    default:
      return kind == Kind::kParameter;
  }
}

int64_t GraphNumber(std::string_view name) {
  int64_t number = 0;
  return absl::SimpleAtoi(name.substr(name.rfind('_') + 1), &number) ? number : 0;
}

std::optional<NodeId> GraphTree::Find(std::string_view node_name) const {
  const auto found = by_name.find(node_name);
  return found == by_name.end() ? std::nullopt : std::optional(found->second);
}

std::optional<NodeId> GraphTree::FindFull(std::string_view full_name) const {
  const auto found = by_full_name.find(full_name);
  return found == by_full_name.end() ? std::nullopt : std::optional(found->second);
}

std::vector<NodeId> GraphTree::Within(NodeId id) const {
  std::vector<NodeId> all = id == kRoot ? top : std::vector{id};
  for (size_t next = 0; next < all.size(); ++next) {
    const std::vector<NodeId>& children = nodes[all[next]].children;
    all.insert(all.end(), children.begin(), children.end());
  }
  std::ranges::sort(all);
  return all;
}

bool GraphTree::IsWithin(NodeId id, NodeId scope) const {
  while (id != scope && id != kRoot) id = nodes[id].parent;
  return id == scope;
}

TreeNode GraphTree::WithEdges(NodeId id) const {
  TreeNode node = nodes[id];
  if (node.is_leaf()) return node;
  absl::flat_hash_map<NodeId, size_t> input_places, output_places;
  const std::string inside = node.name + "/";
  const auto inherit_proxies = [&](const auto& from, auto& to) {
    for (const auto& [other, is_control] : from) {
      if (node.kind == TreeNode::Kind::kScope && !other.starts_with(inside)) to[other] = is_control;
    }
  };
  for (const NodeId inner : Within(id)) {
    Inherit(*this, id, nodes[inner].inputs, input_places, node.inputs);
    Inherit(*this, id, nodes[inner].outputs, output_places, node.outputs);
    inherit_proxies(nodes[inner].proxy_inputs, node.proxy_inputs);
    inherit_proxies(nodes[inner].proxy_outputs, node.proxy_outputs);
  }
  return node;
}

std::vector<NodeId> GraphTree::Search(std::string_view text,
                                      std::optional<Category> category) const {
  const std::string wanted = absl::AsciiStrToLower(text);
  std::vector<NodeId> found;
  for (NodeId id = 0; id < std::ssize(nodes) && (category || !text.empty()); ++id) {
    const std::string lower = absl::AsciiStrToLower(nodes[id].name);
    const size_t at = lower.rfind(wanted);
    if (at != lower.npos && (category ? nodes[id].IsOf(*category)
                                      : lower.find('/', at + wanted.size()) == lower.npos)) {
      found.push_back(id);
    }
  }
  return found;
}

}  // namespace sluice::debugger
