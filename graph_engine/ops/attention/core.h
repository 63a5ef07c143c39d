// What the attention operators share: heads, the cache of keys and values, and the steps that turn
// a row of products into weights.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ATTENTION_CORE_H_
#define SLUICE_GRAPH_ENGINE_OPS_ATTENTION_CORE_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "graph_engine/ops/attribute_reader.h"
#include "graph_engine/ops/operator.h"
#include "graph_engine/ops/scratch.h"
#include "runtime/kernels/grouped_attention.h"

namespace sluice {

// A number of heads. If the attribute is absent, that is an error unless `optional`, and gives 0.
int64_t ReadHeadCount(AttributeReader& attributes, std::string_view name, bool optional = false);

// The share of each of `heads` in `width`. Fails unless that is a whole number above 0.
absl::StatusOr<Dim> HeadSize(std::string_view what, const Dim& width, const Dim& heads);

// [batch, heads, rows, size], of a tensor that has those dimensions or [batch, rows, heads * size].
// The second form needs `heads`.
absl::StatusOr<Dims> HeadDims(std::string_view what, const TensorType& type, int64_t heads);

// The same at run time.
struct HeadTensor {
  HeadTensor(const Tensor& tensor, int64_t head_count);

  int64_t count, rows, size;
  kernels::Heads heads;
};

// Whether the HeadDims of queries, keys and values go together.
absl::Status CheckHeadsAgree(const Dims& query, const Dims& key, const Dims& value);

// For a node whose first inputs are queries, keys and values, and whose past keys are input `past`.
kernels::AttentionShape ShapeOfAttention(Tensors in, int64_t heads, int64_t key_heads, size_t past);

// That of the two products, for every key.
Work AttentionWork(const kernels::AttentionShape& shape,
                   std::string_view kernel = "grouped_attention");

// The rows of the past keys and values, which are input `first` and the next: both or neither.
// `key` and `value` are the HeadDims of the new ones.
absl::StatusOr<Dim> PastRows(InputTypes in, size_t first, const Dims& key, const Dims& value);

// The keys, or the values, of earlier runs. Each array is [batch, heads, rows, size].
struct Cache {
  const float* past = nullptr;
  int64_t past_rows = 0;
  float* present = nullptr;
  int64_t present_rows = 0;

  // Makes one head of the present: `kept` rows of the past, `rows` of `fresh`, and then zeros.
  void Extend(int64_t item, int64_t head, int64_t heads, int64_t size, int64_t kept,
              const kernels::Heads& fresh, int64_t rows) const;
};

// From an input and an output, either of which may be left out.
Cache CacheOf(const RunContext& c, size_t past, size_t present);

// It has room to join the past and the new rows of `cached_heads` heads, in case no output does.
struct AttentionScratch : Scratch {
  AttentionScratch(std::byte* memory, const kernels::AttentionShape& shape, int64_t cached_heads,
                   int threads);

  float* workspace;
  float* keys;
  float* values;
};

// Attends to the past and to the new keys and values, which are those of `problem`. Its shape
// counts both. A cache's present may be null, and its length is taken from the shape.
void AttendWithPast(kernels::GroupedAttentionProblem problem, Cache keys, Cache values,
                    absl::FunctionRef<void(const kernels::ScoreRow&)> weigh,
                    const AttentionScratch& scratch, ThreadPool& pool);

// Where `row` starts in a tensor that broadcasts to [batch, heads, queries, any number].
int64_t RowStart(const Tensor& tensor, const kernels::ScoreRow& row);

// The steps, in the order that they are taken. A scale of 0 is 1/sqrt(size).
void ScaleScores(const kernels::ScoreRow& row, float scale, int64_t size);
// cap * tanh(score / cap), unless the cap is 0.
void CapScores(const kernels::ScoreRow& row, float cap);
void AddToScores(const kernels::ScoreRow& row, const Tensor& bias);
// A softmax over the visible keys; the others get 0. A sink is one more score, for no key.
void NormalizeScores(const kernels::ScoreRow& row, Range visible,
                     std::optional<float> sink = std::nullopt);

// Copies the scores to a tensor of [batch, heads, queries, keys].
void RecordScores(const kernels::ScoreRow& row, const Tensor& out);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_ATTENTION_CORE_H_
