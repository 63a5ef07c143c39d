// Where `sluice run --data` puts its rows: --output and --output_format.
#ifndef SLUICE_TOOLS_CLI_RUN_SCORE_OUTPUT_H_
#define SLUICE_TOOLS_CLI_RUN_SCORE_OUTPUT_H_

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "graph_engine/scoring/dataset.h"
#include "graph_engine/scoring/score.h"
#include "mindrecord/tables/table_writer.h"
#include "runtime/base/file.h"
#include "tools/cli/command.h"
#include "tools/cli/create/deferred_signals.h"

namespace sluice::cli {

class ScoreOutput {
 public:
  // Touches no file.
  static absl::StatusOr<ScoreOutput> FromFlags(const Invocation& invocation);

  bool is_standard_output() const { return path_ == "-"; }

  // Has `listener` write here, so this must not move afterwards. Refuses to replace what the job
  // reads, or a binary file of another kind.
  absl::Status Open(const Invocation& invocation, const Dataset& data, ScoringListener& listener);
  // Until this succeeds, an earlier file is kept.
  absl::Status Commit();

 private:
  ScoreOutput(std::string path, mindrecord::TableFormat format)
      : path_(std::move(path)), format_(format) {}

  absl::Status CheckReplaceable(const Invocation& invocation, const Dataset& data) const;

  std::string path_;  // Empty if rows go nowhere.
  mindrecord::TableFormat format_;
  std::optional<AtomicFile> lines_;
  std::unique_ptr<DeferredSignals> signals_;  // For a writer of records, which has several files.
  std::unique_ptr<mindrecord::TableWriter> table_;
};

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_RUN_SCORE_OUTPUT_H_
