// Running jobs together, so that each gets what it would have got alone.
#ifndef SLUICE_RUNTIME_BATCHING_BATCH_H_
#define SLUICE_RUNTIME_BATCHING_BATCH_H_

#include <atomic>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/batching/clock.h"
#include "runtime/batching/job.h"
#include "runtime/batching/job_queue.h"
#include "runtime/batching/predictor.h"

namespace sluice::batching {

struct Batch {
  Entries entries;
  int64_t wanted = 0;  // How many of them are not cancelled.
  std::atomic<bool> stop = false;
  Time expected_end;
};

// One call of an engine that succeeded.
struct RunRecord {
  int64_t rows = 0;
  Duration merging{};
  Duration predicting{};
  Duration splitting{};
};

// An outcome for each entry. If a run of several fails, its halves are run apart, until the jobs
// that fail are alone.
std::vector<Outcome> RunBatch(Batch& batch, const Signature& signature, Engine& engine,
                              const Clock& clock, absl::FunctionRef<void(const RunRecord&)> record);

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_BATCH_H_
