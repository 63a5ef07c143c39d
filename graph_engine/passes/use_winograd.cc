// Chooses Winograd's method (runtime/kernels/winograd.h) for the 3x3 convolutions that it speeds
// up.
//
// Its larger weights are fetched from memory once for each image, so an image needs enough tiles to
// pay for them. The batch plays no part in the choice, which would change a row's bits. On an
// Emerald Rapids core, with the side of a tile across and the speed-up in the cells:
//
//   image    channels    2     4
//   56x56    64         1.8   2.6
//   28x28    128        1.9   2.8
//   14x14    256        1.8   1.3
//   7x7      512        0.9   0.5
//   112x112  16         1.1   1.7
//
// With compact weights, on Zen 5, the 7x7 image gains 1.8, and the 14x14 a little less than with a
// side of 2.
#include <algorithm>

#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"
#include "runtime/base/arithmetic.h"

namespace sluice {
namespace {

constexpr int64_t kMinTiles = 24;

bool IsPlain3x3(const Node& node) {
  const auto ones = [&](std::string_view name) {
    return std::ranges::all_of(node.attribute(name, Shape()), [](int64_t x) { return x == 1; });
  };
  if (node.op != "sluice.Conv" || !HasRank(node.output(), 4)) return false;
  const Tensor& weights = node.input(1)->constant();
  return weights.dim(2) == 3 && weights.dim(3) == 3 && ones("strides") && ones("dilations") &&
         node.attribute<int64_t>("group", 1) == 1;
}

bool Pays(const Node& conv, int64_t side) {
  const Tensor& weights = conv.input(1)->constant();
  // With fewer channels, the transforms cost what the products save.
  if (std::min(weights.dim(0), weights.dim(1)) * side < 64) return false;
  const Dim& height = conv.output()->type.dim(1);
  const Dim& width = conv.output()->type.dim(2);
  // Networks add channels as they shrink the image.
  if (!height.is_constant() || !width.is_constant()) return side == 2 || weights.dim(1) <= 128;
  return CeilDiv(height.value(), side) * CeilDiv(width.value(), side) >= kMinTiles;
}

// Whether an image that has too few tiles for larger weights fills those that it has.
bool PaysIfCompact(const Node& conv) {
  const Tensor& weights = conv.input(1)->constant();
  const Dim& height = conv.output()->type.dim(1);
  const Dim& width = conv.output()->type.dim(2);
  if (std::min(weights.dim(0), weights.dim(1)) < 64) return false;
  if (!height.is_constant() || !width.is_constant()) return false;
  const int64_t tiles = CeilDiv(height.value(), 4) * CeilDiv(width.value(), 4);
  return tiles >= 2 && height.value() * width.value() >= 9 * tiles;
}

std::string MethodFor(const Node& conv) {
  if (Pays(conv, 4)) return "winograd4";
  if (Pays(conv, 2)) return "winograd2";
  return PaysIfCompact(conv) ? "winograd4_compact" : "";
}

}  // namespace

absl::StatusOr<bool> UseWinograd(Graph& graph) {
  bool changed = false;
  for (Node& node : graph.nodes()) {
    const std::string method = IsPlain3x3(node) ? MethodFor(node) : "";
    if (!method.empty()) changed |= node.attributes.emplace("method", method).second;
  }
  return changed;
}

}  // namespace sluice
