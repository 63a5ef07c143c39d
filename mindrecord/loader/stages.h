// The steps that samplers are made of. Each is a list of places in the list before it, and only
// those that shuffle row by row keep anything for each row.
#ifndef SLUICE_MINDRECORD_LOADER_STAGES_H_
#define SLUICE_MINDRECORD_LOADER_STAGES_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace sluice::mindrecord {

class Stage {
 public:
  virtual ~Stage() = default;

  // Comes before Map. Epochs count from 0, and may be set in any order.
  virtual void SetEpoch(int64_t /*epoch*/) {}
  // Replaces each place in this stage's list with what the list has there. Thread-safe.
  virtual void Map(std::span<int64_t> places) const = 0;
};

// How a shuffle changes with the epoch. Epoch e is seeded with `seed` + e + 1.
struct Reshuffle {
  enum When : uint8_t {
    kNever,     // All epochs are as the first.
    kAfresh,    // Each shuffles the list as it was at the start.
    kFromLast,  // Each shuffles what the last one left.
  };

  uint32_t seed = 0;
  When when = kAfresh;
};

// `start`, `start` + `step`, ..., modulo `length`.
std::unique_ptr<Stage> StrideStage(int64_t start, int64_t step, int64_t length);
std::unique_ptr<Stage> ListStage(std::vector<int64_t> places);

// In these two, `sizes` cut the start of a list into parts, and what follows them stays in place.
std::unique_ptr<Stage> ShuffleWithinPartsStage(std::vector<int64_t> sizes, Reshuffle reshuffle);
std::unique_ptr<Stage> ShufflePartsStage(const std::vector<int64_t>& sizes, Reshuffle reshuffle);
// Shuffles within each `run` places of `length`.
std::unique_ptr<Stage> ShuffleRunsStage(int64_t length, int64_t run, Reshuffle reshuffle);

// `count` draws with replacement from `length` places.
std::unique_ptr<Stage> DrawStage(int64_t count, int64_t length, uint32_t seed);
// `count` members of each class in turn. They repeat only in a class that has fewer.
std::unique_ptr<Stage> ClassStage(std::vector<std::vector<uint32_t>> classes, int64_t count,
                                  uint32_t seed);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_LOADER_STAGES_H_
