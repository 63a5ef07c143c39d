#include <algorithm>

#include <map>
#include <set>
#include "absl/strings/ascii.h"
#include "debugger/rest/routes.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

absl::Status NeedWaiting(const SessionState& state, Fault fault, std::string_view verb) {
  if (state.is_waiting()) return absl::OkStatus();
  return Refuse(fault, "Failed to ", verb, " watchpoint as the MindSpore is not in waiting state.");
}

Json Edited(SessionState& state) {
  state.standing.can_recheck = true;
  return ShortMetadata(state);
}

Json Describe(const ConditionKind& kind) {
  Json parameters = Json::array();
  for (const ParameterKind& parameter : kind.parameters) {
    if (parameter.role == ParameterKind::kHidden) continue;
    const bool needs_bounds = parameter.name.starts_with("range_percentage");
    parameters.push_back(
        {{"name", parameter.name},
         {"type", "FLOAT64"},
         {"support_disable", true},
         {"default_value", parameter.fallback ? Json(*parameter.fallback) : Json()},
         {"param_type", parameter.role == ParameterKind::kCheck ? "CHECK_PARAM" : "SUPPORT_PARAM"},
         {"required_params", needs_bounds
                                 ? Json::array({kind.parameters[0].name, kind.parameters[1].name})
                                 : Json()}});
  }
  return {{"id", kind.id},
          {"parameters", std::move(parameters)},
          {"supported_target_type", absl::AsciiStrToUpper(NameOf(kind.target))},
          {"abbr", kind.abbreviation}};
}

// With a verdict, each parameter has what was found.
Json Describe(int id, const Condition& condition, const Verdict* verdict = nullptr) {
  Json parameters = Json::array();
  for (const auto& [name, value] : condition.parameters) {
    const ParameterKind::Role role =
        std::ranges::find(condition.kind->parameters, name, &ParameterKind::name)->role;
    if (role == ParameterKind::kHidden) continue;
    parameters.push_back({{"name", name}, {"value", value}});
    if (!verdict) continue;
    const bool is_known = verdict->obstacles == 0 && role == ParameterKind::kCheck &&
                          name != "rtol" && verdict->found.contains(name);
    parameters.back()["actual_value"] = is_known ? Json(verdict->found.at(name)) : Json();
  }
  return {{"id", id},
          {"watch_condition",
           {{"id", condition.kind->id},
            {"params", std::move(parameters)},
            {"abbr", condition.kind->abbreviation}}}};
}

absl::StatusOr<Condition> ConditionOf(const SessionState& state, const Fields& fields) {
  Parameters parameters;
  for (const Json& parameter : fields.Raw("params")) {
    const Fields one(parameter);
    if (!one.Raw("value").is_number())
      return Refuse(Fault::kValue, "Number param should be given int or float value.");
    parameters.emplace_back(one.Text("name"), one.Raw("value"));
  }
  SLUICE_ASSIGN_OR_RETURN(Condition condition,
                          Condition::Make(fields.Text("id"), std::move(parameters)));
  if (condition.kind->IsAvailable(state.subject.backend, state.standing.step)) return condition;
  if (condition.kind->test == Test::kOperatorOverflow)
    return Refuse(Fault::kValue, "This backend doesn't support OVERFLOW watch condition.");
  return Refuse(Fault::kCondition,
                "Failed to create watchpoint as the condition is not available.");
}

// The nodes that a request to update names: each, or with a pattern its matches.
absl::StatusOr<std::vector<Named>> ChosenNodes(const SessionState& state, const Fields& fields) {
  const Fields pattern = fields.Object("search_pattern");
  std::vector<Named> chosen;
  for (const Json& name : fields.Raw("watch_nodes").get<Json::array_t>()) {
    SLUICE_ASSIGN_OR_RETURN(const Named named, FindNode(state, fields, name.get<std::string>()));
    const std::optional<Category> category = CategoryNamed(pattern.Text("node_category"));
    if ((!category && pattern.Text("name").empty()) ||
        (named.id != kRoot && named.node().is_leaf())) {
      chosen.push_back(named);
      continue;
    }
    for (const NodeId id : named.graph.tree->Search(pattern.Text("name"), category)) {
      if (named.graph.tree->IsWithin(id, named.id)) chosen.push_back({named.graph, id});
    }
  }
  return chosen;
}

