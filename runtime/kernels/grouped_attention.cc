#include "runtime/kernels/grouped_attention.h"

#include <algorithm>
#include <numeric>

#include "runtime/kernels/gemm.h"
#include "runtime/kernels/vector_products.h"

namespace sluice::kernels {
namespace {

// Four tiles of Gemm. With 256 keys, their scores take 24 KiB of the first-level cache.
constexpr int64_t kQueryBlock = 24;
// Up to this many queries do not pay for packing the keys and values.
constexpr int64_t kFewQueries = 4;

using Weigh = absl::FunctionRef<void(const ScoreRow&)>;

// One key head of one item, and the query heads that share it.
class Group {
 public:
  Group(const GroupedAttentionProblem& problem, int64_t item, int64_t key_head)
      : p_(problem),
        item_(item),
        first_head_(key_head * (p_.shape.heads / p_.key_heads)),
        queries_(p_.row_starts ? p_.row_starts[item + 1] - p_.row_starts[item] : p_.shape.queries),
        count_(p_.row_starts   ? queries_
               : p_.key_counts ? p_.key_counts[item]
                               : p_.shape.keys),
        keys_{Row(p_.key, key_head, 0), count_, p_.shape.key_size, p_.key.row_stride, 1},
        values_{Row(p_.value, key_head, 0), count_, p_.shape.value_size, p_.value.row_stride, 1} {}

  void Attend(int64_t parts, int64_t part, Weigh weigh, float* scratch) const {
    // These count through all the query heads.
    const Range queries = EvenPart(p_.shape.heads / p_.key_heads * queries_, parts, part);
    // A short sequence that attends to itself goes the way that it would with padding.
    if (queries_ <= kFewQueries && count_ > queries_) {
      AttendOneByOne(queries, weigh, scratch);
    } else if (queries.size() > 0) {
      AttendInBlocks(queries, weigh, scratch);
    }
  }

 private:
  float* Row(const Heads& heads, int64_t head, int64_t row) const {
    return p_.row_starts ? heads.Row(0, head, p_.row_starts[item_] + row)
                         : heads.Row(item_, head, row);
  }

  void AttendOneByOne(Range queries, Weigh weigh, float* scores) const {
    for (int64_t next = queries.begin; next < queries.end; ++next) {
      const int64_t head = first_head_ + next / queries_;
      const int64_t query = next % queries_;
      DotWithRows(Row(p_.query, head, query), keys_, scores);
      weigh({item_, head, query, scores, count_});
      CombineRows(scores, values_, Row(p_.out, head, query));
    }
  }

  void AttendInBlocks(Range queries, Weigh weigh, float* scratch) const {
    const int64_t size = keys_.columns;
    const PackedMatrix keys = PackMatrix({keys_.data, size, count_, 1, keys_.row_stride}, scratch);
    scratch += PackedSize(size, count_);
    const PackedMatrix values = PackMatrix(values_, scratch);
    float* const scores = scratch + PackedSize(count_, values_.columns);
    const int64_t stride = PackedSize(1, count_ + 1);

    for (int64_t next = queries.begin, rows = 0; next < queries.end; next += rows) {
      const int64_t head = first_head_ + next / queries_;
      const int64_t query = next % queries_;
      rows = std::min({kQueryBlock, queries.end - next, queries_ - query});
      Gemm({RowSource::Matrix(Row(p_.query, head, query), rows, size, p_.query.row_stride), keys,
            scores, stride},
           ThreadPool::Serial());
      for (int64_t row = 0; row < rows; ++row) {
        weigh({item_, head, query + row, scores + row * stride, count_});
      }
      Gemm({RowSource::Matrix(scores, rows, count_, stride), values, Row(p_.out, head, query),
            p_.out.row_stride},
           ThreadPool::Serial());
    }
  }

  const GroupedAttentionProblem& p_;
  const int64_t item_;
  const int64_t first_head_;
  const int64_t queries_;
  const int64_t count_;  // Of keys.
  const StridedMatrix keys_;
  const StridedMatrix values_;
};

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
    Group(problem, group / problem.key_heads, group % problem.key_heads)
        .Attend(parts, task % parts, weigh, scratch + thread * workspace.rows * workspace.columns);
  });
}

}  // namespace sluice::kernels
