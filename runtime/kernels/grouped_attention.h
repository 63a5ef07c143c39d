// Attention in its general form: heads in any layout, several query heads to a key head, and a
// caller who turns each row of products into weights. attention.h has the commonest case.
#ifndef SLUICE_RUNTIME_KERNELS_GROUPED_ATTENTION_H_
#define SLUICE_RUNTIME_KERNELS_GROUPED_ATTENTION_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::kernels {

struct AttentionShape {
  int64_t batch = 1;
  int64_t heads = 1;
  int64_t queries = 1;
  int64_t keys = 1;
  int64_t key_size = 1;
  int64_t value_size = 1;
};

// A contiguous vector for each item of a batch, head and row.
struct Heads {
  float* data = nullptr;
  int64_t item_stride = 0;
  int64_t head_stride = 0;
  int64_t row_stride = 0;

  // [batch, rows, width], where the heads lie side by side at the start of each row.
  static Heads SideBySide(float* data, int64_t rows, int64_t width, int64_t size) {
    return {data, rows * width, size, width};
  }
  // [batch, heads, rows, size]
  static Heads Stacked(float* data, int64_t heads, int64_t rows, int64_t size) {
    return {data, heads * rows * size, rows * size, size};
  }

  float* Row(int64_t item, int64_t head, int64_t row) const {
    return data + item * item_stride + head * head_stride + row * row_stride;
  }
};

// The products of one query with its keys. There is room for one more after them.
struct ScoreRow {
  int64_t item, head, query;
  float* scores;
  int64_t keys;
};

struct GroupedAttentionProblem {
  AttentionShape shape;
  int64_t key_heads = 1;  // Divides the number of heads. Neighbours share one.
  Heads query, key, value, out;
  // Optional. By item: how many of the keys there are. The others are never read.
  const int64_t* key_counts = nullptr;
  // Optional. The queries and keys of item i are then the rows of the first item from number
  // row_starts[i] up to row_starts[i + 1], and the shape has the most of any item.
  const int64_t* row_starts = nullptr;
};

// Each thread needs `rows` times `columns` floats of scratch.
struct AttentionWorkspace {
  explicit AttentionWorkspace(const AttentionShape& shape);

  int64_t rows, columns;
};

void GroupedAttention(const GroupedAttentionProblem& problem,
                      absl::FunctionRef<void(const ScoreRow&)> weigh, float* scratch,
                      ThreadPool& pool);

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_GROUPED_ATTENTION_H_
