// Computes now what depends on no input: nodes of constants, and the fixed parts of shapes.
#include <algorithm>
#include <vector>

#include "graph_engine/ops/inference.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/rewriter.h"

namespace sluice {
namespace {

// A result may be this much larger than its inputs. Beyond it, as from a large Expand, it is better
// made in the arena at each run than kept for ever.
constexpr int64_t kMaxGrowth = 1 << 16;

}  // namespace

Value* FoldNode(Rewriter& rewriter, const Node& node) {
  rewriter.Reinfer();
  const absl::StatusOr<Instance> instance = Instantiate(node);
  if (!instance.ok()) return nullptr;
  std::vector<const TensorType*> in;
  int64_t limit = kMaxGrowth;
  for (const Value* input : node.inputs) {
    in.push_back(input ? &input->type : nullptr);
    if (input && input->is_constant()) limit += input->constant().size();
  }
  std::vector<TensorType*> out(node.outputs.size());
  std::ranges::transform(node.outputs, out.begin(), [](Value* output) { return &output->type; });

  // A node that fails is left for the run to report: it may be in a branch that is never taken.
  const auto results = Evaluate(*instance->op, in, out, limit).value_or(std::nullopt);
  if (!results) return nullptr;
  for (size_t i = 1; i < results->size(); ++i) {
    rewriter.ReplaceOutput(i, rewriter.Constant((*results)[i]));
  }
  return rewriter.Constant(results->front());
}

absl::StatusOr<bool> FoldConstants(Graph& graph) { return Rewriter::Apply(graph, FoldNode); }

}  // namespace sluice
