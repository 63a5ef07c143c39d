#include "mindrecord/loader/stages.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "mindrecord/loader/random.h"

namespace sluice::mindrecord {
namespace {

class Stride final : public Stage {
 public:
  Stride(int64_t start, int64_t step, int64_t length)
      : start_(start), step_(step), length_(length) {}

  void Map(std::span<int64_t> places) const override {
    for (int64_t& place : places) {
      place = start_ + place * step_;
      if (place >= length_) place %= length_;
    }
  }

 private:
  int64_t start_;
  int64_t step_;
  int64_t length_;
};

class List final : public Stage {
 public:
  explicit List(std::vector<int64_t> list) : list_(std::move(list)) {}

  void Map(std::span<int64_t> places) const override {
    for (int64_t& place : places) place = list_[place];
  }

 private:
  std::vector<int64_t> list_;
};

class ShuffleWithinParts final : public Stage {
 public:
  ShuffleWithinParts(std::vector<int64_t> sizes, Reshuffle reshuffle)
      : sizes_(std::move(sizes)), reshuffle_(reshuffle) {}

  void SetEpoch(int64_t epoch) override {
    if (reshuffle_.when == Reshuffle::kNever) epoch = 0;
    if (epoch == epoch_) return;
    const bool from_last = reshuffle_.when == Reshuffle::kFromLast;
    if (epoch_ < 0 || epoch < epoch_ || !from_last) {
      table_.resize(std::reduce(sizes_.begin(), sizes_.end()));
      std::iota(table_.begin(), table_.end(), 0);
      epoch_ = from_last ? -1 : epoch - 1;
    }
    while (epoch_ < epoch) {
      const auto seed = static_cast<uint32_t>(reshuffle_.seed + ++epoch_ + 1);
      std::span<uint32_t> rest = table_;
      for (const int64_t size : sizes_) {
        Permute(rest.first(size), seed);
        rest = rest.subspan(size);
      }
    }
  }

  void Map(std::span<int64_t> places) const override {
    for (int64_t& place : places) place = At(place);
  }

  int64_t At(int64_t place) const { return place < std::ssize(table_) ? table_[place] : place; }

 private:
  std::vector<int64_t> sizes_;
  Reshuffle reshuffle_;
  int64_t epoch_ = -1;  // Of the table.
  std::vector<uint32_t> table_;
};

class ShuffleParts final : public Stage {
 public:
  ShuffleParts(const std::vector<int64_t>& sizes, Reshuffle reshuffle)
      : order_({std::ssize(sizes)}, reshuffle), old_starts_(sizes.size() + 1) {
    std::partial_sum(sizes.begin(), sizes.end(), old_starts_.begin() + 1);
  }

  void SetEpoch(int64_t epoch) override {
    order_.SetEpoch(epoch);
    new_starts_ = {0};
    for (int64_t i = 0; i + 1 < std::ssize(old_starts_); ++i) {
      const int64_t part = order_.At(i);
      new_starts_.push_back(new_starts_.back() + old_starts_[part + 1] - old_starts_[part]);
    }
  }

  void Map(std::span<int64_t> places) const override {
    for (int64_t& place : places) {
      const int64_t i = std::ranges::upper_bound(new_starts_, place) - new_starts_.begin() - 1;
      place += old_starts_[order_.At(i)] - new_starts_[i];
    }
  }

 private:
  ShuffleWithinParts order_;
  // Each ends with the start of what follows the parts.
  std::vector<int64_t> old_starts_;
  std::vector<int64_t> new_starts_;
};

// All runs have one seed, so all that are whole share one table.
class ShuffleRuns final : public Stage {
 public:
  ShuffleRuns(int64_t length, int64_t run, Reshuffle reshuffle)
      : run_(run),
        last_start_(length - length % run),
        whole_({std::min(run, last_start_)}, reshuffle),
        last_({length % run}, reshuffle) {}

  void SetEpoch(int64_t epoch) override {
    whole_.SetEpoch(epoch);
    last_.SetEpoch(epoch);
  }

  void Map(std::span<int64_t> places) const override {
    for (int64_t& place : places) {
      const int64_t within = place % run_;
      place += (place < last_start_ ? whole_ : last_).At(within) - within;
    }
  }

 private:
  int64_t run_;
  int64_t last_start_;
  ShuffleWithinParts whole_;
  ShuffleWithinParts last_;
};

// Each draw has a seed of its own, and an epoch's seeds follow on from those of the last.
class Draw final : public Stage {
 public:
  Draw(int64_t count, int64_t length, uint32_t seed)
      : count_(count), length_(length), seed_(seed) {}

  void SetEpoch(int64_t epoch) override {
    first_seed_ = seed_ + 1 + static_cast<uint32_t>(epoch) * static_cast<uint32_t>(count_);
  }

  void Map(std::span<int64_t> places) const override {
    for (int64_t& place : places) place += first_seed_;
    DrawFromEachSeed(places, length_);
  }

 private:
  int64_t count_;
  int64_t length_;
  uint32_t seed_;
  uint32_t first_seed_ = 0;
};

class Classes final : public Stage {
 public:
  Classes(std::vector<std::vector<uint32_t>> classes, int64_t count, uint32_t seed)
      : classes_(std::move(classes)), count_(count), seed_(seed) {}

  void SetEpoch(int64_t epoch) override {
    chosen_.clear();
    for (std::vector<uint32_t> members : classes_) {
      const int64_t count = std::min(count_, std::ssize(members));
      ChooseToFront(members, count,
                    (uint64_t{seed_} << 32) + epoch * classes_.size() + chosen_.size());
      chosen_.emplace_back(members.begin(), members.begin() + count);
    }
  }

  void Map(std::span<int64_t> places) const override {
    for (int64_t& place : places) {
      const std::vector<uint32_t>& members = chosen_[place / count_];
      place = members[place % count_ % members.size()];
    }
  }

 private:
  std::vector<std::vector<uint32_t>> classes_;
  int64_t count_;
  uint32_t seed_;
  std::vector<std::vector<uint32_t>> chosen_;
};

}  // namespace

std::unique_ptr<Stage> StrideStage(int64_t start, int64_t step, int64_t length) {
  return std::make_unique<Stride>(start, step, length);
}

std::unique_ptr<Stage> ListStage(std::vector<int64_t> places) {
  return std::make_unique<List>(std::move(places));
}

std::unique_ptr<Stage> ShuffleWithinPartsStage(std::vector<int64_t> sizes, Reshuffle reshuffle) {
  return std::make_unique<ShuffleWithinParts>(std::move(sizes), reshuffle);
}

std::unique_ptr<Stage> ShufflePartsStage(const std::vector<int64_t>& sizes, Reshuffle reshuffle) {
  return std::make_unique<ShuffleParts>(sizes, reshuffle);
}

std::unique_ptr<Stage> ShuffleRunsStage(int64_t length, int64_t run, Reshuffle reshuffle) {
  return std::make_unique<ShuffleRuns>(length, run, reshuffle);
}

std::unique_ptr<Stage> DrawStage(int64_t count, int64_t length, uint32_t seed) {
  return std::make_unique<Draw>(count, length, seed);
}

std::unique_ptr<Stage> ClassStage(std::vector<std::vector<uint32_t>> classes, int64_t count,
                                  uint32_t seed) {
  return std::make_unique<Classes>(std::move(classes), count, seed);
}

}  // namespace sluice::mindrecord
