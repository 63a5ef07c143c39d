// What the routes of a session have in common: their arguments, and finding the nodes that those
// name. A field of the wrong type throws, and the router makes that an error.
#ifndef SLUICE_DEBUGGER_REST_REQUEST_H_
#define SLUICE_DEBUGGER_REST_REQUEST_H_

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "debugger/core/fault.h"
#include "debugger/core/session.h"
#include "debugger/rest/answer.h"
#include "runtime/net/http.h"

namespace sluice::debugger {

// A JSON object, or the fields of a query. Null counts as absent.
class Fields {
 public:
  explicit Fields(const Json& object)
      : object_(object.is_null() ? Json::object() : Json(object.get<Json::object_t>())) {}

  bool empty() const { return object_.empty(); }
  bool Has(const std::string& key) const { return !Raw(key).is_null(); }
  const Json& Raw(const std::string& key) const;
  Fields Object(const std::string& key) const { return Fields(Raw(key)); }
  std::string Text(const std::string& key) const {
    return Has(key) ? Raw(key).get<std::string>() : "";
  }
  // It may be written as text, as may the next.
  bool Flag(const std::string& key) const { return Raw(key) == true || Raw(key) == "true"; }
  absl::StatusOr<int> Int(const std::string& key, int fallback) const;

 private:
  Json object_;
};

class Sessions;

struct Request {
  Sessions& sessions;
  Session& session;
  Fields fields;
  std::stop_token gone;
  // A route that does not answer with JSON sets this.
  std::optional<net::HttpResponse> response;
};

// A node, or with kRoot a graph, as a request names it.
struct Named {
  const TreeNode& node() const { return graph.tree->nodes[id]; }
  std::string NameOf(NodeId other) const { return prefix + graph.tree->nodes[other].name; }

  GraphRef graph;
  NodeId id = kRoot;
  // "GRAPH/" if there are several graphs and the request chose none. Names in the answer have it
  // too.
  std::string prefix;
};

// The graphs that rank_id and graph_name leave.
absl::StatusOr<std::vector<Named>> FindGraphs(const SessionState& state, const Fields& fields);
absl::StatusOr<Named> FindNode(const SessionState& state, const Fields& fields,
                               std::string_view name);
absl::StatusOr<Named> FindLeaf(const SessionState& state, const Fields& fields,
                               std::string_view name);
// "NODE:SLOT"
absl::StatusOr<std::pair<Named, int>> FindTensor(const SessionState& state, const Fields& fields,
                                                 std::string_view name);

// The one in the field tensor_name.
absl::StatusOr<std::pair<Named, int>> FindHitTensor(const SessionState& state,
                                                    const Fields& fields);
// Null if the field watch_point_id is absent or 0.
absl::StatusOr<const Watchpoint*> FindWatchpoint(const SessionState& state, const Fields& fields);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_REST_REQUEST_H_
