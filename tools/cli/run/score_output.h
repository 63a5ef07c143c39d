// Where `sluice run --data` puts its rows: --output, --output_format and --resume.
#ifndef SLUICE_TOOLS_CLI_RUN_SCORE_OUTPUT_H_
#define SLUICE_TOOLS_CLI_RUN_SCORE_OUTPUT_H_

#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "graph_engine/scoring/dataset.h"
#include "tools/cli/command.h"
#include "tools/cli/run/row_file.h"

namespace sluice::cli {

class ScoreOutput {
 public:
  // Touches no file.
  static absl::StatusOr<ScoreOutput> FromFlags(const Invocation& invocation);

  bool is_standard_output() const { return path_ == "-"; }

  // Null unless the rows go to a file. Refuses to replace what the job reads, or a binary file of
  // another kind.
  absl::StatusOr<std::unique_ptr<RowFile>> Open(const Invocation& invocation,
                                                const Dataset& data) const;

 private:
  ScoreOutput(std::string path, mindrecord::TableFormat format)
      : path_(std::move(path)), format_(format) {}

  bool is_file() const { return !path_.empty() && !is_standard_output(); }
  absl::Status CheckReplaceable(const Invocation& invocation, const Dataset& data) const;

  std::string path_;  // Empty if rows go nowhere.
  mindrecord::TableFormat format_;
};

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_RUN_SCORE_OUTPUT_H_
