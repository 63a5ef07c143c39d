// Joins a depthwise convolution of a large image with the dense one before it and the pointwise one
// after it, into a sluice.ConvChain (runtime/kernels/conv_chain.h).
#include <vector>

#include "absl/strings/str_cat.h"
#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/rewriter.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

// A smaller image stays in the second-level cache anyway. Larger weights would not, with a strip.
constexpr int64_t kMinImageFloats = 256 << 10;
constexpr int64_t kMaxWeights = 32 << 10;

constexpr size_t kResidual = 3;

bool IsDirect(const Node* node) {
  return node && node->op == "sluice.Conv" && HasRank(node->output(), 4) &&
         !node->attributes.contains("method") && node->input(1)->constant().size() <= kMaxWeights;
}

bool IsDepthwise(const Node* node) {
  return IsDirect(node) && node->input(1)->constant().dim(1) == 1 &&
         node->input(1)->constant().dim(0) == node->attribute<int64_t>("group", 1);
}

bool IsDense(const Node* node) {
  return IsDirect(node) && node->attribute<int64_t>("group", 1) == 1;
}

bool IsPointwise(const Node& node) {
  const Tensor& weights = node.input(1)->constant();
  return weights.dim(2) * weights.dim(3) == 1;
}

// With a free size it may be, and a chain is no slower on a small one.
bool IsLarge(const Value* image) {
  const Dim size = image->type.dim(1) * image->type.dim(2) * image->type.dim(3);
  return !size.is_constant() || size.value() >= kMinImageFloats;
}

// The convolution before `node`, if it can be a link but the last.
const Node* Feeder(const Node& node) {
  const Node* feeder = SoleProducer(node.input(0), "sluice.Conv");
  return feeder && !feeder->input(kResidual) ? feeder : nullptr;
}

Value* EmitChain(Rewriter& rewriter, const std::vector<const Node*>& links) {
  std::vector<Value*> inputs = {links.front()->input(0), links.back()->input(kResidual)};
  Attributes attributes = {{"length", std::ssize(links)}};
  for (int i = 0; const Node* link : links) {
    inputs.insert(inputs.end(), {link->input(1), link->input(2)});
    for (const auto& [name, value] : link->attributes)
      attributes[absl::StrCat(i, "_", name)] = value;
    ++i;
  }
  return rewriter.Emit("sluice.ConvChain", inputs, attributes, links.front());
}

// `last` is the pointwise convolution after it, if there is one.
Value* ChainAround(Rewriter& rewriter, const Node* depthwise, const Node* last) {
  if (!IsDepthwise(depthwise) || !IsLarge(depthwise->input(0))) return nullptr;
  std::vector<const Node*> links = {Feeder(*depthwise), depthwise, last};
  std::erase_if(links, [&](const Node* link) { return link != depthwise && !IsDense(link); });
  return links.size() > 1 ? EmitChain(rewriter, links) : nullptr;
}

Value* ChainToPointwise(Rewriter& rewriter, const Node& node) {
  return IsDense(&node) && IsPointwise(node) ? ChainAround(rewriter, Feeder(node), &node) : nullptr;
}

Value* ChainToDepthwise(Rewriter& rewriter, const Node& node) {
  return ChainAround(rewriter, &node, nullptr);
}

}  // namespace

absl::StatusOr<bool> ChainConvolutions(Graph& graph) {
  SLUICE_ASSIGN_OR_RETURN(const bool whole, Rewriter::ApplyToFloat32(graph, ChainToPointwise));
  SLUICE_ASSIGN_OR_RETURN(const bool partly, Rewriter::ApplyToFloat32(graph, ChainToDepthwise));
  return whole || partly;
}

}  // namespace sluice
