// The training program of MindInsight's own tests, which makes up its hits and tensors.
#ifndef SLUICE_TESTS_CONFORMANCE_DEBUGGER_MOCK_CLIENT_H_
#define SLUICE_TESTS_CONFORMANCE_DEBUGGER_MOCK_CLIENT_H_

#include <string>

#include "graph_engine/trace/ms_graph.pb.h"
#include "nlohmann/json.hpp"

namespace sluice {

// Returns when the server tells it to exit, or goes away.
void RunMockClient(const std::string& address, const nlohmann::json& settings, ms::Graph graph);

}  // namespace sluice

#endif  // SLUICE_TESTS_CONFORMANCE_DEBUGGER_MOCK_CLIENT_H_
