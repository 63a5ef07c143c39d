// What a version of a model has done since it was first loaded.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_MODEL_STATISTICS_H_
#define SLUICE_GRAPH_ENGINE_SERVING_MODEL_STATISTICS_H_

#include <array>
#include <cstdint>
#include <map>
#include <mutex>

#include "absl/status/status.h"
#include "runtime/batching/batch.h"
#include "runtime/batching/job.h"

namespace sluice::serving {

struct Counts {
  struct Sum {
    void Add(batching::Duration more) {
      ++count;
      time += more;
    }

    int64_t count = 0;
    batching::Duration time{};
  };
  struct Stages {
    Sum merging;
    Sum predicting;
    Sum splitting;
  };
  enum Failure { kRejected, kCancelled, kBackend, kOther, kFailures };

  Sum success;
  Sum fail;
  Sum queue;
  Stages requests;
  std::array<int64_t, kFailures> failures = {};
  int64_t rows = 0;
  int64_t runs = 0;
  int64_t last_request_ms = 0;        // Since 1970.
  std::map<int64_t, Stages> batches;  // By their rows, for the first 1,024 sizes.
};

// Thread-safe.
class ModelStatistics {
 public:
  void AddRun(const batching::RunRecord& run);
  // `outcome` is null if the request never came to the queue.
  void AddRequest(const absl::Status& status, const batching::Outcome* outcome, int64_t rows,
                  batching::Duration time);

  Counts Read() const;

 private:
  mutable std::mutex mutex_;
  Counts counts_;
};

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_MODEL_STATISTICS_H_
