// Computes in float32 what a model computes in float16 or bfloat16. A result is rounded only where
// something needs the narrow type, and not between one step and the next, as in ONNX Runtime.
#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graph_engine/ir/onnx_dtype.h"
#include "graph_engine/ops/inference.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/passes/passes.h"

namespace sluice {
namespace {

// These could move the narrow elements, but would break a chain of wide ones.
constexpr std::string_view kMovers[] = {
    "Concat", "Expand", "Flatten", "Gather", "Identity",  "Pad",   "Reshape",   "Shape",
    "Slice",  "Split",  "Squeeze", "Tile",   "Transpose", "Trilu", "Unsqueeze", "Where"};

class Widener {
 public:
  explicit Widener(Graph& graph) : graph_(graph) {}

  absl::StatusOr<bool> Visit(Node& node) {
    if (std::ranges::none_of(node.inputs, IsHalfValue)) return false;
    SLUICE_ASSIGN_OR_RETURN(Instance instance, Instantiate(node));
    if (std::ranges::count(kMovers, node.op) > 0 &&
        std::ranges::any_of(node.inputs, [&](Value* input) { return rounded_.contains(input); })) {
      std::transform(node.inputs.begin(), node.inputs.end(), instance.widened.begin(), IsHalfValue);
    }
    if (std::ranges::count(instance.widened, true) == 0) return false;

    Node wide = {node.name, node.op, node.inputs, node.attributes, node.origins};
    for (size_t i = 0; i < wide.inputs.size(); ++i) {
      if (instance.widened[i]) wide.inputs[i] = Widen(wide.inputs[i], node);
    }
    std::vector<std::string> names(node.outputs.size());
    std::ranges::transform(node.outputs, names.begin(), &Value::name);
    Node& added = graph_.AddNode(std::move(wide), names, &node);
    SLUICE_RETURN_IF_ERROR(InferNode(graph_, added));
    for (size_t i = 0; i < names.size(); ++i) {
      Value* result = added.outputs[i];
      if (const DType dtype = node.outputs[i]->type.dtype; dtype != result->type.dtype) {
        result = Cast(result, dtype, node);
        rounded_[result] = added.outputs[i];
      }
      graph_.ReplaceUses(node.outputs[i], result);
      graph_.SwapNames(node.outputs[i], result);
    }
    return true;
  }

 private:
  static bool IsHalfValue(const Value* value) { return value && IsHalf(value->type.dtype); }

  Value* Cast(Value* input, DType dtype, const Node& position) {
    Value* output = graph_
                        .AddNode({position.name,
                                  "Cast",
                                  {input},
                                  {{"to", DTypeToOnnx(dtype)}},
                                  {position.name},
                                  /*is_glue=*/true},
                                 {input->name()}, &position)
                        .output();
    output->type = {dtype, input->type.dims};
    return output;
  }

  Value* Widen(Value* input, const Node& position) {
    if (const auto found = rounded_.find(input); found != rounded_.end()) return found->second;
    Value*& wide = widened_[input];
    if (!wide) wide = Cast(input, DType::kFloat32, position);
    return wide;
  }

  Graph& graph_;
  // Both lead from a narrow value to its float32 twin: what it was rounded from, or was cast to.
  absl::flat_hash_map<Value*, Value*> rounded_;
  absl::flat_hash_map<Value*, Value*> widened_;
};

}  // namespace

absl::StatusOr<bool> WidenHalves(Graph& graph) {
  Widener widener(graph);
  bool changed = false;
  for (Node& node : graph.nodes()) {
    SLUICE_ASSIGN_OR_RETURN(const bool replaced, widener.Visit(node));
    changed |= replaced;
  }
  if (changed) SLUICE_RETURN_IF_ERROR(RemoveDeadNodes(graph).status());
  return changed;
}

}  // namespace sluice
