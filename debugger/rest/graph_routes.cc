#include <algorithm>
#include <ranges>
#include <set>

#include <map>
#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "debugger/rest/routes.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

const char* EdgeType(bool is_control) { return is_control ? "control" : "data"; }

// `node` has its edges.
bool HasFreeShape(const GraphTree& tree, const TreeNode& node) {
  for (const auto* edges : {&node.inputs, &node.outputs}) {
    for (const Edge& edge : *edges) {
      const auto is_free = [](int64_t size) { return size == -1 || size == -2; };
      if (std::ranges::any_of(std::views::join(tree.nodes[edge.producer].shapes), is_free))
        return true;
    }
  }
  return std::ranges::any_of(node.attributes, [](const auto& attribute) {
    return (attribute.first == "input_is_dynamic_shape" ||
            attribute.first == "output_is_dynamic_shape") &&
           absl::StrContains(attribute.second, "true");
  });
}

// Describes nodes for one request.
struct Lister {
  bool is_23() const { return state.subject.dialect == Dialect::k23; }

  // A whole graph is a scope without edges.
  static TreeNode NodeOf(const Named& named) {
    if (named.id != kRoot) return named.graph.tree->WithEdges(named.id);
    return {
        .kind = TreeNode::Kind::kScope, .type = "name_scope", .children = named.graph.tree->top};
  }

  Json Outline(const Named& named, const TreeNode& node) const {
    Json json = {{"name", named.id == kRoot ? named.graph.tree->name : named.NameOf(named.id)},
                 {"type", node.type}};
    if (is_23()) json["is_dynamic_shape_node"] = HasFreeShape(*named.graph.tree, node);
    return json;
  }

  void Mark(const TreeNode& node, Watchpoint::Watched watched, Json& json) const {
    json["watched"] = watched;
    if (is_23()) {
      json["disable"] =
          watched == Watchpoint::kCannot || (watched == Watchpoint::kNo && node.is_leaf() &&
                                             !node.IsOf(watchpoint->condition.kind->target));
    }
  }

  Json Describe(const Named& named) const {
    const TreeNode node = NodeOf(named);
    const auto proxies = [&](const std::map<std::string, bool>& by_name) {
      Json json = Json::object();
      for (const auto& [name, is_control] : by_name)
        json[named.prefix + name] = {{"edge_type", EdgeType(is_control)}};
      return json;
    };
    Json json = Outline(named, node);
    json["attr"] = node.attributes;
    json["input"] = EdgesOf(state, named, node.inputs, false, false);
    json["output"] = EdgesOf(state, named, node.outputs, true, false);
    json["output_i"] = node.output_index;
    json["proxy_input"] = proxies(node.proxy_inputs);
    json["proxy_output"] = proxies(node.proxy_outputs);
    json["subnode_count"] = node.children.size();
    json["independent_layout"] = node.is_apart;
    if (is_23()) json["stack_info"] = StackOf(node);
    if (watchpoint) Mark(node, watchpoint->StateOf(named.graph, named.id), json);
    return json;
  }

  Json Children(const Named& scope) const {
    Json list = Json::array();
    for (const NodeId child : scope.graph.tree->ChildrenOf(scope.id))
      list.push_back(Describe({scope.graph, child, scope.prefix}));
    return list;
  }

  Json Top(const std::vector<Named>& graphs) const {
    if (graphs.size() == 1) return Children(graphs[0]);
    Json list = Json::array();
    for (const Named& graph : graphs) list.push_back(Describe(graph));
    return list;
  }

  // Each level from the top down to that of `named`.
  Json Path(const std::vector<Named>& graphs, Named named) const {
    Json inner = Json::object();
    while (named.id != kRoot) {
      named.id = named.node().parent;
      if (named.id == kRoot && named.prefix.empty()) break;
      inner = {{"nodes", Children(named)},
               {"scope_name", named.id == kRoot ? named.graph.tree->name : named.NameOf(named.id)},
               {"children", std::move(inner)}};
    }
    return {{"nodes", Top(graphs)}, {"scope_name", ""}, {"children", std::move(inner)}};
  }