Json Describe(const NodeHits& hits, Dialect dialect) {
  Json json = {{"node_name", hits.graph.tree->nodes[hits.node].name},
               {"graph_name", hits.graph.tree->name}};
  std::set<int> ids;
  for (const auto& [slot, by_id] : hits.slots) {
    json["tensors"].push_back({{"slot", absl::StrCat(slot)}, {"watch_points", ListHits(&by_id)}});
    for (const auto& [id, hit] : by_id) ids.insert(id);
  }
  if (dialect == Dialect::k23)
    json.update({{"graph_id", hits.graph.tree->name}, {"watchpoint_id", ids}});
  return json;
}

}  // namespace

Json ListWatchpoints(const SessionState& state) {
  Json list = Json::array();
  for (const auto& [id, watchpoint] : state.watchpoints.all()) {
    list.push_back(Describe(id, watchpoint.condition));
    if (!watchpoint.name.empty()) list.back()["name"] = watchpoint.name;
  }
  return list;
}

Json ListHits(const std::map<int, WatchpointHit>* hits) {
  constexpr const char* kObstacles[] = {"nan", "inf", "no_prev_tensor", "out_of_mem", "no_history"};
  Json list = Json::array();
  if (!hits) return list;
  for (const auto& [id, hit] : *hits) {
    Json json = Describe(id, hit.condition, &hit.verdict);
    json.update({{"error_code", hit.verdict.obstacles}, {"error_list", Json::array()}});
    for (size_t bit = 0; bit < std::size(kObstacles); ++bit) {
      if (hit.verdict.obstacles >> bit & 1) json["error_list"].push_back(kObstacles[bit]);
    }
    list.push_back(std::move(json));
  }
  return list;
}

Answer Conditions(Request& request) {
  const Session::Locked state(request.session);
  Json collections = Json::array();
  for (const Category target :
       {Category::kTensor, Category::kWeight, Category::kActivation, Category::kGradient}) {
    collections.push_back({{"id", absl::StrCat(NameOf(target), "_condition_collection")}});
    for (const ConditionKind& kind : ConditionKinds()) {
      if (kind.target == target && kind.IsAvailable(state->subject.backend, state->standing.step)) {
        collections.back()["conditions"].push_back(Describe(kind));
      }
    }
  }
  return collections;
}

Answer CreateWatchpoint(Request& request) {
  const Session::Locked state(request.session);
  SLUICE_RETURN_IF_ERROR(NeedWaiting(*state, Fault::kCreate, "create"));
  SLUICE_ASSIGN_OR_RETURN(Condition condition,
                          ConditionOf(*state, request.fields.Object("condition")));
  SLUICE_ASSIGN_OR_RETURN(const Watchpoint* like, FindWatchpoint(*state, request.fields));
  Json answer = Edited(*state);
  answer["id"] = state->watchpoints.Create(std::move(condition), state->subject.graphs, like);
  return answer;
}

Answer UpdateWatchpoint(Request& request) {
  const Fields& fields = request.fields;
  const Session::Locked state(request.session);
  SLUICE_RETURN_IF_ERROR(NeedWaiting(*state, Fault::kUpdate, "update"));
  SLUICE_ASSIGN_OR_RETURN(const int id, fields.Int("watch_point_id", 0));
  SLUICE_ASSIGN_OR_RETURN(const int mode, fields.Int("mode", 0));
  if (id == 0 || fields.Raw("watch_nodes").empty())
    return Refuse(Fault::kValue, "Invalid parameter for update watchpoint.");
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Named> chosen, ChosenNodes(*state, fields));
  SLUICE_ASSIGN_OR_RETURN(Watchpoint * watchpoint, state->watchpoints.Edit(id));
  for (const Named& named : chosen) watchpoint->Set(named.graph, named.id, mode != 0);
  return Edited(*state);
}

