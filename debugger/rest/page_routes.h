// What the web page needs beyond MindInsight's routes. These are private to the page, and
// debugger/page/src/api.ts has their shapes. A node is a place in its graph's outline.
#ifndef SLUICE_DEBUGGER_REST_PAGE_ROUTES_H_
#define SLUICE_DEBUGGER_REST_PAGE_ROUTES_H_

#include <cmath>

#include "debugger/rest/request.h"
#include "debugger/rest/sessions.h"

namespace sluice::debugger::page {

// page_graph_routes.cc
Json Runs(Sessions& sessions);
Answer State(Request& request);
Answer Outline(Request& request);
Answer HitNodes(Request& request);
Answer Colours(Request& request);
Answer Watched(Request& request);
Answer Watch(Request& request);

// The one that rank_id and graph_name choose.
absl::StatusOr<GraphRef> FindGraph(const SessionState& state, const Fields& fields);
absl::StatusOr<NodeId> CheckId(const GraphRef& graph, int64_t id);

// page_tensor_routes.cc
Answer NodeTensors(Request& request);
Answer TensorSummary(Request& request);
Answer TensorFile(Request& request);
Answer TensorMap(Request& request);
Answer TensorCells(Request& request);

// JSON has no NaN or infinity, so those go as text that JavaScript's Number() reads.
inline Json Number(double x) {
  if (std::isfinite(x)) return x;
  return std::isnan(x) ? "NaN" : x > 0 ? "Infinity" : "-Infinity";
}

}  // namespace sluice::debugger::page

#endif  // SLUICE_DEBUGGER_REST_PAGE_ROUTES_H_