  // `shown` has, for each scope of the search's tree, its children there.
  Json Found(const Named& named, absl::flat_hash_map<NodeId, std::vector<NodeId>>& shown) const {
    const TreeNode node = NodeOf(named);
    Json json = Outline(named, node);
    json["nodes"] = Json::array();
    std::set<int> states;
    for (const NodeId child : std::exchange(shown[named.id], {})) {
      json["nodes"].push_back(Found({named.graph, child, named.prefix}, shown));
      states.insert(json["nodes"].back().value("watched", 0));
    }
    if (!watchpoint) return json;
    if (states.size() > 1) states.erase(Watchpoint::kCannot);
    Mark(node,
         states.empty()      ? watchpoint->StateOf(named.graph, named.id)
         : states.size() > 1 ? Watchpoint::kPartly
                             : static_cast<Watchpoint::Watched>(*states.begin()),
         json);
    return json;
  }

  const SessionState& state;
  const Watchpoint* watchpoint = nullptr;
};

// A match that is already there loses what was found in it.
absl::flat_hash_map<NodeId, std::vector<NodeId>> TreeOf(const GraphTree& tree,
                                                        const std::vector<NodeId>& matches) {
  absl::flat_hash_map<NodeId, std::vector<NodeId>> shown;
  for (const NodeId match : matches) {
    std::vector<NodeId> missing;
    for (NodeId id = match; id != kRoot && !shown.contains(id); id = tree.nodes[id].parent)
      missing.push_back(id);
    for (const NodeId id : std::views::reverse(missing)) shown[tree.nodes[id].parent].push_back(id);
    if (missing.empty()) {
      for (const NodeId inner : tree.Within(match)) shown.erase(inner);
    }
    shown[match];
  }
  return shown;
}

Json DevicesOf(const SessionState& state) {
  const Subject& subject = state.subject;
  Json list = Json::array();
  for (const Device& device : subject.devices) {
    Json json = {{"rank_id", device.rank},
                 {"server_ip", subject.address.substr(0, subject.address.rfind(':'))},
                 {"device_id", subject.device_name},
                 {"graph_names", Json::array()}};
    for (const GraphRef& graph : state.GraphsOf(device.rank))
      json["graph_names"].push_back(graph.tree->name);
    if (subject.steps) {
      json.update({{"server_ip", device.server},
                   {"device_id", device.id},
                   {"device_ip", device.address ? Json(*device.address) : Json()},
                   {"total_step_num", device.steps}});
    }
    list.push_back(std::move(json));
  }
  return list;
}

}  // namespace

Json EdgesOf(const SessionState& state, const Named& named, std::span<const Edge> edges,
             bool are_outputs, bool with_slots) {
  Json json = Json::object();
  for (const Edge& edge : edges) {
    const TreeNode& producer = named.graph.tree->nodes[edge.producer];
    Json& one = json[named.NameOf(edge.other)];
    one = {{"shape", producer.shapes},
           {"edge_type", EdgeType(edge.is_control)},
           {"independent_layout",
            edge.is_apart && !(are_outputs && state.subject.dialect == Dialect::k23)},
           {"data_type", producer.data_type}};
    for (size_t slot = 0; with_slots && slot < producer.shapes.size(); ++slot) {
      one["slot_mapping"].push_back(Json::array({absl::StrCat(slot), ""}));
    }
  }
  return json;
}

