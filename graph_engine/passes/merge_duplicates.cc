// Keeps one of each set of nodes that do the same thing to the same values.
#include <algorithm>
#include <ranges>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"
#include "graph_engine/ir/printer.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/rewriter.h"

namespace sluice {
namespace {

// Exporters repeat small constants at each use, so those are compared by content.
constexpr int64_t kMaxComparedBytes = 256;

std::string Identity(const Value* value) {
  if (!value) return "";
  const Tensor& tensor = value->constant();
  if (!value->is_constant() || tensor.byte_size() > kMaxComparedBytes) return "%" + value->name();
  return absl::StrCat(tensor.TypeString(), std::string_view(reinterpret_cast<char*>(tensor.bytes()),
                                                            tensor.byte_size()));
}

// Attributes are compared as text. Long ones, such as a forest's, are slow to print and never
// repeat.
bool IsShort(const Attributes::value_type& named) {
  return std::visit(absl::Overload{[](const std::shared_ptr<Graph>&) { return false; },
                                   [](const Tensor& tensor) { return tensor.size() <= 1; },
                                   [](const std::ranges::range auto& list) {
                                     return list.size() <= kMaxComparedBytes;
                                   },
                                   [](const auto&) { return true; }},
                    named.second);
}

bool IsRandom(const Node& node) {
  const absl::StatusOr<Instance> instance = Instantiate(node);
  return !instance.ok() || instance->op->is_random();
}

}  // namespace

absl::StatusOr<bool> MergeDuplicates(Graph& graph) {
  absl::flat_hash_map<std::vector<std::string>, const Node*> firsts;
  return Rewriter::Apply(graph, [&](Rewriter& rewriter, const Node& node) -> Value* {
    if (!std::ranges::all_of(node.attributes, IsShort)) return nullptr;
    std::vector<std::string> key = {node.op, PrintAttributes(node.attributes),
                                    absl::StrCat(node.outputs.size())};
    for (const Value* input : node.inputs) key.push_back(Identity(input));
    const Node* first = firsts.emplace(std::move(key), &node).first->second;
    if (first == &node || IsRandom(node)) return nullptr;
    for (size_t i = 1; i < node.outputs.size(); ++i) rewriter.ReplaceOutput(i, first->outputs[i]);
    return first->output();
  });
}

}  // namespace sluice
