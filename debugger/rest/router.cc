#include "debugger/rest/router.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "debugger/page/files.h"
#include "debugger/rest/page_routes.h"
#include "debugger/rest/routes.h"
#include "runtime/base/json.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

struct SessionRoute {
  std::string_view method;
  std::string_view path;
  Answer (*answer)(Request&);
};

constexpr SessionRoute kRoutes[] = {
    {"GET", "condition-collections", Conditions},
    {"POST", "control", Control},
    {"POST", "create-watchpoint", CreateWatchpoint},
    {"POST", "delete", nullptr},
    {"POST", "delete-watchpoint", DeleteWatchpoint},
    {"GET", "poll-data", Poll},
    {"GET", "ranks/*/graph-runs", GraphRuns},
    {"POST", "recheck", Recheck},
    {"POST", "retrieve", Retrieve},
    {"GET", "search", Search},
    {"POST", "search-watchpoint-hits", SearchHits},
    {"POST", "set-recommended-watch-points", Recommend},
    {"GET", "stacks", Stacks},
    {"GET", "tensor-comparisons", TensorComparison},
    {"GET", "tensor-files/download", DownloadTensorFile},
    {"POST", "tensor-files/load", LoadTensorFile},
    {"GET", "tensor-graphs", TensorGraph},
    {"POST", "tensor-history", TensorHistory},
    {"GET", "tensor-hits", TensorHits},
    {"GET", "tensors", TensorValue},
    {"POST", "update-watchpoint", UpdateWatchpoint},
};

constexpr SessionRoute kPageRoutes[] = {
    {"GET", "state", page::State},           {"POST", "cells", page::TensorCells},
    {"POST", "colours", page::Colours},      {"POST", "file", page::TensorFile},
    {"POST", "hits", page::HitNodes},        {"POST", "map", page::TensorMap},
    {"POST", "node", page::NodeTensors},     {"POST", "outline", page::Outline},
    {"POST", "tensor", page::TensorSummary}, {"POST", "watch", page::Watch},
    {"POST", "watched", page::Watched},
};

constexpr std::string_view kBase[] = {"v1", "mindinsight", "debugger", "sessions"};

struct FaultForm {
  Fault fault;
  std::string_view prefix;
  int status = 400;
};

constexpr FaultForm kForms[] = {
    {Fault::kUnexpected, "System error. ", 500},
    {Fault::kParameter, "Invalid parameter value. "},
    {Fault::kMissing, "Param missing. "},
    {Fault::kNoRoute, "", 404},
    {Fault::kWrongMethod, "", 405},
    {Fault::kType, "TypeError. "},
    {Fault::kValue, "ValueError. "},
    {Fault::kCondition, "Condition is unavailable. "},
    {Fault::kCreate, "Create watchpoint failed. "},
    {Fault::kUpdate, "Update watchpoint failed. "},
    {Fault::kDelete, "Delete watchpoint failed. "},
    {Fault::kContinue, "Continue debugging failed. "},
    {Fault::kPause, "Pause debugging failed. "},
    {Fault::kRecheck, "Recheck failed. "},
    {Fault::kHistory, "", 500},
};

net::HttpResponse JsonResponse(int status, const Json& body) {
  return {status, "application/json", ToText(body), {{"X-Content-Type-Options", "nosniff"}}};
}

net::HttpResponse ErrorResponse(int status, Fault fault, std::string message) {
  absl::RemoveExtraAsciiWhitespace(&message);
  return JsonResponse(status,
                      {{"error_code", absl::StrFormat("%08X", static_cast<uint32_t>(fault))},
                       {"error_msg", message}});
}

// The body is parsed with a bounded depth, since copying a value recurses.
absl::StatusOr<Json> FieldsOf(const net::HttpRequest& request) {
  constexpr int kMaxDepth = 32;
  if (request.method == "GET") return Json(request.Query());
  bool is_deep = false;
  const auto watch = [&](int depth, Json::parse_event_t, Json&) {
    return !(is_deep |= depth > kMaxDepth);
  };
  Json body =
      Json::parse(request.body.empty() ? "{}" : request.body, watch, /*allow_exceptions=*/false);
  if (is_deep || !body.is_object()) return Refuse(Fault::kParameter, "Json data parse failed.");
  return body;
}