Json StackOf(const TreeNode& node) {
  Json lines = Json::array();
  for (std::string_view line : absl::StrSplit(node.source_address, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (!absl::ConsumePrefix(&line, "# In file ")) continue;
    const size_t colon = std::min(line.find(':'), line.size());
    const size_t slash = std::min(line.find('/', colon), line.size());
    int number = 0;
    if (colon == slash || !absl::SimpleAtoi(line.substr(colon + 1, slash - colon - 1), &number))
      continue;
    lines.push_back({{"file_path", line.substr(0, colon)},
                     {"line_no", number},
                     {"code_line", absl::StripAsciiWhitespace(absl::StripSuffix(
                                       absl::StripPrefix(line.substr(slash), "/"), "/"))},
                     {"has_substack", false}});
  }
  return lines;
}

Json TopOfGraph(const SessionState& state) {
  const std::vector<Named> graphs =
      FindGraphs(state, Fields(nullptr)).value_or(std::vector<Named>());
  Json json = Json::object();
  for (const Named& each : graphs) json["graph_names"].push_back(each.graph.tree->name);
  if (!graphs.empty()) json["nodes"] = Lister{state}.Top(graphs);
  return json;
}

Answer Retrieve(Request& request) {
  const std::string mode = request.fields.Text("mode");
  if (mode != "all" && mode != "node" && mode != "watchpoint")
    return Refuse(Fault::kValue, "Invalid mode.");
  const Fields params = request.fields.Object("params");
  const Session::Locked state(request.session);
  const Json metadata = MetadataOf(state->subject, state->standing);
  if (state->standing.phase == Phase::kPending) return Json{{"metadata", metadata}};
  if (mode == "all") {
    if (!params.empty()) return Refuse(Fault::kType, "filter_condition should be empty.");
    state->events.Clear();
    return Json{{"metadata", metadata},
                {"graph", TopOfGraph(*state)},
                {"devices", DevicesOf(*state)},
                {"watch_points", ListWatchpoints(*state)}};
  }
  SLUICE_ASSIGN_OR_RETURN(const Watchpoint* watchpoint, FindWatchpoint(*state, params));
  if (mode == "watchpoint" && !watchpoint) return Json{{"watch_points", ListWatchpoints(*state)}};
  const Lister lister = {*state, watchpoint};
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Named> graphs, FindGraphs(*state, params));
  if (params.Text("name").empty()) return Json{{"graph", {{"nodes", lister.Top(graphs)}}}};
  SLUICE_ASSIGN_OR_RETURN(const Named named, FindNode(*state, params, params.Text("name")));
  return Json{{"graph", params.Flag("single_node") ? lister.Path(graphs, named)
                                                   : Json{{"nodes", lister.Children(named)}}}};
}

Answer Search(Request& request) {
  const Fields& fields = request.fields;
  std::optional<Category> category = CategoryNamed(fields.Text("node_category"));
  if (!category && !fields.Text("node_category").empty())
    return Refuse(Fault::kValue, "Invalid node_category.");
  const std::string in_stack = fields.Text("stack_info_key_word");
  if (!category && !in_stack.empty()) category = Category::kTensor;
  const Session::Locked state(request.session);
  SLUICE_ASSIGN_OR_RETURN(const Watchpoint* watchpoint, FindWatchpoint(*state, fields));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Named> graphs, FindGraphs(*state, fields));
  const std::string text = fields.Text("name");
  Json list = Json::array();
  for (const Named& named : graphs) {
    const GraphTree& tree = *named.graph.tree;
    std::vector<NodeId> matches = tree.Search(absl::StripPrefix(text, named.prefix), category);
    std::erase_if(matches, [&](NodeId id) {
      return !absl::StrContainsIgnoreCase(tree.nodes[id].source_address, in_stack);
    });
    if (matches.empty()) continue;
    auto shown = TreeOf(tree, matches);
    Json found = Lister{*state, watchpoint}.Found(named, shown);
    if (named.prefix.empty()) return Json{{"nodes", std::move(found["nodes"])}};
    list.push_back(std::move(found));
  }
  return Json{{"nodes", std::move(list)}};
}

Answer Stacks(Request& request) {
  SLUICE_ASSIGN_OR_RETURN(const int limit, request.fields.Int("limit", 10));
  SLUICE_ASSIGN_OR_RETURN(const int page, request.fields.Int("offset", 0));
  if (limit < 1 || limit > 100 || page < 0)
    return Refuse(Fault::kParameter, "Expected a limit of 1 to 100, and an offset from 0.");
  const std::string word = request.fields.Text("key_word");
  std::map<std::string, std::map<int, Json>> files;
  const Session::Locked state(request.session);
  for (const GraphRef& graph : state->subject.graphs) {
    for (const TreeNode& node : graph.tree->nodes) {
      for (const Json& line : StackOf(node)) {
        const std::string path = line["file_path"], code = line["code_line"];
        if (absl::StrContainsIgnoreCase(absl::StrCat(path, ":", line["line_no"].dump(), " ", code),
                                        word))
          files[path][line["line_no"]] = line;
      }
    }
  }
  if (files.empty()) return Json::object();
  Json list = Json::array();
  for (const auto& [path, lines] :
       files | std::views::drop(int64_t{page} * limit) | std::views::take(limit)) {
    list.push_back({{"file_path", path}});
    for (const auto& [number, line] : lines) list.back()["items"].push_back(line);
  }
  return Json{{"total", files.size()}, {"offset", page}, {"stack_infos", std::move(list)}};
}

}  // namespace sluice::debugger
