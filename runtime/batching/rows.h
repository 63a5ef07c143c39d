// Joining the rows of several jobs into one batch, and parting its results.
#ifndef SLUICE_RUNTIME_BATCHING_ROWS_H_
#define SLUICE_RUNTIME_BATCHING_ROWS_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/batching/predictor.h"
#include "runtime/tensor/tensor.h"

namespace sluice::batching {

// Fails unless their number, types and fixed sizes are those of `specs`.
absl::Status CheckTensors(std::span<const TensorSpec> specs, std::span<const Tensor> tensors);

// Each free size of `spec` is `free_size`.
absl::StatusOr<Tensor> Zeros(const TensorSpec& spec, int64_t free_size = 1);

struct RowKind {
  // Jobs with equal keys have rows of the same shapes, and may share a batch if they can merge.
  std::string key;
  int64_t rows = 1;
  bool can_merge = false;
};

// `inputs` have passed CheckTensors.
RowKind KindOfRows(std::span<const TensorSpec> specs, std::span<const Tensor> inputs);

// `parts` differ only in the size of `axis`. Strings still point into them.
absl::StatusOr<Tensor> Concatenate(std::span<const Tensor* const> parts, int axis);

// A tensor for each count. Fails unless `whole` has that many rows in all. Along the first axis the
// parts share its memory.
absl::StatusOr<std::vector<Tensor>> SplitRows(const Tensor& whole, int axis,
                                              std::span<const int64_t> counts);

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_ROWS_H_
