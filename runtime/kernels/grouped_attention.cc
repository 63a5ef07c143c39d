#include "runtime/kernels/grouped_attention.h"

#include <algorithm>
#include <numeric>

#include "runtime/kernels/gemm.h"

namespace sluice::kernels {
namespace {

// Four tiles of Gemm.
constexpr int64_t kQueryBlock = 24;

// `queries` counts through all the query heads of one key head, which is packed just once.
void AttendGroup(const GroupedAttentionProblem& p, absl::FunctionRef<void(const ScoreRow&)> weigh,
                 int64_t item, int64_t key_head, Range queries, float* scratch) {
  const AttentionShape& s = p.shape;
  const int64_t count = p.key_counts ? p.key_counts[item] : s.keys;
  const PackedMatrix keys =
      PackMatrix({p.key.Row(item, key_head, 0), s.key_size, count, 1, p.key.row_stride}, scratch);
  scratch += PackedSize(s.key_size, count);
  const PackedMatrix values = PackMatrix(
      {p.value.Row(item, key_head, 0), count, s.value_size, p.value.row_stride, 1}, scratch);
  float* const scores = scratch + PackedSize(count, s.value_size);
  const int64_t stride = PackedSize(1, count + 1);

  for (int64_t next = queries.begin, rows = 0; next < queries.end; next += rows) {
    const int64_t head = key_head * (s.heads / p.key_heads) + next / s.queries;
    const int64_t query = next % s.queries;
    rows = std::min({kQueryBlock, queries.end - next, s.queries - query});
    Gemm({RowSource::Matrix(p.query.Row(item, head, query), rows, s.key_size, p.query.row_stride),
          keys, scores, stride},
         ThreadPool::Serial());
    for (int64_t row = 0; row < rows; ++row) {
      weigh({item, head, query + row, scores + row * stride, count});
    }
    Gemm({RowSource::Matrix(scores, rows, count, stride), values, p.out.Row(item, head, query),
          p.out.row_stride},
         ThreadPool::Serial());
  }
}

}  // namespace

// Enough for the packed keys, the packed values and a block of scores.
AttentionWorkspace::AttentionWorkspace(const AttentionShape& shape)
    : rows(shape.key_size + PackedSize(1, shape.value_size) + kQueryBlock),
      columns(PackedSize(1, shape.keys + 1)) {}

void GroupedAttention(const GroupedAttentionProblem& problem,
                      absl::FunctionRef<void(const ScoreRow&)> weigh, float* scratch,
                      ThreadPool& pool) {
  const AttentionShape& s = problem.shape;
  const int64_t groups = s.batch * problem.key_heads;
  if (groups == 0) return;
  const int64_t queries = s.heads / problem.key_heads * s.queries;
  // A group is split, and so packed again, only as far as giving every thread a fair share needs.
  const int64_t wanted =
      groups >= 8 * pool.threads() ? 1 : pool.threads() / std::gcd<int64_t>(groups, pool.threads());
  const int64_t parts = std::min(wanted, CeilDiv(queries, kQueryBlock / 4));
  const AttentionWorkspace workspace(s);
  pool.ForEach(groups * parts, [&](int64_t task, int thread) {
    const int64_t group = task / parts;
    AttendGroup(problem, weigh, group / problem.key_heads, group % problem.key_heads,
                EvenPart(queries, parts, task % parts),
                scratch + thread * workspace.rows * workspace.columns);
  });
}

}  // namespace sluice::kernels
