// Measuring this machine's peaks.
#ifndef SLUICE_PROFILING_MACHINE_H_
#define SLUICE_PROFILING_MACHINE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "profiling/profile.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::profiling {

// The best of many short trials on all of the pool's threads, which takes about a third of a
// second. Main memory is measured only if `footprint` bytes do not fit in the caches.
absl::StatusOr<Machine> MeasureMachine(ThreadPool& pool, int64_t footprint);

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_MACHINE_H_
