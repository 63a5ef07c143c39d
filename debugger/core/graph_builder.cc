// GraphTree::Build. In MindInsight, whatever is renamed moves to the end of every list that has it,
// and clients see that order. Here it takes a new stamp, and the lists are sorted once at the end.
#include <algorithm>
#include <numeric>
#include <utility>

#include <deque>
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "debugger/core/fault.h"
#include "debugger/core/graph_tree.h"
#include "debugger/core/value_text.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

using Kind = TreeNode::Kind;

constexpr size_t kMaxAttributeBytes = 1024;
constexpr size_t kLeastInGroup = 5;
// Each scope holds its whole name, so memory grows with the square of the depth.
constexpr int64_t kMaxDepth = 256;

std::string Join(std::string_view scope, std::string_view part) {
  return scope.empty() ? std::string(part) : absl::StrCat(scope, "/", part);
}
std::string_view LastPart(std::string_view name) { return name.substr(name.rfind('/') + 1); }
std::string_view ScopeOf(std::string_view name) {
  return name.substr(0, name.rfind('/') == name.npos ? 0 : name.rfind('/'));
}

bool IsSummary(std::string_view name) {
  constexpr std::string_view kEnds[] = {"[:image]", "[:scalar]", "[:graph]", "[:histogram]",
                                        "[:tensor]"};
  return std::ranges::any_of(
      kEnds, [&](std::string_view end) { return absl::EndsWithIgnoreCase(name, end); });
}

class Builder {
 public:
  explicit Builder(const ms::Graph& graph) : graph_(graph) {}

  absl::StatusOr<GraphTree> Build() {
    SLUICE_RETURN_IF_ERROR(AddOperators());
    ConnectOperators();
    PlaceParameters();
    if (!graph_.is_onnx()) Group();
    AddScopes();
    PlaceConstants();
    return Finish();
  }

 private:
  struct Draft : TreeNode {
    std::string scope;
    int64_t stamp = 0;
    const ms::Node* message = nullptr;
  };

  NodeId Add(Kind kind, std::string name, std::string type, std::string scope) {
    Draft& node = drafts_.emplace_back();
    node.kind = kind;
    node.full_name = node.name = std::move(name);
    node.type = std::move(type);
    node.scope = std::move(scope);
    node.stamp = ++stamps_;
    return static_cast<NodeId>(drafts_.size()) - 1;
  }

  void Rename(NodeId id, std::string name) {
    Draft& node = drafts_[id];
    node.name = std::move(name);
    if (node.kind != Kind::kOperator) node.full_name = node.name;
    node.stamp = ++stamps_;
  }

  std::vector<NodeId> InOrder() const {
    std::vector<NodeId> ids(drafts_.size());
    std::iota(ids.begin(), ids.end(), 0);
    std::ranges::sort(ids, {}, [&](NodeId id) { return drafts_[id].stamp; });
    return ids;
  }

  void Connect(NodeId producer, NodeId consumer, const ms::Node::Input& input) {
    if (!connected_.emplace(producer, consumer).second) return;
    const bool is_control = input.type() == ms::Node::Input::CONTROL_EDGE;
    drafts_[consumer].inputs.push_back({producer, producer, is_control});
    drafts_[producer].outputs.push_back({consumer, producer, is_control});
  }

  absl::Status AddOperators() {
    for (const ms::Node& message : graph_.node()) {
      if (message.name().empty()) continue;
      std::string name = message.full_name();
      if (name.empty() || IsSummary(name))
        name = Join(message.scope(), message.op_type() + message.name());
      const bool is_load = message.op_type() == "Load" && !graph_.is_onnx();
      if (is_load) name = Join(message.scope(), "Load-op" + message.name());
      if (name.find_first_of("<>\"") != name.npos ||
          std::ranges::count(name + message.scope(), '/') > 2 * kMaxDepth) {
        return Refuse(Fault::kValue, "The node name ", name.substr(0, 200),
                      " has markup, or too many parts.");
      }
      const NodeId id = Add(Kind::kOperator, name, message.op_type(), message.scope());
      by_id_[message.name()] = id;
      Draft& node = drafts_[id];
      node.message = &message;
      if (!is_load) node.full_name = message.full_name();
      node.shapes = ShapesOf(message.output_type());
      node.data_type = TypeText(message.output_type());
      node.output_index = message.output_i();
      node.source_address = message.source_address();
      for (const ms::Node::Attribute& attribute : message.attribute()) {
        if (attribute.value().ByteSizeLong() <= kMaxAttributeBytes)
          node.attributes[attribute.name()] = ValueText(attribute.value());
      }
    }
    operators_ = static_cast<NodeId>(drafts_.size());
    return absl::OkStatus();
  }

