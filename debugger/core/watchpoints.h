// A session's graphs, its watchpoints on them, and their hits.
#ifndef SLUICE_DEBUGGER_CORE_WATCHPOINTS_H_
#define SLUICE_DEBUGGER_CORE_WATCHPOINTS_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "debugger/core/graph_tree.h"
#include "debugger/core/link.h"

namespace sluice::debugger {

// A graph of one rank. Ranks may share a tree.
struct GraphRef {
  int rank = 0;
  std::shared_ptr<const GraphTree> tree;

  NodeKey KeyOf(NodeId id) const {
    return {rank, tree->name, tree->nodes[id].full_name, tree->nodes[id].type};
  }
  auto operator<=>(const GraphRef&) const = default;
};

struct Watchpoint {
  enum Watched { kCannot = -1, kNo = 0, kPartly = 1, kWholly = 2 };

  // Of a leaf, or of all the leaves of a scope. Constants cannot be watched.
  void Set(const GraphRef& graph, NodeId id, bool watched);
  Watched StateOf(const GraphRef& graph, NodeId id) const;
  bool has_nodes() const;

  int id = 0;
  Condition condition;
  std::string name;  // Only a recommended one has it.
  std::map<GraphRef, std::vector<bool>> nodes;
  bool is_sent = false;
};

class Watchpoints {
 public:
  const std::map<int, Watchpoint>& all() const { return all_; }
  absl::StatusOr<const Watchpoint*> Find(int id) const;
  // Whether they have been edited since they were last sent.
  bool is_outdated() const;

  // It watches the nodes of its condition's category, or if there are none, those of `like`.
  int Create(Condition condition, std::span<const GraphRef> graphs,
             const Watchpoint* like = nullptr);
  // MindInsight's set, without those that are not available or have no nodes.
  std::vector<int> Recommend(std::span<const GraphRef> graphs, std::string_view backend,
                             int64_t step);
  absl::StatusOr<Watchpoint*> Edit(int id);
  // One, or all.
  absl::Status Delete(std::optional<int> id);

  // What the program has not been told.
  std::vector<WatchCommand> TakeChanges();

 private:
  std::map<int, Watchpoint> all_;
  std::vector<int> deleted_;
  int last_id_ = 0;
};

struct WatchpointHit {
  Condition condition;
  Verdict verdict;
};

struct NodeHits {
  GraphRef graph;
  NodeId node = kRoot;
  std::map<int, std::map<int, WatchpointHit>> slots;  // By slot, and then by watchpoint.
};

// The nodes are in the order of their first hits.
class Hits {
 public:
  void Add(const GraphRef& graph, NodeId node, const Hit& hit, const Condition& condition);

  const std::vector<NodeHits>& nodes() const { return nodes_; }
  // Null if it has none.
  const std::map<int, WatchpointHit>* Find(const GraphRef& graph, NodeId node, int slot) const;

 private:
  std::vector<NodeHits> nodes_;
  std::map<std::pair<GraphRef, NodeId>, size_t> places_;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_WATCHPOINTS_H_
