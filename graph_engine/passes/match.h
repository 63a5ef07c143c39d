// Questions that rules ask about the nodes behind a value. All accept null, and then find nothing.
#ifndef SLUICE_GRAPH_ENGINE_PASSES_MATCH_H_
#define SLUICE_GRAPH_ENGINE_PASSES_MATCH_H_

#include <optional>
#include <string_view>
#include <utility>

#include "graph_engine/ir/graph.h"

namespace sluice {

// The node that makes `value`, if it is an `op`.
const Node* Producer(const Value* value, std::string_view op);
// The same, if nothing else uses `value`, so that the node can be absorbed.
const Node* SoleProducer(const Value* value, std::string_view op);

// Of float32. It may be null.
bool IsFloatConstant(const Value* value);
// The number in a float32 constant of one element.
std::optional<float> ScalarOf(const Value* value);
// Equal to the six digits that exporters keep.
bool IsClose(float a, float b);

// Tries `match(a, b)` with the operands of a commutative node in both orders.
template <typename Match>
auto EitherOrder(const Node* node, const Match& match) -> decltype(match(nullptr, nullptr)) {
  if (!node) return {};
  if (auto found = match(node->input(0), node->input(1))) return found;
  return match(node->input(1), node->input(0));
}

struct WithScalar {
  Value* x;
  float scalar;
};
// x * scalar, from a Mul or a Div, or x + scalar. The scalar adds no dimension to x.
std::optional<WithScalar> AsScaled(const Value* value);
std::optional<WithScalar> AsShifted(const Value* value);

// Whether the two have the same dimensions for all values of the symbols.
bool SameDims(const Value* a, const Value* b);
bool HasRank(const Value* value, int64_t rank);

// The permutation, if `node` is a Transpose of a known rank.
std::optional<Shape> Permutation(const Node* node);

// The axes that a Reduce* node folds, counted from the front and sorted, if they are given.
std::optional<Shape> ReducedAxes(const Node& node);

// Passes make no vector longer than this out of a size that a model merely states.
inline constexpr int64_t kMaxVectorSize = 1 << 24;

// A float32 constant that adds no dimension to `x` and varies only along x's last axis, as a list
// with one number for each position on that axis.
std::optional<Tensor> AsLastAxisVector(const Value* constant, const Value* x);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_PASSES_MATCH_H_
