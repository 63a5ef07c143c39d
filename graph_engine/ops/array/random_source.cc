#include "graph_engine/ops/array/random_source.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <utility>

namespace sluice {
namespace {

// Fills an engine's state from 64 bits: with 32, runs would repeat within a day of serving. Unlike
// std::seed_seq, it allocates nothing.
struct WideSeed {
  using result_type = uint32_t;  // NOLINT(readability-identifier-naming)

  void generate(uint32_t* begin, uint32_t* end) const {  // NOLINT(readability-identifier-naming)
    std::generate(begin, end, std::mt19937_64(bits));
  }

  uint64_t bits = 0;
};

}  // namespace

absl::StatusOr<RandomSource> RandomSource::Create(std::optional<uint32_t> seed) {
  if (seed) return RandomSource(std::mt19937(*seed));
  WideSeed fresh;
  if (getentropy(&fresh.bits, sizeof(fresh.bits)) != 0) {
    return absl::ErrnoToStatus(errno, "cannot get a random seed");
  }
  return RandomSource(std::mt19937(fresh));
}

double RandomSource::Uniform() {
  const uint64_t high = engine_() >> 5;  // 27 bits and 26.
  const uint64_t low = engine_() >> 6;
  return static_cast<double>(high << 26 | low) * 0x1p-53;
}

// Marsaglia's polar method, which makes two at a time.
double RandomSource::Normal() {
  if (spare_) return *std::exchange(spare_, std::nullopt);
  while (true) {
    const double x = 2 * Uniform() - 1;
    const double y = 2 * Uniform() - 1;
    const double square = x * x + y * y;
    if (square == 0 || square >= 1) continue;
    const double scale = std::sqrt(-2 * std::log(square) / square);
    spare_ = scale * x;
    return scale * y;
  }
}

}  // namespace sluice
