#include "graph_engine/precision.h"

#include "absl/functional/function_ref.h"
#include "graph_engine/ops/registry.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

void ForEachNode(const Graph& graph, absl::FunctionRef<void(const Node&)> visit) {
  for (const Node& node : graph.nodes()) {
    visit(node);
    for (const Graph* subgraph : node.subgraphs()) ForEachNode(*subgraph, visit);
  }
}

}  // namespace

absl::Status CheckNames(const Mixlist& mixlist, const Graph& graph) {
  Mixlist unknown = mixlist;
  std::erase_if(unknown, [](const auto& entry) { return IsRegistered(entry.first); });
  ForEachNode(graph, [&](const Node& node) { unknown.erase(node.name); });
  if (unknown.empty()) return absl::OkStatus();
  return InvalidArgument(
      "ge.exec.modify_mixlist: expected an operator of ONNX or a node of the model, found '",
      unknown.begin()->first, "'");
}

std::set<std::string> ExactNodes(const Mixlist& mixlist, const Graph& graph) {
  std::set<std::string> names;
  ForEachNode(graph, [&](const Node& node) {
    auto rule = mixlist.find(node.name);
    if (rule == mixlist.end()) rule = mixlist.find(node.op);
    if (rule != mixlist.end() && !rule->second) names.insert(node.name);
  });
  return names;
}

}  // namespace sluice
