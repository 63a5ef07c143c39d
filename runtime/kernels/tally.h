// Counting and summing an array in one pass.
#ifndef SLUICE_RUNTIME_KERNELS_TALLY_H_
#define SLUICE_RUNTIME_KERNELS_TALLY_H_

#include <cstdint>
#include <limits>

namespace sluice::kernels {

// All but the first four counts are of the finite elements.
struct Tally {
  int64_t count = 0;
  int64_t nans = 0;
  int64_t negative_infinities = 0;
  int64_t positive_infinities = 0;
  int64_t negatives = 0;
  int64_t positives = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double sum = 0;
  double absolute_sum = 0;
};

// Both add to `tally`.
void AddToTally(const float* values, int64_t count, Tally& tally);
void AddToTally(const double* values, int64_t count, Tally& tally);

bool AllFinite(const float* values, int64_t count);

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_TALLY_H_