Answer DeleteWatchpoint(Request& request) {
  const Session::Locked state(request.session);
  SLUICE_RETURN_IF_ERROR(NeedWaiting(*state, Fault::kDelete, "delete"));
  SLUICE_ASSIGN_OR_RETURN(const int id, request.fields.Int("watch_point_id", 0));
  SLUICE_RETURN_IF_ERROR(state->watchpoints.Delete(
      request.fields.Has("watch_point_id") ? std::optional(id) : std::nullopt));
  return Edited(*state);
}

Answer Recommend(Request& request) {
  if (!request.fields.Has("requestBody"))
    return Refuse(Fault::kMissing, "'requestBody' is required.");
  const bool is_wanted = request.fields.Object("requestBody").Flag("set_recommended");
  const Session::Locked state(request.session);
  if (std::exchange(state->standing.was_advised, true))
    return Refuse(Fault::kRecommend, "Set Recommend Watchpoints failed.");
  Json answer = ShortMetadata(*state);
  if (is_wanted)
    answer["id"] = state->watchpoints.Recommend(state->subject.graphs, state->subject.backend,
                                                state->standing.step);
  return answer;
}

Answer SearchHits(Request& request) {
  const Fields group = request.fields.Object("group_condition");
  const Session::Locked state(request.session);
  if (state->standing.phase == Phase::kPending)
    return Json{{"metadata", MetadataOf(state->subject, state->standing)}};
  SLUICE_ASSIGN_OR_RETURN(const int limit, group.Int("limit", 0));
  SLUICE_ASSIGN_OR_RETURN(int64_t page, group.Int("offset", 0));
  SLUICE_ASSIGN_OR_RETURN(const int rank, group.Int("rank_id", 0));
  SLUICE_ASSIGN_OR_RETURN(const int watchpoint, group.Int("watchpoint_id", 0));
  if (limit < 1 || page < 0)
    return Refuse(Fault::kValue, "Param limit should be positive, and offset not negative.");
  const std::string graph = group.Text("graph_id");
  std::vector<const NodeHits*> found;
  for (const NodeHits& hits : state->hits.nodes()) {
    const auto has_watchpoint = [&](const auto& slot) {
      return watchpoint == 0 || slot.second.contains(watchpoint);
    };
    if (hits.graph.rank == rank && (graph.empty() || graph == hits.graph.tree->name) &&
        std::ranges::any_of(hits.slots, has_watchpoint)) {
      found.push_back(&hits);
    }
  }
  Json answer = {{"outdated", state->watchpoints.is_outdated()}};
  const Fields focus = group.Has("focused_node") ? group.Object("focused_node") : group;
  if (const std::string name = focus.Text("node_name"), its_graph = focus.Text("graph_name");
      !name.empty()) {
    const auto place = std::ranges::find_if(found, [&](const NodeHits* hits) {
      return hits->graph.tree->nodes[hits->node].name == name &&
             (its_graph.empty() || its_graph == hits->graph.tree->name);
    });
    if (place == found.end()) return answer;
    page = (place - found.begin()) / limit;
  }
  if (found.empty()) return answer;
  if (page * limit >= std::ssize(found)) return Refuse(Fault::kValue, "Param offset out of bounds");
  for (int64_t i = page * limit; i < std::min((page + 1) * limit, std::ssize(found)); ++i) {
    answer["watch_point_hits"].push_back(Describe(*found[i], state->subject.dialect));
  }
  answer.update({{"offset", page}, {"total", found.size()}});
  return answer;
}

Answer TensorHits(Request& request) {
  const Session::Locked state(request.session);
  if (!state->is_waiting()) return Refuse(Fault::kTensorHits, "Get tensor hits failed.");
  SLUICE_ASSIGN_OR_RETURN(const auto tensor, FindHitTensor(*state, request.fields));
  return Json{{"watch_points",
               ListHits(state->hits.Find(tensor.first.graph, tensor.first.id, tensor.second))}};
}

}  // namespace sluice::debugger