  void ConnectOperators() {
    for (NodeId id = 0; id < operators_; ++id) {
      for (const ms::Node::Input& input : drafts_[id].message->input()) {
        if (const auto found = by_id_.find(input.name()); found != by_id_.end())
          Connect(found->second, id, input);
      }
    }
    edges_stamp_ = stamps_;
  }

  // Each scope that uses one gets a copy.
  template <typename Message, typename Fill>
  void Place(const absl::flat_hash_map<std::string_view, const Message*>& by_name, Kind kind,
             const char* type, Fill fill) {
    absl::flat_hash_map<std::string, NodeId> copies;
    for (const NodeId consumer : InOrder()) {
      if (consumer >= operators_) continue;
      for (const ms::Node::Input& input : drafts_[consumer].message->input()) {
        const auto found = by_name.find(input.name());
        if (found == by_name.end()) continue;
        const auto [copy, is_new] = copies.try_emplace(Join(drafts_[consumer].scope, input.name()));
        if (is_new) {
          copy->second = Add(kind, copy->first, type, drafts_[consumer].scope);
          fill(*found->second, drafts_.back());
        }
        Connect(copy->second, consumer, input);
      }
    }
  }

  void PlaceParameters() {
    absl::flat_hash_map<std::string_view, const ms::Port*> by_name;
    for (const ms::Port& parameter : graph_.parameters()) by_name[parameter.name()] = &parameter;
    Place(by_name, Kind::kParameter, "Parameter", [](const ms::Port& parameter, Draft& node) {
      node.is_weight = parameter.is_weight();
      node.shapes = ShapesOf(parameter.type());
      node.data_type = TypeText(parameter.type());
      node.attributes = {{"type", node.data_type}, {"shape", ShapesText(node.shapes)}};
    });
  }

  void PlaceConstants() {
    absl::flat_hash_map<std::string_view, const ms::NamedValue*> by_name;
    for (const ms::NamedValue& constant : graph_.const_vals()) by_name[constant.key()] = &constant;
    Place(by_name, Kind::kConstant, "Const", [](const ms::NamedValue& constant, Draft& node) {
      const ms::Value& value = constant.value();
      node.shapes = {Shape(value.tensor_val().dims().begin(), value.tensor_val().dims().end())};
      node.value = TensorOf(value);
      node.attributes[constant.key()] = value.ByteSizeLong() > kMaxAttributeBytes
                                            ? "dtype: " + ms::DataType_Name(value.dtype())
                                            : ValueText(value);
    });
  }

  void Group() {
    std::vector<std::vector<NodeId>> groups;
    absl::flat_hash_map<std::pair<std::string, std::string>, size_t> places;
    for (const NodeId id : InOrder()) {
      const auto [place, is_new] =
          places.try_emplace({drafts_[id].scope, drafts_[id].type}, groups.size());
      (is_new ? groups.emplace_back() : groups[place->second]).push_back(id);
    }
    std::erase_if(groups, [](const auto& members) { return members.size() < kLeastInGroup; });
    for (size_t i = 0; i < groups.size(); ++i) {
      const std::string scope = drafts_[groups[i][0]].scope;
      const std::string name =
          Join(scope, absl::StrCat(drafts_[groups[i][0]].type, "[", groups[i].size(), "]_", i));
      for (const NodeId member : groups[i]) {
        Rename(member, Join(name, LastPart(drafts_[member].name)));
        drafts_[member].scope = name;
      }
      groups_[name] = Add(Kind::kGroup, name, "aggregation_scope", scope);
    }
    for (const std::vector<NodeId>& members : groups) {
      const NodeId group = groups_.at(drafts_[members[0]].scope);
      if (absl::StrContains(LastPart(drafts_[group].name), "Parameter")) SetApart(group, members);
    }
  }

