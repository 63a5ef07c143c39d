#include "graph_engine/ops/attention/core.h"

#include <algorithm>
#include <cmath>

#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/activation.h"
#include "runtime/kernels/arithmetic.h"
#include "runtime/kernels/normalize.h"

namespace sluice {
namespace {

using kernels::Arithmetic;
using kernels::Heads;
using kernels::ScoreRow;

// Keeps sums and products of head counts far from overflow.
constexpr int64_t kMostHeads = 1 << 20;

void Apply(const ScoreRow& row, Arithmetic operation, const float* operand, int64_t step) {
  kernels::Calculate(operation, row.scores, 1, operand, step, row.scores, row.keys);
}

}  // namespace

int64_t ReadHeadCount(AttributeReader& attributes, std::string_view name, bool optional) {
  const int64_t count = optional ? attributes.Int(name, 0) : attributes.Require<int64_t>(name);
  if (count < (optional ? 0 : 1) || count > kMostHeads) {
    attributes.Fail(InvalidArgument(name, ": expected 1 to ", kMostHeads, ", found ", count));
    return 1;
  }
  return count;
}

absl::StatusOr<Dim> HeadSize(std::string_view what, const Dim& width, const Dim& heads) {
  if (width == 0 || heads == 0 ||
      (width.is_constant() && heads.is_constant() && width.value() % heads.value() != 0)) {
    return InvalidArgument(what, ": cannot share ", width, " among ", heads, " heads");
  }
  return FloorDiv(width, heads);
}

absl::StatusOr<Dims> HeadDims(std::string_view what, const TensorType& type, int64_t heads) {
  SLUICE_RETURN_IF_ERROR(CheckRank(what, type, 3, 4));
  if (type.rank() == 3) {
    SLUICE_ASSIGN_OR_RETURN(const Dim size, HeadSize(what, type.dim(2), heads));
    return Dims{type.dim(0), heads, type.dim(1), size};
  }
  SLUICE_RETURN_IF_ERROR(HeadSize(what, type.dim(1) * type.dim(3), type.dim(1)).status());
  Dims dims = *type.dims;
  if (heads > 0) dims[1] = heads;
  SLUICE_RETURN_IF_ERROR(CheckDims(what, type, dims));
  return dims;
}

HeadTensor::HeadTensor(const Tensor& tensor, int64_t head_count)
    : count(tensor.rank() == 4 ? tensor.dim(1) : head_count),
      rows(tensor.dim(-2)),
      size(tensor.rank() == 4 ? tensor.dim(3) : tensor.dim(2) / head_count),
      heads(tensor.rank() == 4
                ? Heads::Stacked(tensor.data<float>(), count, rows, size)
                : Heads::SideBySide(tensor.data<float>(), rows, tensor.dim(2), size)) {}

absl::Status CheckHeadsAgree(const Dims& query, const Dims& key, const Dims& value) {
  if (ProvablyDifferent(key[0], query[0]) || ProvablyDifferent(key[3], query[3]) ||
      ProvablyDifferent(value[0], key[0]) || ProvablyDifferent(value[1], key[1]) ||
      ProvablyDifferent(value[2], key[2])) {
    return InvalidArgument("as [batch,heads,rows,size], queries of ", DimsToString(query),
                           ", keys of ", DimsToString(key), " and values of ", DimsToString(value),
                           " do not go together");
  }
  return HeadSize("the heads of the queries", query[1], key[1]).status();
}

kernels::AttentionShape ShapeOfAttention(Tensors in, int64_t heads, int64_t key_heads,
                                         size_t past) {
  const HeadTensor query(in[0], heads);
  const HeadTensor value(in[2], key_heads);
  return {.batch = in[0].dim(0),
          .heads = query.count,
          .queries = query.rows,
          .keys = value.rows + (in.has(past) ? in[past].dim(2) : 0),
          .key_size = query.size,
          .value_size = value.size};
}

Work AttentionWork(const kernels::AttentionShape& shape, std::string_view kernel) {
  return Computing(
      kernel, DType::kFloat32,
      {2, shape.batch, shape.heads, shape.queries, shape.keys, shape.key_size + shape.value_size});
}

absl::StatusOr<Dim> PastRows(InputTypes in, size_t first, const Dims& key, const Dims& value) {
  if (in.has(first) != in.has(first + 1)) {
    return InvalidArgument("expected both past_key and past_value or neither, found one");
  }
  if (!in.has(first)) return Dim(0);
  SLUICE_RETURN_IF_ERROR(CheckRank("past_key", in[first], 4, 4));
  const Dim& rows = in[first].dim(2);
  SLUICE_RETURN_IF_ERROR(CheckDims("past_key", in[first], {key[0], key[1], rows, key[3]}));
  SLUICE_RETURN_IF_ERROR(CheckDims("past_value", in[first + 1], {key[0], key[1], rows, value[3]}));
  return rows;
}

void Cache::Extend(int64_t item, int64_t head, int64_t heads, int64_t size, int64_t kept,
                   const Heads& fresh, int64_t rows) const {
  const int64_t index = item * heads + head;
  float* to = present + index * present_rows * size;
  to = std::copy_n(past + index * past_rows * size, kept * size, to);
  for (int64_t row = 0; row < rows; ++row) to = std::copy_n(fresh.Row(item, head, row), size, to);
  std::fill_n(to, (present_rows - kept - rows) * size, 0);
}

Cache CacheOf(const RunContext& c, size_t past, size_t present) {
  return {c.OptionalFloats(past), c.in.has(past) ? c.in[past].dim(2) : 0,
          c.out.has(present) ? c.out[present].data<float>() : nullptr,
          c.out.has(present) ? c.out[present].dim(2) : 0};
}

AttentionScratch::AttentionScratch(std::byte* memory, const kernels::AttentionShape& shape,
                                   int64_t cached_heads, int threads)
    : Scratch(memory),
      workspace(Take<float>({threads, kernels::AttentionWorkspace(shape).rows,
                             kernels::AttentionWorkspace(shape).columns})),
      keys(Take<float>({shape.batch, cached_heads, shape.keys, shape.key_size})),
      values(Take<float>({shape.batch, cached_heads, shape.keys, shape.value_size})) {}

void AttendWithPast(kernels::GroupedAttentionProblem problem, Cache keys, Cache values,
                    absl::FunctionRef<void(const ScoreRow&)> weigh, const AttentionScratch& scratch,
                    ThreadPool& pool) {
  const kernels::AttentionShape& s = problem.shape;
  const int64_t heads = problem.key_heads;
  const auto join = [&](Cache& cache, float* spare, int64_t size, Heads& fresh) {
    if (!cache.present && cache.past_rows == 0) return;
    if (!cache.present) cache.present = spare;
    cache.present_rows = s.keys;
    pool.ForRanges(s.batch * heads, s.keys * size, [&](Range range, int /*thread*/) {
      for (int64_t i = range.begin; i < range.end; ++i) {
        cache.Extend(i / heads, i % heads, heads, size, cache.past_rows, fresh,
                     s.keys - cache.past_rows);
      }
    });
    fresh = Heads::Stacked(cache.present, heads, s.keys, size);
  };
  join(keys, scratch.keys, s.key_size, problem.key);
  join(values, scratch.values, s.value_size, problem.value);
  kernels::GroupedAttention(problem, weigh, scratch.workspace, pool);
}

int64_t RowStart(const Tensor& tensor, const ScoreRow& row) {
  const int64_t position[] = {row.item, row.head, row.query, 0};
  int64_t start = 0;
  for (int64_t axis = 0; axis < tensor.rank(); ++axis) {
    const int64_t size = tensor.dim(axis);
    start = start * size + (size > 1 ? position[4 - tensor.rank() + axis] : 0);
  }
  return start;
}

void ScaleScores(const ScoreRow& row, float scale, int64_t size) {
  if (scale == 0) scale = 1 / std::sqrt(static_cast<float>(size));
  Apply(row, Arithmetic::kMultiply, &scale, 0);
}

void CapScores(const ScoreRow& row, float cap) {
  if (cap <= 0) return;
  Apply(row, Arithmetic::kDivide, &cap, 0);
  kernels::Activate({kernels::Activation::Kind::kTanh}, row.scores, row.scores, row.keys);
  Apply(row, Arithmetic::kMultiply, &cap, 0);
}

void AddToScores(const ScoreRow& row, const Tensor& bias) {
  if (row.keys == 0) return;
  Apply(row, Arithmetic::kAdd, bias.data<float>() + RowStart(bias, row),
        bias.rank() > 0 && bias.dim(-1) > 1);
}

void NormalizeScores(const ScoreRow& row, Range visible, std::optional<float> sink) {
  const int64_t end = std::clamp<int64_t>(visible.end, 0, row.keys);
  const int64_t begin = std::clamp<int64_t>(visible.begin, 0, end);
  if (sink) row.scores[end] = *sink;
  kernels::Softmax(row.scores + begin, row.scores + begin, end - begin + sink.has_value());
  std::fill(row.scores, row.scores + begin, 0);
  std::fill(row.scores + end, row.scores + row.keys, 0);
}

void RecordScores(const ScoreRow& row, const Tensor& out) {
  std::copy_n(row.scores, row.keys, out.data<float>() + RowStart(out, row));
}

}  // namespace sluice
