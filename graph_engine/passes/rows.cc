#include "graph_engine/passes/rows.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "graph_engine/ops/math/activation.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/passes/match.h"

namespace sluice {
namespace {

constexpr size_t kResidual = 3;

// Whether it broadcasts over the first two axes of `result`.
bool IsSameForAllRows(const Value* value, const Value* result) {
  const int64_t leading = std::max<int64_t>(value->type.rank() - result->type.rank() + 2, 0);
  return Product(std::span(*value->type.dims).first(leading)) == 1;
}

// It takes each input at the place of its result, or along the axes after the rows.
bool Broadcasts(const Node& node) {
  constexpr std::string_view kOperators[] = {"Add",  "Sub",        "Mul", "Div", "Pow",
                                             "Sqrt", "Reciprocal", "Neg", "Cast"};
  if (node.op == "LayerNormalization" || node.op == "RMSNormalization") {
    return FromFront(node.attribute<int64_t>("axis", -1), node.output()->type.rank()) >= 2;
  }
  return std::ranges::count(kOperators, node.op) > 0 || AsActivation(node);
}

bool WorksWithinRowsOfFirstInput(const Node& node) {
  if (node.op == "ReduceMean") return ReducedAxes(node).value_or(Shape{0}).front() >= 2;
  return node.op == "Reshape" && node.input(0)->type.rank() >= 3 &&
         std::ranges::all_of(std::span(*node.output()->type.dims).subspan(2),
                             [](const Dim& size) { return size.is_constant() && size != 0; });
}

}  // namespace

bool SameRows(const Value* a, const Value* b) {
  const auto has_rows = [](const Value* v) { return v->type.has_rank() && v->type.rank() >= 2; };
  return has_rows(a) && has_rows(b) && a->type.dim(0) == b->type.dim(0) &&
         a->type.dim(1) == b->type.dim(1);
}

std::vector<size_t> RowInputs(const Node& node) {
  const Value* result = node.output();
  if (node.outputs.size() > 1 || result->type.dtype != DType::kFloat32 ||
      !result->type.has_rank() || result->type.rank() < 3) {
    return {};
  }
  if (IsLinear(node)) {
    return node.input(kResidual) ? std::vector<size_t>{0, kResidual} : std::vector<size_t>{0};
  }
  if (WorksWithinRowsOfFirstInput(node) && SameRows(node.input(0), result)) return {0};
  if (!Broadcasts(node)) return {};
  std::vector<size_t> inputs;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Value* input = node.input(i);
    if (HasRank(input, result->type.rank()) && SameRows(input, result)) {
      inputs.push_back(i);
    } else if (input && !IsSameForAllRows(input, result)) {
      return {};
    }
  }
  return inputs;
}

Tensor ShapeForAnyRows(const Node& reshape) {
  const TensorType& type = reshape.output()->type;
  Shape shape = {0, 0};
  for (int64_t axis = 2; axis < type.rank(); ++axis) shape.push_back(type.dim(axis).value());
  return Tensor::From({type.rank()}, shape);
}

bool IsLinear(const Node& node) {
  return node.op == "sluice.Linear" || node.op == "sluice.QuantizedLinear";
}

}  // namespace sluice
