// Mixed precision: has products with constant weights computed in 16-bit integers
// (runtime/kernels/short_gemm.h). Every tensor between steps stays float32.
#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"

namespace sluice {
namespace {

// Below these, rounding the rows and scaling the sums cost what the products save.
constexpr int64_t kMinDepth = 32;
constexpr int64_t kMinColumns = 64;

bool Pays(const Node& node) {
  const bool is_conv = node.op == "sluice.Conv";
  if ((!is_conv && node.op != "sluice.Linear") || !node.output()->type.has_rank()) return false;
  const Tensor& weights = node.input(1)->constant();
  if (is_conv && (weights.size() != weights.dim(0) * weights.dim(1) ||
                  node.attribute<int64_t>("group", 1) != 1)) {
    return false;
  }
  const bool outputs_first = is_conv || node.attribute<int64_t>("transB", 0) != 0;
  return weights.dim(outputs_first) >= kMinDepth && weights.dim(!outputs_first) >= kMinColumns;
}

}  // namespace

bool NarrowProducts(Graph& graph, const std::set<std::string>& exempt) {
  bool changed = false;
  for (Node& node : graph.nodes()) {
    if (!Pays(node) || exempt.contains(node.name)) continue;
    changed |= node.attributes.emplace("method", std::string("int16")).second;
  }
  return changed;
}

}  // namespace sluice
