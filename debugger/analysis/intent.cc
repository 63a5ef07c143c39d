#include "debugger/analysis/intent.h"

#include <algorithm>
#include <string_view>

#include "absl/container/flat_hash_set.h"

namespace sluice::debugger {
namespace {

// They only choose among elements, or move them.
constexpr std::string_view kMovers[] = {
    "Cast",    "CastLike",       "Concat",          "ConstantOfShape", "Expand",    "Flatten",
    "Gather",  "GatherElements", "GatherND",        "Identity",        "Max",       "Min",
    "Pad",     "Reshape",        "ScatterElements", "ScatterND",       "Slice",     "Split",
    "Squeeze", "Tile",           "Transpose",       "Trilu",           "Unsqueeze", "Where"};

bool Moves(const Node& node) { return std::ranges::count(kMovers, node.op) > 0; }

// Whether all of it ends in a softmax, where minus infinity means a weight of zero.
bool IsOnlyAMask(const Graph& graph, const Value& value) {
  absl::flat_hash_set<const Value*> carriers = {&value};
  bool reaches_softmax = false;
  for (const Node& node : graph.nodes()) {
    if (std::ranges::none_of(node.inputs,
                             [&](const Value* input) { return carriers.contains(input); }))
      continue;
    if (node.op.ends_with("Softmax") || node.op.ends_with("Attention")) {
      reaches_softmax = true;
    } else if (Moves(node) || node.op == "Add") {
      carriers.insert(node.outputs.begin(), node.outputs.end());
    } else if (node.op != "Shape" && node.op != "Equal") {
      return false;
    }
  }
  return reaches_softmax && std::ranges::none_of(graph.outputs(), [&](const auto& output) {
           return carriers.contains(output.value);
         });
}

// As exporters do after the softmax of a row that is wholly masked.
bool IsTestedForNan(const Graph& graph, const Value& value) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    return node.op == "IsNaN" && node.input(0) == &value;
  });
}

}  // namespace

bool IsIntended(const Graph& graph, const Value& value, const Statistics& result,
                std::span<const Statistics> inputs) {
  const Node& node = *value.producer();
  if (result.nans > 0) return IsTestedForNan(graph, value);
  const auto inherits = [&](int64_t Statistics::* count) {
    return result.*count == 0 ||
           std::ranges::any_of(inputs, [&](const Statistics& input) { return input.*count > 0; });
  };
  const bool is_inherited =
      inherits(&Statistics::negative_infinities) && inherits(&Statistics::positive_infinities);
  if (node.op == "ConstantOfShape" || (Moves(node) && is_inherited)) return true;
  return result.positive_infinities == 0 &&
         ((node.op == "Add" && is_inherited) || IsOnlyAMask(graph, value));
}

}  // namespace sluice::debugger
