// The row numbers that a chain of samplers gives, epoch by epoch. No record is read.
#ifndef SLUICE_MINDRECORD_LOADER_ORDER_H_
#define SLUICE_MINDRECORD_LOADER_ORDER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/loader/sampler.h"
#include "mindrecord/loader/stages.h"

namespace sluice::mindrecord {

// Far more than any disk holds, and small enough that sums of a few such counts cannot overflow.
inline constexpr int64_t kMaxCount = int64_t{1} << 48;

// Fails unless `value` is from `least` to `most`.
absl::Status CheckCount(std::string_view name, int64_t value, int64_t least,
                        int64_t most = kMaxCount);

// What samplers pick from: the rows of the files, and then the padded rows.
struct Population {
  std::vector<int64_t> file_rows;
  int64_t num_padded = 0;
  // The rows of each class, in the order of the classes. Called only for a PkSampler.
  std::function<absl::StatusOr<std::vector<std::vector<uint32_t>>>(const std::string& column)>
      classes;
};

class Order {
 public:
  // With no sampler, all rows come in order. Nothing is shuffled yet.
  static absl::StatusOr<Order> Create(const Population& population,
                                      std::span<const Sampler> samplers, uint32_t seed);

  // Of every epoch.
  int64_t size() const { return size_; }

  // Comes before Map. Epochs count from 0. Setting the same one again does nothing.
  void SetEpoch(int64_t epoch);
  // The one that is set, or -1.
  int64_t epoch() const { return epoch_; }
  // Replaces each place, which is below size(), with the row that is there. Thread-safe.
  void Map(std::span<int64_t> places) const;

 private:
  class Builder;

  std::vector<std::unique_ptr<Stage>> stages_;
  int64_t size_ = 0;
  int64_t epoch_ = -1;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_LOADER_ORDER_H_
