#include "debugger/core/watchpoints.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "debugger/core/fault.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

bool CanBeWatched(const TreeNode& node) {
  return node.is_leaf() && node.kind != TreeNode::Kind::kConstant;
}

template <typename Choose>
Watchpoint Watching(Condition condition, std::span<const GraphRef> graphs, Choose choose) {
  Watchpoint watchpoint = {.condition = std::move(condition)};
  for (const GraphRef& graph : graphs) {
    std::vector<bool>& watched = watchpoint.nodes[graph];
    for (const TreeNode& node : graph.tree->nodes) {
      watched.push_back(CanBeWatched(node) && node.IsOf(watchpoint.condition.kind->target) &&
                        choose(node));
    }
  }
  return watchpoint;
}

}  // namespace

void Watchpoint::Set(const GraphRef& graph, NodeId id, bool watched) {
  for (const NodeId inner : graph.tree->Within(id))
    nodes.at(graph)[inner] = watched && CanBeWatched(graph.tree->nodes[inner]);
}

Watchpoint::Watched Watchpoint::StateOf(const GraphRef& graph, NodeId id) const {
  const std::vector<bool>& watched = nodes.at(graph);
  bool any = false, all = true, can = false;
  for (const NodeId inner : graph.tree->Within(id)) {
    if (!CanBeWatched(graph.tree->nodes[inner])) continue;
    can = true;
    any |= watched[inner];
    all &= watched[inner];
  }
  return !can ? kCannot : all ? kWholly : any ? kPartly : kNo;
}

bool Watchpoint::has_nodes() const {
  return std::ranges::any_of(
      nodes, [](const auto& each) { return std::ranges::count(each.second, true) > 0; });
}

absl::StatusOr<const Watchpoint*> Watchpoints::Find(int id) const {
  const auto found = all_.find(id);
  if (found == all_.end()) return Refuse(Fault::kValue, "Invalid watchpoint id: ", id);
  return &found->second;
}

bool Watchpoints::is_outdated() const {
  return !deleted_.empty() ||
         std::ranges::any_of(all_, [](const auto& each) { return !each.second.is_sent; });
}

int Watchpoints::Create(Condition condition, std::span<const GraphRef> graphs,
                        const Watchpoint* like) {
  Watchpoint watchpoint =
      Watching(std::move(condition), graphs, [](const TreeNode&) { return true; });
  if (like && !watchpoint.has_nodes()) watchpoint.nodes = like->nodes;
  watchpoint.id = ++last_id_;
  all_[last_id_] = std::move(watchpoint);
  return last_id_;
}

std::vector<int> Watchpoints::Recommend(std::span<const GraphRef> graphs, std::string_view backend,
                                        int64_t step) {
  struct Advice {
    std::string_view id;
    Parameters parameters;
    std::string_view activation;
  };
  const auto range = [](const char* comparison, double percentage, double start, double end) {
    return Parameters{
        {comparison, percentage}, {"range_start_inclusive", start}, {"range_end_inclusive", end}};
  };
  const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
  const Advice all_advice[] = {
      {"weight_initialization", {{"zero_percentage_ge", 100}}},
      {"weight_change_too_large", {{"abs_mean_update_ratio_gt", 1}}},
      {"gradient_vanishing", {{"abs_mean_lt", 1e-9}}},
      {"operator_overflow"},
      {"tensor_overflow"},
      {"tensor_all_zero", {{"zero_percentage_ge", 100}}},
      {"activation_range", range("range_percentage_lt", 0.1, std::tanh(-8.8), std::tanh(8.8)),
       "tanh"},
      {"activation_range", range("range_percentage_lt", 0.1, sigmoid(-16.2), sigmoid(16.2)),
       "sigmoid"},
      {"activation_range", range("range_percentage_gt", 99.9, -1, 0), "relu"},
  };
  std::vector<int> ids;
  for (const auto& [id, parameters, activation] : all_advice) {
    Watchpoint watchpoint =
        Watching(*Condition::Make(id, parameters), graphs, [&](const TreeNode& node) {
          return activation.empty() || absl::EqualsIgnoreCase(node.type, activation) ||
                 absl::EqualsIgnoreCase(node.type, absl::StrCat(activation, "v2"));
        });
    if (!watchpoint.condition.kind->IsAvailable(backend, step) || !watchpoint.has_nodes()) continue;
    watchpoint.name =
        absl::StrCat("recommend_", activation, activation.empty() ? "" : "_", id, "_watchpoint");
    watchpoint.id = ids.emplace_back(++last_id_);
    all_[last_id_] = std::move(watchpoint);
  }
  return ids;
}

absl::StatusOr<Watchpoint*> Watchpoints::Edit(int id) {
  SLUICE_RETURN_IF_ERROR(Find(id).status());
  all_[id].is_sent = false;
  return &all_[id];
}

absl::Status Watchpoints::Delete(std::optional<int> id) {
  if (id) SLUICE_RETURN_IF_ERROR(Find(*id).status());
  std::erase_if(all_, [&](const auto& each) {
    if (id && each.first != *id) return false;
    deleted_.push_back(each.first);
    return true;
  });
  return absl::OkStatus();
}

std::vector<WatchCommand> Watchpoints::TakeChanges() {
  std::vector<WatchCommand> commands;
  for (auto& [id, watchpoint] : all_) {
    if (std::exchange(watchpoint.is_sent, true)) continue;
    WatchCommand& command = commands.emplace_back(id, watchpoint.condition);
    for (const auto& [graph, watched] : watchpoint.nodes) {
      for (NodeId node = 0; node < std::ssize(watched); ++node) {
        if (watched[node]) command.nodes.push_back(graph.KeyOf(node));
      }
    }
  }
  for (const int id : std::exchange(deleted_, {})) commands.emplace_back(id);
  return commands;
}

void Hits::Add(const GraphRef& graph, NodeId node, const Hit& hit, const Condition& condition) {
  const auto [place, is_new] = places_.try_emplace({graph, node}, nodes_.size());
  if (is_new) nodes_.push_back({graph, node});
  nodes_[place->second].slots[hit.tensor.slot][hit.watchpoint] = {condition, hit.verdict};
}

const std::map<int, WatchpointHit>* Hits::Find(const GraphRef& graph, NodeId node, int slot) const {
  const auto place = places_.find({graph, node});
  if (place == places_.end()) return nullptr;
  const auto found = nodes_[place->second].slots.find(slot);
  return found == nodes_[place->second].slots.end() ? nullptr : &found->second;
}

}  // namespace sluice::debugger
