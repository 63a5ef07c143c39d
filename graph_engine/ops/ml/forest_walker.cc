#include "graph_engine/ops/ml/forest_walker.h"

#include <algorithm>
#include <array>
#include <utility>

#include "graph_engine/ops/ml/rows.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"

namespace sluice::ml {
namespace {

// A step is three loads that wait for one another, about 20 cycles, and a dozen instructions. So
// this many walks at once fill the time.
constexpr int64_t kLanes = 8;

// A block of rows passes through one tree after another, so that a tree is fetched once for all of
// them. Its inputs and totals should stay in the second-level cache meanwhile.
constexpr int64_t kBlockBytes = 128 << 10;

template <typename T>
class Walker final : public ForestWalker {
 public:
  Walker(Forest<T> forest, Aggregate aggregate)
      : forest_(std::move(forest)),
        aggregate_(aggregate),
        input_count_(std::ssize(forest_.inputs)),
        total_count_(forest_.target_count + 1) {}

  absl::StatusOr<int64_t> ScratchBytes(const Tensor& x, int threads) const override {
    if (forest_.last_feature >= x.dim(-1)) {
      return InvalidArgument("X: expected feature ", forest_.last_feature,
                             ", which a tree tests, found ", x.TypeString());
    }
    return threads * ThreadBytes(BlockRows(x));
  }

  void Score(const Tensor& x, std::byte* scratch, ThreadPool& pool, Sink sink) const override {
    const int64_t rows = RowCount(x);
    const int64_t block_rows = BlockRows(x);
    // A step takes about as long as 8 elements of an array, and a walk has about 8 steps.
    const int64_t tile_cost = kLanes * (64 * std::ssize(forest_.roots) + input_count_);
    pool.ForRanges(CeilDiv(rows, kLanes), tile_cost, [&](Range tiles, int thread) {
      const Block block = Carve(scratch + thread * ThreadBytes(block_rows), block_rows);
      const int64_t end = std::min(tiles.end * kLanes, rows);
      for (int64_t first = tiles.begin * kLanes; first < end; first += block_rows) {
        const int64_t count = std::min(block_rows, end - first);
        Load(x, first, count, block.inputs);
        std::fill_n(block.totals, count * total_count_, Total());
        Combine(block, count);
        for (int64_t row = 0; row < count; ++row) sink(first + row, Finish(block, row));
      }
    });
  }

 private:
  using Link = Forest<T>::Link;
  using Links = std::array<Link, kLanes>;

  struct Total {
    T value = 0;
    bool reached = false;
  };

  struct Block {
    T* inputs;      // [tile of rows, input, row of the tile]
    Total* totals;  // [row, target]
    Scores scores;
  };

  int64_t RowBytes() const { return input_count_ * sizeof(T) + total_count_ * sizeof(Total); }

  int64_t BlockRows(const Tensor& x) const {
    return RoundUp(std::min(RowCount(x), CeilDiv(kBlockBytes, RowBytes())), kLanes);
  }

  int64_t ThreadBytes(int64_t rows) const {
    return RoundUp(rows * RowBytes() + total_count_ * (sizeof(double) + sizeof(bool)), 64);
  }

  Block Carve(std::byte* memory, int64_t rows) const {
    auto* inputs = reinterpret_cast<T*>(memory);
    auto* totals = reinterpret_cast<Total*>(inputs + rows * input_count_);
    auto* values = reinterpret_cast<double*>(totals + rows * total_count_);
    auto* reached = reinterpret_cast<bool*>(values + total_count_);
    const size_t targets = forest_.target_count;
    return {inputs, totals, {{values, targets}, {reached, targets}}};
  }

  T* InputsOfRow(T* inputs, int64_t row) const {
    return inputs + row / kLanes * kLanes * input_count_ + row % kLanes;
  }

  void Load(const Tensor& x, int64_t first, int64_t count, T* inputs) const {
    VisitDType(x.dtype(), [&]<typename U>() {
      for (int64_t row = 0; row < count; ++row) {
        const U* from = x.data<U>() + (first + row) * x.dim(-1);
        T* to = InputsOfRow(inputs, row);
        for (const auto& [feature, negated] : forest_.inputs) {
          *to = static_cast<T>(from[feature]) * (negated ? -1 : 1);
          to += kLanes;
        }
      }
    });
  }

