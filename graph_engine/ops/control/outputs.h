// How operators that size their own outputs hand over what a subgraph or a container holds.
#ifndef SLUICE_GRAPH_ENGINE_OPS_CONTROL_OUTPUTS_H_
#define SLUICE_GRAPH_ENGINE_OPS_CONTROL_OUTPUTS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "graph_engine/ops/operator.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/tensor/buffer.h"

namespace sluice {

// Makes output `index` a copy of `tensor`. What its elements point at must be owned by it, or last
// until the run ends.
absl::Status SetOutput(const RunContext& c, size_t index, const Tensor& tensor);

// The steps of a subgraph state their own work, which leaves the copying of its results.
inline Work SubgraphWork(Tensors out) { return {.kernel = "subgraph", .bytes = 2 * BytesOf(out)}; }

// The results that a loop's body gives for one output, to be joined along a new first axis.
class Stack {
 public:
  // `item` is what is known of each, which gives the shape of an empty stack.
  explicit Stack(const TensorType& item);

  absl::Status Push(const RunContext& c, const Tensor& item);
  // Adds items of zeros until there are `count`.
  void PadTo(int64_t count) { count_ = count; }

  // `lead` replaces the first axis, and multiplies to its size. The first axis then moves to
  // `axis`, and is reversed if `reverse`.
  absl::Status Finish(const RunContext& c, size_t output, const Shape& lead, int64_t axis = 0,
                      bool reverse = false);

 private:
  absl::Status Grow(int64_t count);

  Tensor type_;  // Of an item. It has no data.
  bool has_item_ = false;
  int64_t count_ = 0;
  int64_t filled_ = 0;  // In bytes.
  Buffer buffer_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_CONTROL_OUTPUTS_H_
