// How long rows will take, going by how long such rows took.
#ifndef SLUICE_RUNTIME_BATCHING_COST_MODEL_H_
#define SLUICE_RUNTIME_BATCHING_COST_MODEL_H_

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "runtime/batching/clock.h"
#include "runtime/batching/rows.h"

namespace sluice::batching {

// Jobs are refused on its word, so it errs on the short side.
class CostModel {
 public:
  // Zero for rows of a kind that has not run lately.
  Duration Estimate(const RowKind& kind, Time now) const {
    const auto found = costs_.find(kind.key);
    if (found == costs_.end() || now - found->second.measured > kMemory) return {};
    return found->second.per_row * std::min(kind.rows, kMostRows);
  }

  void Record(const std::string& key, int64_t rows, Duration time, Time now) {
    if (costs_.size() >= kMostKinds && !costs_.contains(key)) costs_.clear();
    const Duration per_row = time / rows;
    Cost& cost = costs_.try_emplace(key, Cost{per_row}).first->second;
    // It believes a fast run at once, and a slow one by degrees.
    cost = {std::min(per_row, cost.per_row + (per_row - cost.per_row) / 4), now};
  }

 private:
  // Refused jobs are not measured, so an estimate that is too long must expire.
  static constexpr std::chrono::seconds kMemory{30};
  static constexpr size_t kMostKinds = 1024;
  // A tensor without elements can claim any number of rows. This keeps sums from overflowing.
  static constexpr int64_t kMostRows = 1 << 16;

  struct Cost {
    Duration per_row;
    Time measured;
  };

  absl::flat_hash_map<std::string, Cost> costs_;
};

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_COST_MODEL_H_
