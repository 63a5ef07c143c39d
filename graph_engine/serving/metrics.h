// Prometheus metrics, under Triton's names.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_METRICS_H_
#define SLUICE_GRAPH_ENGINE_SERVING_METRICS_H_

#include <string>

#include "graph_engine/serving/capture.h"
#include "graph_engine/serving/repository.h"

namespace sluice::serving {

// For one thread at a time.
class Metrics {
 public:
  // `capture` may be null.
  Metrics(const Repository& repository, const Capture* capture)
      : repository_(repository), capture_(capture) {}

  std::string Text();

 private:
  // The share of the machine's processor time that was used since the last call.
  double CpuUtilization();

  const Repository& repository_;
  const Capture* capture_;
  double busy_ticks_ = 0;
  double all_ticks_ = 0;
  double utilization_ = 0;
};

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_METRICS_H_
