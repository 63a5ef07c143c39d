#include "mindrecord/loader/order.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "mindrecord/loader/random.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

// MindSpore's figures.
constexpr int64_t kMostRowsShuffledGlobally = 100'000'000;
constexpr int64_t kPartialRun = 1'000'000;

// The block of `rank`, when the first `offset` ranks have each had a row already.
Range BlockAfterOffset(int64_t length, int64_t ranks, int64_t rank, int64_t offset) {
  const int64_t total = length + offset;
  const auto start = [&](int64_t r) {
    return total / ranks * r + std::min(r, total % ranks) - std::min(r, offset);
  };
  return {start(rank), start(rank + 1)};
}

bool IsDistributed(const Sampler& sampler) {
  return std::holds_alternative<DistributedSampler>(sampler.kind);
}

}  // namespace

absl::Status CheckCount(std::string_view name, int64_t value, int64_t least, int64_t most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return InvalidArgument(name, ": expected ", least, " to ", most, ", found ", value);
}

// Adds the stages of one sampler to an order, whose size it keeps that of the list so far.
class Order::Builder {
 public:
  Builder(const Population& population, std::span<const Sampler> chain, size_t index, uint32_t seed,
          Order& order)
      : population_(population),
        limit_(chain[index].num_samples),
        is_first_(index == 0),
        feeds_ranks_(std::ranges::any_of(chain.subspan(index + 1), IsDistributed)),
        seed_(seed),
        stages_(order.stages_),
        size_(order.size_) {}

  absl::Status operator()(const SequentialSampler& sampler) {
    SLUICE_RETURN_IF_ERROR(CheckCount("start_index", sampler.start, 0));
    Add(StrideStage(sampler.start, 1, size_), std::max<int64_t>(size_ - sampler.start, 0));
    return absl::OkStatus();
  }

  absl::Status operator()(const RandomSampler& sampler) {
    if (sampler.replacement &&
        (sampler.shuffle == Shuffle::kGlobal || sampler.shuffle == Shuffle::kAdaptive)) {
      SLUICE_RETURN_IF_ERROR(CheckCount("rows to draw from", size_, 0, kMaxPermuted));
      const int64_t count = size_ > 0 ? limit_.value_or(size_) : 0;
      Add(DrawStage(count, size_, seed_), count);
      return absl::OkStatus();
    }
    SLUICE_ASSIGN_OR_RETURN(const Shuffle shuffle, Resolve(sampler.shuffle));
    Reshuffle::When when = shuffle == Shuffle::kPartial ? Reshuffle::kAfresh : Reshuffle::kFromLast;
    // Ranks divide one list in all epochs, unless that would leave some rows out for good.
    if (feeds_ranks_ && limit_.value_or(size_) >= size_) when = Reshuffle::kNever;
    SLUICE_RETURN_IF_ERROR(AddShuffle(shuffle, when));
    Cut(size_);
    if (shuffle == Shuffle::kPartial) AddRuns(when);
    return absl::OkStatus();
  }

  absl::Status operator()(const SubsetSampler& sampler) {
    if (size_ == 0 && !sampler.indices.empty()) {
      return InvalidArgument("indices: expected rows to pick from, found none");
    }
    std::vector<int64_t> places = sampler.indices;
    for (int64_t& place : places) place = (place % size_ + size_) % size_;
    Add(ListStage(std::move(places)), std::ssize(sampler.indices));
    return AddShuffle(sampler.shuffle ? Shuffle::kGlobal : Shuffle::kNone, Reshuffle::kNever);
  }

  absl::Status operator()(const PkSampler& sampler) {
    if (!is_first_) return InvalidArgument("expected no child sampler for a PK sampler, found one");
    SLUICE_RETURN_IF_ERROR(CheckCount("num_val", sampler.rows_per_class, 1, kMaxPermuted));
    SLUICE_RETURN_IF_ERROR(CheckCount("rows to sort into classes", size_, 0, kMaxPermuted));
    SLUICE_ASSIGN_OR_RETURN(std::vector<std::vector<uint32_t>> classes,
                            population_.classes(sampler.class_column));
    const int64_t size = std::ssize(classes) * sampler.rows_per_class;
    SLUICE_RETURN_IF_ERROR(CheckCount("rows of all classes", size, 0));
    Add(ClassStage(std::move(classes), sampler.rows_per_class, seed_), size);
    return AddShuffle(sampler.shuffle ? Shuffle::kGlobal : Shuffle::kNone, Reshuffle::kAfresh);
  }

