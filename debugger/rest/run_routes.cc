#include <algorithm>

#include "debugger/rest/routes.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

std::optional<SessionState::Run> RunOf(const SessionState& state, const Fields& fields) {
  const std::string level = fields.Text("level");
  if (level == "recheck") return SessionState::Run{RunCommand::kRecheck};
  if (level == "node") {
    if (fields.Text("name").empty()) return SessionState::Run{RunCommand::kNode};
    const absl::StatusOr<Named> leaf = FindLeaf(state, fields, fields.Text("name"));
    if (!leaf.ok() || leaf->node().kind != TreeNode::Kind::kOperator) return std::nullopt;
    return SessionState::Run{RunCommand::kNode, 1, leaf->node().full_name};
  }
  const int steps = fields.Int("steps", 1).value_or(0);
  if ((!level.empty() && level != "step") || steps == 0 || steps < -1) return std::nullopt;
  return SessionState::Run{RunCommand::kStep, steps};
}

// A client that shows an old state hears of the true one.
absl::Status Decline(SessionState& state, Fault fault, std::string_view why) {
  state.Announce();
  return Refuse(fault, why);
}

}  // namespace

Answer Poll(Request& request) {
  if (!request.fields.Has("pos")) return Refuse(Fault::kValue, "Pos should be string.");
  const auto [event, cursor] =
      request.session.Poll(request.fields.Text("pos"), kPollPatience, request.gone);
  Json json;
  if (const Session::Locked state(request.session); event) {
    const Json metadata = MetadataOf(state->subject, event->standing);
    Json echo = Json::object();
    for (const auto& [key, value] : event->echo)
      echo[key] = std::visit([](const auto& each) { return Json(each); }, value);
    switch (event->kind) {
      case Event::kGraph:
        json = {{"graph", TopOfGraph(*state)}, {"metadata", metadata}};
        break;
      case Event::kStanding:
        json = {{"metadata", metadata}};
        break;
      case Event::kHits:
        json = {{"receive_watchpoint_hits", true}};
        break;
      default:
        json = event->kind == Event::kFile ? echo : Json{{"receive_tensor", echo}};
        json["metadata"] = {{"step", metadata["step"]}, {"state", metadata["state"]}};
    }
  }
  json["metadata"]["pos"] = cursor;
  return json;
}

Answer Control(Request& request) {
  const Fields& fields = request.fields;
  const std::string mode = fields.Text("mode");
  const Session::Locked state(request.session);
  if (mode == "continue") {
    if (!state->is_waiting())
      return Decline(*state, Fault::kContinue,
                     "MindSpore is not ready to run or is running currently.");
    const std::optional<SessionState::Run> run = RunOf(*state, fields);
    if (!run) return Decline(*state, Fault::kContinue, "Failed to send run command.");
    state->Start(*run);
  } else if (mode == "pause") {
    if (state->standing.phase != Phase::kRunning)
      return Decline(*state, Fault::kPause, "The MindSpore is not running.");
    state->Pause();
  } else if (mode == "terminate") {
    // With no program, nothing would collect the command.
    if (!state->subject.backend.empty()) state->Terminate();
  } else if (mode == "reset") {
    if (const std::optional<int64_t> last = state->subject.steps) {
      const int step = fields.Int("steps", -1).value_or(-1);
      if (step < 0 || step > *last) return Refuse(Fault::kValue, "Invalid step_id.");
      state->JumpTo(step);
    }
    return ShortMetadata(*state, {"state", "enable_recheck", "step"});
  } else {
    return Refuse(Fault::kValue, "Invalid control mode.");
  }
  return ShortMetadata(*state);
}

Answer Recheck(Request& request) {
  const Session::Locked state(request.session);
  if (!state->standing.can_recheck)
    return Decline(*state, Fault::kRecheck, "Recheck is not available.");
  state->Start({RunCommand::kRecheck});
  return ShortMetadata(*state);
}

Answer GraphRuns(Request& request) {
  SLUICE_ASSIGN_OR_RETURN(const int rank, request.fields.Int("rank_id", 0));
  const Session::Locked state(request.session);
  const auto device = std::ranges::find(state->subject.devices, rank, &Device::rank);
  if (device == state->subject.devices.end())
    return Refuse(Fault::kValue, "There is no rank ", rank, ".");
  SLUICE_RETURN_IF_ERROR(device->runs.status());
  Json runs = Json::array();
  for (const GraphRun& run : *device->runs) {
    runs.push_back({{"count", run.step},
                    {"graph_name", run.graph},
                    {"has_data", run.has_data},
                    {"sub_graph_names", run.subgraphs}});
  }
  return Json{{"graph_runs", std::move(runs)}};
}

}  // namespace sluice::debugger
