// Whether rows can share a run of a model, and how many.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_BATCH_LAYOUT_H_
#define SLUICE_GRAPH_ENGINE_SCORING_BATCH_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/ir/tensor_type.h"
#include "graph_engine/scoring/feed.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

struct BatchLayout {
  // The number of rows in every run, if there is no choice: because the model fixes it, or because
  // an input or output has no batch axis, which makes it 1.
  std::optional<int64_t> fixed_size;
  // Whether the first axis counts rows.
  std::vector<bool> input_has_axis;
  std::vector<bool> output_has_axis;
};

// Fails if the model needs several rows at once, and they cannot be told apart.
absl::StatusOr<BatchLayout> FindBatchLayout(std::span<const Feed> feeds,
                                            std::span<const Port> outputs);

// One input of a run, in `memory`, from its parts in rows of the same shapes.
absl::StatusOr<Tensor> StackRows(const BatchLayout& layout, size_t input,
                                 std::span<const Tensor* const> parts, Buffer& memory);

// What one row has of an output.
TensorType RowType(const TensorType& output, bool has_batch_axis);

// For a model that leaves the choice.
int64_t DefaultBatchSize(std::span<const Feed> feeds);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_BATCH_LAYOUT_H_
