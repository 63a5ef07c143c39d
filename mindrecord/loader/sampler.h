// Which rows an epoch has, and in what order. docs/record_loading.md gives the exact orders.
//
// A sampler picks from a list: the first of a chain from all rows, and each later one from what the
// one before it picked. (MindSpore calls the one before it its child.)
#ifndef SLUICE_MINDRECORD_LOADER_SAMPLER_H_
#define SLUICE_MINDRECORD_LOADER_SAMPLER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace sluice::mindrecord {

// Those that go by files are for the first sampler of a chain.
enum class Shuffle : uint8_t {
  kNone,
  kGlobal,
  kFiles,     // The files are shuffled, and each one's rows stay in order.
  kInFile,    // The files stay in order, and each one's rows are shuffled.
  kPartial,   // The files are shuffled, and then each run of a million rows.
  kAdaptive,  // kGlobal up to 100 million rows, and kPartial beyond.
};

struct SequentialSampler {
  int64_t start = 0;
};

struct RandomSampler {
  // Rows are drawn one by one, so they repeat, and `num_samples` may exceed their number. Only
  // kGlobal and kAdaptive heed this.
  bool replacement = false;
  Shuffle shuffle = Shuffle::kAdaptive;
};

// With `shuffle`, this is MindSpore's SubsetRandomSampler. All epochs are alike.
struct SubsetSampler {
  // Taken modulo the length of the list, so -1 is its last row.
  std::vector<int64_t> indices;
  bool shuffle = false;
};

// The same number of rows from each class. It must be the first of its chain.
struct PkSampler {
  int64_t rows_per_class = 1;
  bool shuffle = false;
  std::string class_column = "label";  // An index field.
};

// One rank's share of a list that all ranks shuffle alike.
struct DistributedSampler {
  enum class Assignment : uint8_t { kStride, kBlock };

  int64_t num_shards = 1;
  int64_t shard_id = 0;
  Shuffle shuffle = Shuffle::kAdaptive;
  // Shares are equal, and what is short is taken from the start of the list.
  Assignment assignment = Assignment::kStride;
  // If set, shares are blocks that repeat no row, and the longer ones begin at this rank.
  std::optional<int64_t> offset;
};

struct Sampler {
  std::variant<SequentialSampler, RandomSampler, SubsetSampler, PkSampler, DistributedSampler> kind;
  // The most rows that it picks. Positive.
  std::optional<int64_t> num_samples;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_LOADER_SAMPLER_H_