  absl::Status operator()(const DistributedSampler& sampler) {
    const int64_t ranks = sampler.num_shards;
    const int64_t rank = sampler.shard_id;
    SLUICE_RETURN_IF_ERROR(CheckCount("num_shards", ranks, 1));
    SLUICE_RETURN_IF_ERROR(CheckCount("shard_id", rank, 0, ranks - 1));
    SLUICE_RETURN_IF_ERROR(CheckCount("offset", sampler.offset.value_or(0), 0, ranks));
    if (is_first_ && population_.num_padded > 0 && size_ % ranks != 0) {
      return InvalidArgument("num_padded: expected the rows and the padded rows to divide among ",
                             ranks, " shards, found ", size_ - population_.num_padded, " and ",
                             population_.num_padded);
    }
    SLUICE_ASSIGN_OR_RETURN(const Shuffle shuffle, Resolve(sampler.shuffle));
    SLUICE_RETURN_IF_ERROR(AddShuffle(shuffle, Reshuffle::kAfresh));
    const int64_t share = CeilDiv(size_, ranks);
    if (sampler.offset) {
      const Range block = BlockAfterOffset(size_, ranks, rank, *sampler.offset);
      Add(StrideStage(block.begin, 1, size_), block.size());
    } else if (sampler.assignment == DistributedSampler::Assignment::kBlock) {
      Add(StrideStage(rank * share, 1, size_), share);
    } else {
      Add(StrideStage(rank, ranks, size_), share);
    }
    if (shuffle == Shuffle::kPartial) AddRuns(Reshuffle::kAfresh);
    return absl::OkStatus();
  }

 private:
  void Cut(int64_t size) { size_ = std::min(size, limit_.value_or(size)); }

  void Add(std::unique_ptr<Stage> stage, int64_t size) {
    stages_.push_back(std::move(stage));
    Cut(size);
  }

  absl::StatusOr<Shuffle> Resolve(Shuffle shuffle) const {
    if (shuffle == Shuffle::kAdaptive) {
      return is_first_ && size_ > kMostRowsShuffledGlobally ? Shuffle::kPartial : Shuffle::kGlobal;
    }
    if (shuffle == Shuffle::kNone || shuffle == Shuffle::kGlobal) return shuffle;
    if (!is_first_) {
      return InvalidArgument("shuffle: expected none or a global one for a sampler with a child, ",
                             "found one that goes by files");
    }
    if (shuffle != Shuffle::kPartial && limit_) {
      return InvalidArgument("num_samples: expected none with a shuffle of files or within files, ",
                             "found ", *limit_);
    }
    return shuffle;
  }

  // Of a partial shuffle, this is the first half, and AddRuns is the second.
  absl::Status AddShuffle(Shuffle shuffle, Reshuffle::When when) {
    if (shuffle == Shuffle::kNone) return absl::OkStatus();
    if (shuffle == Shuffle::kFiles || shuffle == Shuffle::kPartial) {
      stages_.push_back(ShufflePartsStage(population_.file_rows, {seed_, when}));
      return absl::OkStatus();
    }
    SLUICE_RETURN_IF_ERROR(
        CheckCount("rows to shuffle, other than partially", size_, 0, kMaxPermuted));
    stages_.push_back(ShuffleWithinPartsStage(
        shuffle == Shuffle::kInFile ? population_.file_rows : std::vector{size_}, {seed_, when}));
    return absl::OkStatus();
  }

  void AddRuns(Reshuffle::When when) {
    stages_.push_back(ShuffleRunsStage(size_, kPartialRun, {seed_, when}));
  }

  const Population& population_;
  std::optional<int64_t> limit_;
  bool is_first_;
  bool feeds_ranks_;
  uint32_t seed_;
  std::vector<std::unique_ptr<Stage>>& stages_;
  int64_t& size_;
};

absl::StatusOr<Order> Order::Create(const Population& population, std::span<const Sampler> samplers,
                                    uint32_t seed) {
  SLUICE_RETURN_IF_ERROR(CheckCount("num_padded", population.num_padded, 0));
  Order order;
  order.size_ =
      std::reduce(population.file_rows.begin(), population.file_rows.end(), population.num_padded);
  for (size_t i = 0; i < samplers.size(); ++i) {
    SLUICE_RETURN_IF_ERROR(CheckCount("num_samples", samplers[i].num_samples.value_or(1), 1));
    Builder builder(population, samplers, i, seed, order);
    SLUICE_RETURN_IF_ERROR(std::visit(builder, samplers[i].kind));
  }
  return order;
}

void Order::SetEpoch(int64_t epoch) {
  if (std::exchange(epoch_, epoch) == epoch) return;
  for (const std::unique_ptr<Stage>& stage : stages_) stage->SetEpoch(epoch);
}

void Order::Map(std::span<int64_t> places) const {
  for (const std::unique_ptr<Stage>& stage : std::views::reverse(stages_)) stage->Map(places);
}

}  // namespace sluice::mindrecord
