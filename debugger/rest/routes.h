// The routes of a session, in MindInsight's shapes. docs/debugger_protocol.md lists them.
#ifndef SLUICE_DEBUGGER_REST_ROUTES_H_
#define SLUICE_DEBUGGER_REST_ROUTES_H_

#include <chrono>
#include <cstdint>
#include <map>

#include "debugger/rest/request.h"

namespace sluice::debugger {

inline constexpr std::chrono::seconds kPollPatience(25);
// A program is not asked to send this much.
inline constexpr int64_t kOversizeBytes = 1 << 30;

// graph_routes.cc
Answer Retrieve(Request& request);
Answer Search(Request& request);
Answer Stacks(Request& request);
// {"graph_names": [...], "nodes": [...]} with the top level of the first rank.
Json TopOfGraph(const SessionState& state);
// With the "slot_mapping" of a tensor graph, if asked.
Json EdgesOf(const SessionState& state, const Named& named, std::span<const Edge> edges,
             bool are_outputs, bool with_slots);
Json StackOf(const TreeNode& node);

// run_routes.cc
Answer Poll(Request& request);
Answer Control(Request& request);
Answer Recheck(Request& request);
Answer GraphRuns(Request& request);

// watch_routes.cc
Answer Conditions(Request& request);
Answer CreateWatchpoint(Request& request);
Answer UpdateWatchpoint(Request& request);
Answer DeleteWatchpoint(Request& request);
Answer Recommend(Request& request);
Answer SearchHits(Request& request);
Answer TensorHits(Request& request);
Json ListWatchpoints(const SessionState& state);
// It is an empty list for null.
Json ListHits(const std::map<int, WatchpointHit>* hits);

// tensor_routes.cc
Answer TensorHistory(Request& request);
Answer TensorValue(Request& request);
Answer TensorComparison(Request& request);
Answer TensorGraph(Request& request);
Answer LoadTensorFile(Request& request);
Answer DownloadTensorFile(Request& request);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_REST_ROUTES_H_
