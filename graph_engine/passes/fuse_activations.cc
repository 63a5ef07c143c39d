// Recognises activations that exporters spell out:
//
//   Gelu   x * 0.5 * (1 + Erf(x / sqrt(2)))
//          x * 0.5 * (1 + Tanh(sqrt(2/pi) * (x + 0.044715 * x^3)))
//   Silu   x * Sigmoid(x)
//
// The three factors of a Gelu come in any order. A square becomes a Mul, which has a vector kernel.
#include <algorithm>
#include <array>
#include <string>

#include "graph_engine/passes/match.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/passes/rewriter.h"

namespace sluice {
namespace {

// What `value` is `factor` times.
Value* Unscale(const Value* value, float factor) {
  const std::optional<WithScalar> scaled = AsScaled(value);
  return scaled && IsClose(scaled->scalar, factor) ? scaled->x : nullptr;
}

bool IsTanhArgument(const Value* value, const Value* x) {
  return EitherOrder(Producer(Unscale(value, 0.7978846F), "Add"), [&](Value* a, Value* b) {
    const Node* cube = Producer(Unscale(b, 0.044715F), "Pow");
    return a == x && cube && cube->input(0) == x && ScalarOf(cube->input(1)) == 3.F;
  });
}

// Gelu's attribute "approximate", if `gate` is the last factor of a Gelu of x.
std::optional<std::string> GeluForm(const Value* gate, const Value* x) {
  const std::optional<WithScalar> shifted = AsShifted(gate);
  if (!shifted || shifted->scalar != 1) return std::nullopt;
  const Node* erf = Producer(shifted->x, "Erf");
  if (erf && Unscale(erf->input(0), 0.7071068F) == x) return "none";
  const Node* tanh = Producer(shifted->x, "Tanh");
  if (tanh && IsTanhArgument(tanh->input(0), x)) return "tanh";
  return std::nullopt;
}

Value* FuseGelu(Rewriter& rewriter, const Node& node, const Node& inner, Value* third) {
  const std::array<Value*, 3> factors = {inner.input(0), inner.input(1), third};
  std::array<int, 3> order = {0, 1, 2};
  do {
    Value* x = factors[order[0]];
    if (ScalarOf(factors[order[1]]) != 0.5F || !SameDims(x, node.output())) continue;
    if (const std::optional<std::string> form = GeluForm(factors[order[2]], x)) {
      return rewriter.Emit("Gelu", {x}, {{"approximate", *form}});
    }
  } while (std::ranges::next_permutation(order).found);
  return nullptr;
}

Value* Fuse(Rewriter& rewriter, const Node& node) {
  if (node.op == "Pow" && ScalarOf(node.input(1)) == 2.F &&
      SameDims(node.input(0), node.output())) {
    return rewriter.Emit("Mul", {node.input(0), node.input(0)});
  }
  return EitherOrder(node.op == "Mul" ? &node : nullptr, [&](Value* a, Value* b) -> Value* {
    if (const Node* sigmoid = SoleProducer(a, "Sigmoid"); sigmoid && sigmoid->input(0) == b) {
      return rewriter.Emit("sluice.Silu", {b});
    }
    const Node* inner = Producer(a, "Mul");
    return inner ? FuseGelu(rewriter, node, *inner, b) : nullptr;
  });
}

}  // namespace

absl::StatusOr<bool> FuseActivations(Graph& graph) { return Rewriter::ApplyToFloat32(graph, Fuse); }

}  // namespace sluice
