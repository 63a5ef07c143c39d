#include <algorithm>

#include "debugger/rest/page_routes.h"
#include "debugger/rest/routes.h"
#include "runtime/base/status.h"

namespace sluice::debugger::page {
namespace {

std::string_view KindOf(const TreeNode& node) {
  if (!node.is_leaf()) return "scope";
  if (node.kind == TreeNode::Kind::kOperator) return "operator";
  if (node.kind == TreeNode::Kind::kConstant) return "constant";
  return node.IsOf(Category::kWeight) ? "weight" : "input";
}

Json Describe(const std::string& id, const SessionState& state) {
  return {{"id", id},
          {"title", state.subject.title.empty() ? state.subject.address : state.subject.title},
          {"is_connected", !state.subject.backend.empty()},
          {"steps", state.subject.steps ? Json(*state.subject.steps) : Json()}};
}

Json Describe(const DiffFigures& diff, const SessionState& state) {
  Json json = {{"step", diff.step},   {"rank", diff.rank}, {"tolerance", diff.tolerance},
               {"place", diff.place}, {"first", nullptr},  {"has_own", !diff.own.empty()}};
  for (const GraphRef& graph : state.GraphsOf(diff.rank)) {
    if (const std::optional<NodeId> id = graph.tree->FindFull(diff.first))
      json["first"] = {{"graph", graph.tree->name}, {"node", graph.tree->nodes[*id].name}};
  }
  return json;
}

// [[node, figure], ...]
Json ByNode(const GraphRef& graph, const Figures& figures) {
  Json list = Json::array();
  for (const auto& [name, figure] : figures) {
    if (const std::optional<NodeId> id = graph.tree->FindFull(name))
      list.push_back(Json::array({*id, Number(figure)}));
  }
  return list;
}

}  // namespace

absl::StatusOr<GraphRef> FindGraph(const SessionState& state, const Fields& fields) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Named> graphs, FindGraphs(state, fields));
  if (graphs.size() != 1) return Refuse(Fault::kNoGraph, "There is no such graph.");
  return graphs[0].graph;
}

absl::StatusOr<NodeId> CheckId(const GraphRef& graph, int64_t id) {
  if (id < 0 || id >= std::ssize(graph.tree->nodes))
    return Refuse(Fault::kNoNode, "There is no node ", id, ".");
  return static_cast<NodeId>(id);
}

Json Runs(Sessions& sessions) {
  Json open = Json::array();
  for (const auto& [id, session] : sessions.All()) {
    const Session::Locked state(*session);
    if (id == Sessions::kOnline || !state->subject.backend.empty())
      open.push_back(Describe(id, *state));
  }
  const std::optional<std::vector<std::string>> found = sessions.FindDumps();
  return {{"open", std::move(open)},
          {"dumps", found ? Json(*found) : Json()},
          {"open_dumps", sessions.Dumps()}};
}

// Unlike MindInsight's routes it clears no events, so any number of pages can follow one session.
Answer State(Request& request) {
  if (request.fields.Has("after"))
    request.session.Poll(request.fields.Text("after"), kPollPatience, request.gone);
  const Session::Locked state(request.session);
  const Json metadata = MetadataOf(state->subject, state->standing);
  Json graphs = Json::array();
  for (const GraphRef& graph : state->subject.graphs)
    graphs.push_back({{"rank", graph.rank}, {"name", graph.tree->name}});
  Json json = Describe(absl::StrCat(state->identity), *state);
  json.update({{"cursor", state->events.End()},
               {"phase", metadata["state"]},
               {"step", state->standing.step},
               {"node", state->standing.node},
               {"graph", state->standing.graph},
               {"note", state->note},
               {"can_recheck", state->standing.can_recheck},
               {"can_time", state->time_nodes != nullptr},
               {"graphs", std::move(graphs)},
               {"hits", state->hits.nodes().size()},
               {"watchpoints", ListWatchpoints(*state)},
               {"diff", state->diff ? Describe(*state->diff, *state) : Json()}});
  return json;
}

