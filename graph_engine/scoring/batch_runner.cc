#include "graph_engine/scoring/batch_runner.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/spans/span.h"

namespace sluice {
namespace {

Tensor RowOf(const Tensor& batch, int64_t row) {
  if (IsContainer(batch.dtype())) return *batch.items()[row];
  const Shape shape(batch.shape().begin() + 1, batch.shape().end());
  return {batch.dtype(), shape, batch.bytes() + row * NumElements(shape) * SizeOf(batch.dtype())};
}

}  // namespace

BatchRunner::BatchRunner(const Model& model, BatchLayout layout, int threads)
    : layout_(std::move(layout)),
      pool_(threads),
      runner_(model, pool_),
      stacks_(model.inputs().size()) {}

void BatchRunner::Run(std::span<const Inputs> rows, OnRow on_row) {
  const auto by_shapes = [&](size_t a, size_t b) {
    return std::ranges::lexicographical_compare(rows[a], rows[b], std::less<>(), &Tensor::shape,
                                                &Tensor::shape);
  };
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, by_shapes);
  for (auto begin = order.begin(); begin != order.end();) {
    const auto end = std::upper_bound(begin, order.end(), *begin, by_shapes);
    RunGroup(rows, {begin, end}, on_row);
    begin = end;
  }
}

void BatchRunner::RunGroup(std::span<const Inputs> rows, std::span<const size_t> group,
                           OnRow on_row) {
  const absl::StatusOr<std::span<const Tensor>> outputs = StackAndRun(rows, group);
  if (!outputs.ok()) {
    if (group.size() == 1) return on_row(group.front(), outputs);
    // Halving finds the rows at fault.
    RunGroup(rows, group.first(group.size() / 2), on_row);
    RunGroup(rows, group.subspan(group.size() / 2), on_row);
    return;
  }
  SLUICE_SPAN("scoring", "format", std::ssize(group));
  std::vector<Tensor> parts(outputs->size());
  for (size_t row = 0; row < group.size(); ++row) {
    for (size_t i = 0; i < parts.size(); ++i) {
      parts[i] = layout_.output_has_axis[i] ? RowOf((*outputs)[i], row) : (*outputs)[i];
    }
    on_row(group[row], std::span<const Tensor>(parts));
  }
}

absl::StatusOr<std::span<const Tensor>> BatchRunner::StackAndRun(std::span<const Inputs> rows,
                                                                 std::span<const size_t> group) {
  SLUICE_SPAN("scoring", "infer", std::ssize(group));
  const int64_t size = layout_.fixed_size.value_or(std::ssize(group));
  Inputs inputs;
  std::vector<const Tensor*> parts(group.size());
  for (size_t i = 0; i < stacks_.size(); ++i) {
    std::ranges::transform(group, parts.begin(), [&](size_t row) { return &rows[row][i]; });
    SLUICE_ASSIGN_OR_RETURN(inputs.emplace_back(), StackRows(layout_, i, parts, stacks_[i]));
  }
  SLUICE_ASSIGN_OR_RETURN(const std::span<const Tensor> outputs, runner_.Run(inputs));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (layout_.output_has_axis[i] && (outputs[i].rank() == 0 || outputs[i].dim(0) != size)) {
      return InvalidArgument("expected output ", i, " to have a first axis of ", size,
                             " rows, found ", outputs[i].TypeString());
    }
  }
  return outputs;
}

}  // namespace sluice