absl::StatusOr<net::HttpResponse> Manage(Sessions& sessions, const net::HttpRequest& http) {
  if (http.method == "GET") return JsonResponse(200, {{"train_jobs", sessions.Dumps()}});
  if (http.method != "POST") return Refuse(Fault::kWrongMethod, "405 Method Not Allowed.");
  SLUICE_ASSIGN_OR_RETURN(const Json body, FieldsOf(http));
  const Fields fields(body);
  if (fields.Text("session_type") == "ONLINE") return JsonResponse(200, Sessions::kOnline);
  if (!fields.Has("dump_dir")) return Refuse(Fault::kMissing, "'dump_dir' is required.");
  SLUICE_ASSIGN_OR_RETURN(const std::string id, sessions.OpenDump(fields.Text("dump_dir")));
  return JsonResponse(200, id);
}

bool IsForPage(const net::HttpRequest& http) { return http.target.starts_with("/page/"); }

absl::StatusOr<net::HttpResponse> Dispatch(Sessions& sessions, const net::HttpRequest& http) {
  std::vector<std::string> path = http.Path();
  const auto no_route = [] { return Refuse(Fault::kNoRoute, "404 Not Found."); };
  if (!IsForPage(http) && std::ranges::mismatch(kBase, path).in1 != std::end(kBase))
    return no_route();
  path.erase(path.begin(), path.begin() + (IsForPage(http) ? 1 : std::ssize(kBase)));
  if (path.empty()) return Manage(sessions, http);
  if (IsForPage(http) && path == std::vector<std::string>{"runs"})
    return JsonResponse(200, page::Runs(sessions));
  const auto routes = IsForPage(http) ? std::span<const SessionRoute>(kPageRoutes) : kRoutes;
  const std::string rank =
      path.size() == 4 && path[1] == "ranks" ? std::exchange(path[2], "*") : "";
  const auto route = std::ranges::find(routes, absl::StrJoin(path.begin() + 1, path.end(), "/"),
                                       &SessionRoute::path);
  if (route == routes.end()) return no_route();
  if (route->method != http.method) return Refuse(Fault::kWrongMethod, "405 Method Not Allowed.");
  if (!route->answer) {
    SLUICE_RETURN_IF_ERROR(sessions.Close(path[0]));
    return JsonResponse(200, nullptr);
  }
  SLUICE_ASSIGN_OR_RETURN(const std::shared_ptr<Session> session, sessions.Find(path[0]));
  SLUICE_ASSIGN_OR_RETURN(Json fields, FieldsOf(http));
  if (!rank.empty()) fields["rank_id"] = rank;
  Request request = {sessions, *session, Fields(fields), http.gone};
  SLUICE_ASSIGN_OR_RETURN(const Json answer, route->answer(request));
  return request.response ? *std::move(request.response) : JsonResponse(200, answer);
}

std::string_view WithoutPort(std::string_view host) {
  return host.ends_with(']') ? host : host.substr(0, host.rfind(':'));
}

}  // namespace

net::HttpResponse Route(Sessions& sessions, const net::HttpRequest& request) {
  if (std::optional<net::HttpResponse> file = PageFile(request)) return *std::move(file);
  absl::StatusOr<net::HttpResponse> response;
  try {
    response = Dispatch(sessions, request);
  } catch (const Json::exception& error) {
    response = Refuse(Fault::kType, error.what());
  }
  if (response.ok()) return *std::move(response);
  const Fault fault = FaultOf(response.status());
  const auto* found = std::ranges::find(kForms, fault, &FaultForm::fault);
  const FaultForm form = found == std::end(kForms) ? FaultForm{fault} : *found;
  // The page shows a message as it is.
  if (IsForPage(request))
    return ErrorResponse(400, fault, std::string(response.status().message()));
  return ErrorResponse(form.status, fault, absl::StrCat(form.prefix, response.status().message()));
}

net::HttpResponse Refusal(int status, std::string_view message) {
  return ErrorResponse(status, Fault::kParameter, std::string(message));
}

std::optional<net::HttpResponse> Screen(const net::Access& access,
                                        const net::HttpRequest& request) {
  // The page has to load before it can ask for the token.
  if (!access.Admits(request.Header("Authorization")) && !PageFile(request))
    return Refusal(401, net::kTokenNeeded);
  if (!net::IsLoopback(access.host)) return std::nullopt;
  const std::string_view host = request.Header("Host");
  if (!net::IsLoopback(WithoutPort(host))) return Refusal(403, "the Host is not this machine");
  const std::optional<std::string_view> origin = net::FindHeader(request.headers, "Origin");
  if (origin && *origin != absl::StrCat(access.has_tls() ? "https://" : "http://", host)) {
    return Refusal(403, "the Origin is not this server");
  }
  return std::nullopt;
}

}  // namespace sluice::debugger
