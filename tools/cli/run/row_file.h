// The file that `sluice run --data` writes. Once the job has run for a moment, its progress is kept
// beside the file, so that another run can go on from there.
#ifndef SLUICE_TOOLS_CLI_RUN_ROW_FILE_H_
#define SLUICE_TOOLS_CLI_RUN_ROW_FILE_H_

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/scoring/score.h"
#include "mindrecord/tables/table_writer.h"
#include "mindrecord/writer/file_system.h"
#include "runtime/base/stopwatch.h"
#include "tools/cli/create/deferred_signals.h"
#include "tools/cli/run/progress.h"
#include "tools/cli/run/spool.h"

namespace sluice::cli {

class RowFile {
 public:
  static absl::StatusOr<std::unique_ptr<RowFile>> Open(std::string path,
                                                       mindrecord::TableFormat format, Job job,
                                                       bool resumes);

  // What an earlier run did, and this one since.
  const ScoringSummary& done() const { return progress_.summary; }
  // Has `listener` write here.
  void Attach(ScoringListener& listener);

  // Until this succeeds, an earlier file is kept.
  absl::Status Commit();
  // For a job that has failed. It says whether there is progress to go on from.
  void Abandon();

 private:
  RowFile(std::string path, mindrecord::TableFormat format, Job job)
      : path_(std::move(path)), format_(format), job_(std::move(job)) {}

  bool is_table() const { return format_ != mindrecord::TableFormat::kJsonLines; }
  std::string progress_path() const { return path_ + ".progress"; }
  std::string rows_path() const { return path_ + ".progress-rows"; }

  absl::Status Lock();
  absl::Status Resume(Progress progress);
  absl::Status WriteTable(const std::vector<mindrecord::Field>& fields,
                          std::span<const mindrecord::Row> rows);
  absl::Status Save();

  const std::string path_;
  const mindrecord::TableFormat format_;
  const Job job_;
  std::unique_ptr<mindrecord::FileLock> lock_;
  Progress progress_;  // As of the last batch that was written whole.
  bool is_saved_ = false;
  bool was_asked_to_resume_ = false;
  Stopwatch since_saved_;
  std::optional<Spool> spool_;                // For JSON Lines it becomes the file itself.
  std::unique_ptr<DeferredSignals> signals_;  // For a writer of records, which has several files.
  std::unique_ptr<mindrecord::TableWriter> table_;
};

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_RUN_ROW_FILE_H_