Answer Outline(Request& request) {
  SLUICE_ASSIGN_OR_RETURN(const GraphRef graph,
                          FindGraph(*Session::Locked(request.session), request.fields));
  Json nodes = Json::array();
  for (const TreeNode& node : graph.tree->nodes) {
    Json inputs = Json::array();
    for (const Edge& edge : node.inputs) inputs.push_back(edge.other);
    const size_t own = node.parent == kRoot ? 0 : graph.tree->nodes[node.parent].name.size() + 1;
    nodes.push_back(Json::array({node.name.substr(own), KindOf(node), node.type, node.parent,
                                 std::move(inputs), node.shapes}));
  }
  return Json{{"nodes", std::move(nodes)}, {"order", graph.tree->operators}};
}

Answer HitNodes(Request& request) {
  const Session::Locked state(request.session);
  Json list = Json::array();
  for (const NodeHits& hits : state->hits.nodes()) {
    for (const auto& [slot, by_id] : hits.slots) {
      Json& one = list.emplace_back(Json{{"rank", hits.graph.rank},
                                         {"graph", hits.graph.tree->name},
                                         {"node", hits.graph.tree->nodes[hits.node].name},
                                         {"slot", slot}});
      for (const auto& [id, hit] : by_id) one["watchpoints"].push_back(id);
    }
  }
  return list;
}

Answer Colours(Request& request) {
  const std::string by = request.fields.Text("by");
  std::optional<Session::Locked> locked(std::in_place, request.session);
  const SessionState& state = **locked;
  SLUICE_ASSIGN_OR_RETURN(const GraphRef graph, FindGraph(state, request.fields));
  if (state.diff && (by == "total" || by == "own"))
    return ByNode(graph, by == "own" ? state.diff->own : state.diff->total);
  const auto time_nodes = state.time_nodes;
  locked.reset();
  if (by != "time" || !time_nodes) return Refuse(Fault::kValue, "This run has no such figures.");
  SLUICE_ASSIGN_OR_RETURN(const Figures times, time_nodes());
  return ByNode(graph, times);
}

Answer Watched(Request& request) {
  const Session::Locked state(request.session);
  SLUICE_ASSIGN_OR_RETURN(const GraphRef graph, FindGraph(*state, request.fields));
  SLUICE_ASSIGN_OR_RETURN(const int id, request.fields.Int("watch_point_id", 0));
  SLUICE_ASSIGN_OR_RETURN(const Watchpoint* watchpoint, state->watchpoints.Find(id));
  Json list = Json::array();
  for (NodeId node = 0; const bool is_watched : watchpoint->nodes.at(graph)) {
    if (is_watched) list.push_back(node);
    ++node;
  }
  return list;
}

// The mode is "add", "remove" or "only". Nodes that are not of the condition's kind are passed
// over.
Answer Watch(Request& request) {
  const std::string mode = request.fields.Text("mode");
  const Session::Locked state(request.session);
  if (!state->is_waiting()) return Refuse(Fault::kUpdate, "Pause the run first.");
  SLUICE_ASSIGN_OR_RETURN(const GraphRef graph, FindGraph(*state, request.fields));
  const std::vector<int64_t> nodes = request.fields.Raw("nodes");
  for (const int64_t node : nodes) SLUICE_RETURN_IF_ERROR(CheckId(graph, node).status());
  SLUICE_ASSIGN_OR_RETURN(const int id, request.fields.Int("watch_point_id", 0));
  SLUICE_ASSIGN_OR_RETURN(Watchpoint * watchpoint, state->watchpoints.Edit(id));
  if (mode == "only") {
    for (const GraphRef& each : state->subject.graphs) watchpoint->Set(each, kRoot, false);
  }
  for (const int64_t node : nodes) {
    if (graph.tree->nodes[node].IsOf(watchpoint->condition.kind->target))
      watchpoint->Set(graph, static_cast<NodeId>(node), mode != "remove");
  }
  state->standing.can_recheck = true;
  return Json();
}

}  // namespace sluice::debugger::page
