// Recording the whole process into a trace file, for as long as it takes, in bounded memory.
#ifndef SLUICE_PROFILING_TRACE_FILE_H_
#define SLUICE_PROFILING_TRACE_FILE_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace sluice::profiling {

// Spans reach the file within some 20 ms, so even a process that is killed leaves a trace that
// viewers load. One that exits finishes the file. A forked child leaves it alone.
class TraceFile {
 public:
  enum class Mode : uint8_t {
    kReplace,
    // Joins those in this process that are recording to the file, and the last to leave finishes
    // it. If they have all left, and the file has not changed since, it goes on where they ended.
    kJoin,
  };

  // A file that is being recorded to, and cannot be joined, is an error.
  static absl::StatusOr<std::unique_ptr<TraceFile>> Start(const std::string& path,
                                                          Mode mode = Mode::kReplace);
  TraceFile(const TraceFile&) = delete;
  ~TraceFile();  // Finishes, and logs what went wrong unless Finish has returned it.

  // Stops recording, and returns the number of events that were dropped, or the first failure to
  // write. Later calls return the same.
  absl::StatusOr<int64_t> Finish();

 private:
  class Writer;

  explicit TraceFile(std::shared_ptr<Writer> writer);

  std::shared_ptr<Writer> writer_;
  bool has_left_ = false;
};

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_TRACE_FILE_H_
