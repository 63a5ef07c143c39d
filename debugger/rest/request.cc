#include "debugger/rest/request.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

absl::Status NoGraph() { return Refuse(Fault::kNoGraph, "The graph does not exist."); }

}  // namespace

const Json& Fields::Raw(const std::string& key) const {
  static const Json& absent = *new Json;
  const auto found = object_.find(key);
  return found == object_.end() ? absent : *found;
}

absl::StatusOr<int> Fields::Int(const std::string& key, int fallback) const {
  const Json& value = Raw(key);
  if (value.is_null() || (value.is_string() && Text(key).empty())) return fallback;
  if (int number = 0; value.is_primitive() &&
                      absl::SimpleAtoi(value.is_string() ? Text(key) : value.dump(), &number))
    return number;
  return Refuse(Fault::kType, key, " should be an integer.");
}

absl::StatusOr<std::vector<Named>> FindGraphs(const SessionState& state, const Fields& fields) {
  const std::vector<Device>& devices = state.subject.devices;
  SLUICE_ASSIGN_OR_RETURN(const int rank,
                          fields.Int("rank_id", devices.empty() ? 0 : devices[0].rank));
  if (!devices.empty() && std::ranges::count(devices, rank, &Device::rank) == 0) {
    return Refuse(Fault::kUnexpected, "There is no rank ", rank, ".");
  }
  const std::vector<GraphRef> graphs = state.GraphsOf(rank);
  const std::string chosen = fields.Text("graph_name");
  std::vector<Named> found;
  for (const GraphRef& graph : graphs) {
    if (!chosen.empty() && chosen != graph.tree->name) continue;
    found.push_back(
        {graph, kRoot, chosen.empty() && graphs.size() > 1 ? graph.tree->name + "/" : ""});
  }
  if (found.empty() && !chosen.empty()) return NoGraph();
  return found;
}

absl::StatusOr<Named> FindNode(const SessionState& state, const Fields& fields,
                               std::string_view name) {
  SLUICE_ASSIGN_OR_RETURN(std::vector<Named> graphs, FindGraphs(state, fields));
  for (Named& named : graphs) {
    if (!named.prefix.empty() && name == named.graph.tree->name) return named;
    if (!name.starts_with(named.prefix)) continue;
    if (const std::optional<NodeId> id = named.graph.tree->Find(name.substr(named.prefix.size()))) {
      named.id = *id;
      return named;
    }
  }
  return graphs.size() > 1
             ? Refuse(Fault::kNoNode,
                      "Could not find node in graph by the given node name. node name: ", name, ".")
             : NoGraph();
}

absl::StatusOr<Named> FindLeaf(const SessionState& state, const Fields& fields,
                               std::string_view name) {
  SLUICE_ASSIGN_OR_RETURN(const Named named, FindNode(state, fields, name));
  if (named.id == kRoot || !named.node().is_leaf())
    return Refuse(Fault::kValue, "Invalid leaf node name.");
  return named;
}

absl::StatusOr<std::pair<Named, int>> FindTensor(const SessionState& state, const Fields& fields,
                                                 std::string_view name) {
  const size_t colon = name.rfind(':');
  int slot = 0;
  if (colon == name.npos || !absl::SimpleAtoi(name.substr(colon + 1), &slot) || slot < 0) {
    return Refuse(Fault::kValue, "Invalid tensor name.");
  }
  SLUICE_ASSIGN_OR_RETURN(Named named, FindLeaf(state, fields, name.substr(0, colon)));
  return std::pair(std::move(named), slot);
}

absl::StatusOr<std::pair<Named, int>> FindHitTensor(const SessionState& state,
                                                    const Fields& fields) {
  return FindTensor(state, fields, fields.Text("tensor_name"));
}

absl::StatusOr<const Watchpoint*> FindWatchpoint(const SessionState& state, const Fields& fields) {
  SLUICE_ASSIGN_OR_RETURN(const int id, fields.Int("watch_point_id", 0));
  return id == 0 ? nullptr : state.watchpoints.Find(id);
}

}  // namespace sluice::debugger
