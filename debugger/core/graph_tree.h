// A graph as a tree of scopes, by MindInsight's rules.
#ifndef SLUICE_DEBUGGER_CORE_GRAPH_TREE_H_
#define SLUICE_DEBUGGER_CORE_GRAPH_TREE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "debugger/core/conditions.h"
#include "runtime/tensor/tensor.h"

namespace sluice::ms {
class Graph;
}

namespace sluice::debugger {

// A place in GraphTree::nodes.
using NodeId = int32_t;
inline constexpr NodeId kRoot = -1;

// What flows from a producer to a consumer, as seen from one of them.
struct Edge {
  NodeId other = kRoot;
  NodeId producer = kRoot;
  bool is_control = false;
  // It is from a parameter that is drawn apart, with a proxy in its place.
  bool is_apart = false;
};

struct TreeNode {
  enum class Kind { kOperator, kParameter, kConstant, kGroup, kScope };

  bool is_leaf() const { return kind < Kind::kGroup; }
  bool IsOf(Category category) const;

  Kind kind = Kind::kOperator;
  std::string name;       // Where it is in the tree.
  std::string full_name;  // What the program and its dumps call it.
  std::string type;
  NodeId parent = kRoot;
  std::vector<NodeId> children;

  // Of leaves.
  std::map<std::string, std::string> attributes;
  std::vector<Shape> shapes;  // One for each slot.
  std::string data_type;
  bool is_weight = false;  // Whatever its name.
  uint64_t output_index = 0;
  std::string source_address;
  Tensor value;  // Of a constant, if the graph has it.
  std::vector<Edge> inputs;
  std::vector<Edge> outputs;

  bool is_apart = false;
  // By name, whether the edge is one of control.
  std::map<std::string, bool> proxy_inputs;
  std::map<std::string, bool> proxy_outputs;
};

// Immutable once built.
struct GraphTree {
  static absl::StatusOr<std::shared_ptr<const GraphTree>> Build(const ms::Graph& graph);

  std::optional<NodeId> Find(std::string_view node_name) const;
  std::optional<NodeId> FindFull(std::string_view full_name) const;
  const std::vector<NodeId>& ChildrenOf(NodeId id) const {
    return id == kRoot ? top : nodes[id].children;
  }
  // Itself and all that is in it, in order.
  std::vector<NodeId> Within(NodeId id) const;
  bool IsWithin(NodeId id, NodeId scope) const;

  // A leaf as it is. A scope has the edges of its leaves that leave it, but for those of constants.
  TreeNode WithEdges(NodeId id) const;

  // The leaves of a category whose names hold `text`, in any case. Without a category, the nodes
  // and scopes whose last part holds the end of it.
  std::vector<NodeId> Search(std::string_view text, std::optional<Category> category) const;

  std::string name;
  std::string root_name;
  std::vector<TreeNode> nodes;
  std::vector<NodeId> top;
  std::vector<NodeId> operators;  // In the order of the file.
  absl::flat_hash_map<std::string, NodeId> by_name;
  absl::flat_hash_map<std::string, NodeId> by_full_name;
};

// The number after the last "_" of a graph's name, by which graphs are ordered.
int64_t GraphNumber(std::string_view name);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_GRAPH_TREE_H_
