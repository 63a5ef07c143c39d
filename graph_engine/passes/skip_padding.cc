// Runs a batch of sequences without its padding. Each Linear on rows that match the mask's is put
// between a PackRows and an UnpackRows. The second is pushed on through the nodes that treat each
// row by itself, and through attention, until the next PackRows cancels it.
#include <algorithm>
#include <vector>

#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/rewriter.h"
#include "graph_engine/passes/rows.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

constexpr size_t kPadding = 4;

Value* PackedSource(const Value* value) {
  const Node* unpack = Producer(value, "sluice.UnpackRows");
  return unpack ? unpack->input(0) : nullptr;
}

Value* EmitRepack(Rewriter& rewriter, std::string op, Value* rows, Value* mask) {
  Value* result = rewriter.Emit(std::move(op), {rows, mask});
  result->producer()->is_glue = true;
  return result;
}

bool IsSelfAttention(const Node& node, const Value* mask) {
  return node.op == "sluice.Attention" && !node.attributes.contains("heads_first") &&
         SameRows(node.input(0), mask) && SameRows(node.input(1), mask);
}

Value* Pack(Rewriter& rewriter, const Node& node, Value* mask) {
  if (!SameRows(node.output(), mask)) return nullptr;
  const bool attends = IsSelfAttention(node, mask);
  const std::vector<size_t> rows = attends ? std::vector<size_t>{0, 1, 2} : RowInputs(node);
  const auto pays = [&](size_t i) { return IsLinear(node) || PackedSource(node.input(i)); };
  if (std::ranges::none_of(rows, pays)) return nullptr;
  std::vector<Value*> inputs = node.inputs;
  Attributes attributes = node.attributes;
  for (const size_t i : rows) {
    Value* source = PackedSource(inputs[i]);
    inputs[i] = source ? source : EmitRepack(rewriter, "sluice.PackRows", inputs[i], mask);
  }
  if (attends) {
    inputs.resize(kPadding);
    inputs.push_back(mask);
  } else if (node.op == "Reshape") {
    inputs[1] = rewriter.Constant(ShapeForAnyRows(node));
    attributes.clear();
  }
  return EmitRepack(rewriter, "sluice.UnpackRows", rewriter.Emit(node.op, inputs, attributes),
                    mask);
}

}  // namespace

absl::StatusOr<bool> SkipPadding(Graph& graph, std::string_view mask_name) {
  if (graph.is_subgraph) return false;
  const auto mask = std::ranges::find(graph.inputs(), mask_name, &Value::name);
  if (mask == graph.inputs().end()) {
    return InvalidArgument("expected an input of the model, found '", mask_name, "'");
  }
  if (!HasRank(*mask, 2)) {
    return InvalidArgument("expected a mask of [batch, length], found ", (*mask)->type.ToString());
  }
  SLUICE_ASSIGN_OR_RETURN(const bool changed,
                          Rewriter::Apply(graph, [&](Rewriter& rewriter, const Node& node) {
                            return Pack(rewriter, node, *mask);
                          }));
  if (!changed) {
    return InvalidArgument("found no product whose rows are known to be ",
                           DimsToString(*(*mask)->type.dims), ", as those of '", mask_name,
                           "' are");
  }
  SLUICE_RETURN_IF_ERROR(MergeDuplicates(graph).status());
  return true;
}

}  // namespace sluice
