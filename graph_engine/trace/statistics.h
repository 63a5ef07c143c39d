// What a tensor's numbers come to.
#ifndef SLUICE_GRAPH_ENGINE_TRACE_STATISTICS_H_
#define SLUICE_GRAPH_ENGINE_TRACE_STATISTICS_H_

#include <cstdint>

#include "runtime/kernels/tally.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

// The extremes and means are of the finite elements, and 0 if there are none.
struct Statistics : kernels::Tally {
  static Statistics Of(const Tensor& tensor);

  // Of strings and containers, only the count is taken.
  void Add(const Tensor& tensor);

  int64_t infinities() const { return negative_infinities + positive_infinities; }
  int64_t finite() const { return count - nans - infinities(); }
  int64_t zeros() const { return finite() - negatives - positives; }
  double least() const { return min <= max ? min : 0; }
  double greatest() const { return min <= max ? max : 0; }
  double mean() const { return finite() > 0 ? sum / finite() : 0; }
  double absolute_mean() const { return finite() > 0 ? absolute_sum / finite() : 0; }
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_TRACE_STATISTICS_H_
