#include "graph_engine/passes/match.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "graph_engine/ops/shapes.h"

namespace sluice {
namespace {

bool AddsNoDimension(const Value* constant, const Value* x) {
  return constant->type.rank() == 0 ||
         (x->type.has_rank() && constant->type.rank() <= x->type.rank());
}

std::optional<WithScalar> MatchScalar(Value* x, Value* constant) {
  const std::optional<float> scalar = ScalarOf(constant);
  if (!scalar || !AddsNoDimension(constant, x)) return std::nullopt;
  return WithScalar{x, *scalar};
}

}  // namespace

bool IsFloatConstant(const Value* value) {
  return value && value->is_constant() && value->type.dtype == DType::kFloat32;
}

const Node* Producer(const Value* value, std::string_view op) {
  return value && value->producer() && value->producer()->op == op ? value->producer() : nullptr;
}

const Node* SoleProducer(const Value* value, std::string_view op) {
  return value && value->use_count() == 1 ? Producer(value, op) : nullptr;
}

std::optional<float> ScalarOf(const Value* value) {
  if (!IsFloatConstant(value) || value->constant().size() != 1) return std::nullopt;
  return *value->constant().data<float>();
}

bool IsClose(float a, float b) { return std::abs(a - b) <= 5e-6F * std::abs(b); }

std::optional<WithScalar> AsScaled(const Value* value) {
  const Node* div = Producer(value, "Div");
  if (!div) return EitherOrder(Producer(value, "Mul"), MatchScalar);
  const std::optional<WithScalar> quotient = MatchScalar(div->input(0), div->input(1));
  if (!quotient || !std::isnormal(1 / quotient->scalar)) return std::nullopt;
  return WithScalar{quotient->x, 1 / quotient->scalar};
}

std::optional<WithScalar> AsShifted(const Value* value) {
  return EitherOrder(Producer(value, "Add"), MatchScalar);
}

bool SameDims(const Value* a, const Value* b) {
  return a && b && a->type.has_rank() && a->type.dims == b->type.dims;
}

bool HasRank(const Value* value, int64_t rank) {
  return value && value->type.has_rank() && value->type.rank() == rank;
}

std::optional<Shape> Permutation(const Node* node) {
  if (!node || node->op != "Transpose" || !node->output()->type.has_rank()) return std::nullopt;
  Shape reversed;
  for (int64_t axis = node->output()->type.rank(); axis-- > 0;) reversed.push_back(axis);
  return node->attribute("perm", reversed);
}

std::optional<Shape> ReducedAxes(const Node& node) {
  if (!node.input(1) || !node.input(0)->type.has_rank()) return std::nullopt;
  std::optional<Shape> axes = node.input(1)->type.StaticIntegers();
  if (!axes || axes->empty()) return std::nullopt;
  for (int64_t& axis : *axes) axis = FromFront(axis, node.input(0)->type.rank());
  std::ranges::sort(*axes);
  return axes;
}

std::optional<Tensor> AsLastAxisVector(const Value* constant, const Value* x) {
  if (!IsFloatConstant(constant) || !x->type.has_rank() || x->type.rank() == 0 ||
      !x->type.dim(-1).is_constant() || !AddsNoDimension(constant, x)) {
    return std::nullopt;
  }
  const Tensor& tensor = constant->constant();
  const int64_t size = x->type.dim(-1).value();
  if (size > kMaxVectorSize) return std::nullopt;
  if (tensor.size() == 1) return Tensor::From({size}, std::vector(size, *tensor.data<float>()));
  if (tensor.size() != size || tensor.dim(-1) != size) return std::nullopt;
  return tensor.Reshaped({size});
}

}  // namespace sluice