  // Follows each link to a leaf. Lane k reads the row that is k * kRowStep after that of `inputs`.
  template <int kRowStep>
  Links Walk(Links links, const T* inputs) const {
    const auto* steps = forest_.steps.data();
    Link all = -1;
    for (const Link link : links) all &= link;
    while (all >= 0) {
      all = -1;
#pragma clang loop unroll(full) vectorize(disable)
      for (int lane = 0; lane < kLanes; ++lane) {
        // A lane that is at a leaf takes step 0, and drops the result.
        const Link at_leaf = links[lane] >> 31;
        const auto& step = steps[static_cast<uint32_t>(links[lane] & ~at_leaf)];
        const Link next =
            step.next[inputs[step.input * kLanes + lane * kRowStep] <= step.threshold];
        links[lane] = (links[lane] & at_leaf) | (next & ~at_leaf);
        all &= links[lane];
      }
    }
    return links;
  }

  template <typename Merge>
  void CombineWith(const Block& block, int64_t rows, const Merge& merge) const {
    const auto take = [&](Link leaf, int64_t row) {
      for (const auto* weight = &forest_.weights[~leaf];; ++weight) {
        Total& total = block.totals[row * total_count_ + weight->target];
        total = {merge(total, weight->value), true};
        if (weight->is_last) break;
      }
    };
    // In a whole tile, the lanes are rows.
    const int64_t tiled = rows / kLanes * kLanes;
    for (size_t tree = 0; tiled > 0 && tree < forest_.roots.size(); ++tree) {
      Links roots;
      roots.fill(forest_.roots[tree]);
      for (int64_t row = 0; row < tiled; row += kLanes) {
        const Links leaves = Walk<1>(roots, block.inputs + row * input_count_);
        for (int lane = 0; lane < kLanes; ++lane) take(leaves[lane], row + lane);
      }
    }
    // For the other rows, they are trees.
    for (int64_t tree = 0; tiled < rows && tree < std::ssize(forest_.roots); tree += kLanes) {
      const int64_t count = std::min(kLanes, std::ssize(forest_.roots) - tree);
      Links roots;
      roots.fill(-1);
      std::copy_n(&forest_.roots[tree], count, roots.begin());
      for (int64_t row = tiled; row < rows; ++row) {
        const Links leaves = Walk<0>(roots, InputsOfRow(block.inputs, row));
        for (int lane = 0; lane < count; ++lane) take(leaves[lane], row);
      }
    }
  }

  void Combine(const Block& block, int64_t rows) const {
    if (aggregate_ == Aggregate::kSum || aggregate_ == Aggregate::kAverage) {
      CombineWith(block, rows, [](Total total, T weight) { return total.value + weight; });
      return;
    }
    CombineWith(block, rows, [&](Total total, T weight) {
      const bool wins = aggregate_ == Aggregate::kMin ? weight < total.value : weight > total.value;
      return wins || !total.reached ? weight : total.value;
    });
  }

  const Scores& Finish(const Block& block, int64_t row) const {
    for (int64_t target = 0; target < forest_.target_count; ++target) {
      Total total = block.totals[row * total_count_ + target];
      if (aggregate_ == Aggregate::kAverage && total.reached) total.value /= forest_.roots.size();
      block.scores.values[target] = total.value;
      block.scores.reached[target] = total.reached;
    }
    return block.scores;
  }

  Forest<T> forest_;
  Aggregate aggregate_;
  int64_t input_count_;
  int64_t total_count_;
};

template <typename T>
absl::StatusOr<std::unique_ptr<ForestWalker>> MakeWalker(const Trees& trees, Aggregate aggregate) {
  SLUICE_ASSIGN_OR_RETURN(Forest<T> forest, Forest<T>::Build(trees));
  return std::make_unique<Walker<T>>(std::move(forest), aggregate);
}

}  // namespace

absl::StatusOr<std::unique_ptr<ForestWalker>> ForestWalker::Make(const Trees& trees,
                                                                 Aggregate aggregate, DType input) {
  return input == DType::kFloat64 ? MakeWalker<double>(trees, aggregate)
                                  : MakeWalker<float>(trees, aggregate);
}

}  // namespace sluice::ml