  void SetApart(NodeId id, const std::vector<NodeId>& members) {
    Draft& group = drafts_[id];
    group.is_apart = true;
    for (const NodeId member : members) {
      drafts_[member].is_apart = true;
      for (Edge& edge : drafts_[member].outputs) {
        Draft& consumer = drafts_[edge.other];
        edge.is_apart = std::ranges::find(consumer.inputs, member, &Edge::other)->is_apart = true;
        const bool is_sibling = consumer.scope == group.scope;
        const std::string& stand_in = is_sibling ? consumer.name : consumer.scope;
        drafts_[member].proxy_outputs[stand_in] = group.proxy_outputs[stand_in] = edge.is_control;
        consumer.proxy_inputs[group.name] = edge.is_control;
        if (!is_sibling && groups_.contains(consumer.scope)) {
          drafts_[groups_[consumer.scope]].proxy_inputs[group.name] = edge.is_control;
        }
      }
    }
  }

  void AddScopes() {
    const std::vector<NodeId> ids = InOrder();
    scopes_ = groups_;
    for (const NodeId id : ids) {
      const std::string name = drafts_[id].name;
      for (size_t end = name.find('/', 1); end != name.npos; end = name.find('/', end + 1)) {
        const std::string_view scope = std::string_view(name).substr(0, end);
        if (!scopes_.contains(scope))
          scopes_[scope] = Add(Kind::kScope, std::string(scope), "name_scope", "");
      }
    }
    for (const NodeId id : ids) {
      const std::string name = drafts_[id].name;
      if (drafts_[id].is_leaf() && scopes_.contains(name))
        Rename(id, Join(ScopeOf(name), absl::StrCat("(", LastPart(name), ")")));
    }
  }

  GraphTree Finish() {
    const std::vector<NodeId> order = InOrder();
    std::vector<NodeId> final_id(order.size());
    for (size_t i = 0; i < order.size(); ++i) final_id[order[i]] = static_cast<NodeId>(i);
    GraphTree tree = {graph_.name(), graph_.root_name()};
    for (const NodeId id : order) {
      Draft& draft = drafts_[id];
      for (std::vector<Edge>* edges : {&draft.inputs, &draft.outputs}) {
        std::ranges::stable_sort(*edges, {}, [&](const Edge& edge) {
          return std::max(drafts_[edge.other].stamp, edges_stamp_);
        });
        for (Edge& edge : *edges) {
          edge.other = final_id[edge.other];
          edge.producer = final_id[edge.producer];
        }
      }
      if (const auto scope = scopes_.find(ScopeOf(draft.name)); scope != scopes_.end())
        draft.parent = final_id[scope->second];
      tree.by_name[draft.name] = final_id[id];
      if (draft.is_leaf()) tree.by_full_name[draft.full_name] = final_id[id];
      tree.nodes.push_back(std::move(static_cast<TreeNode&>(draft)));
    }
    for (NodeId id = 0; id < std::ssize(tree.nodes); ++id) {
      const NodeId parent = tree.nodes[id].parent;
      (parent == kRoot ? tree.top : tree.nodes[parent].children).push_back(id);
    }
    tree.operators.assign(final_id.begin(), final_id.begin() + operators_);
    return tree;
  }

  const ms::Graph& graph_;
  std::deque<Draft> drafts_;  // The operators first.
  NodeId operators_ = 0;
  int64_t stamps_ = 0;
  int64_t edges_stamp_ = 0;  // When the operators were connected.
  absl::flat_hash_map<std::string_view, NodeId> by_id_;
  absl::flat_hash_set<std::pair<NodeId, NodeId>> connected_;
  absl::flat_hash_map<std::string, NodeId> groups_;
  absl::flat_hash_map<std::string, NodeId> scopes_;  // With the groups.
};

}  // namespace

absl::StatusOr<std::shared_ptr<const GraphTree>> GraphTree::Build(const ms::Graph& graph) {
  SLUICE_ASSIGN_OR_RETURN(GraphTree tree, Builder(graph).Build());
  return std::make_shared<const GraphTree>(std::move(tree));
}

}  // namespace sluice::debugger
