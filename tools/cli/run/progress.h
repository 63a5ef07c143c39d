// How far a scoring job has got, as it is kept on disk for --resume.
#ifndef SLUICE_TOOLS_CLI_RUN_PROGRESS_H_
#define SLUICE_TOOLS_CLI_RUN_PROGRESS_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/scoring/score.h"
#include "tools/cli/command.h"

namespace sluice::cli {

// By its name in messages, each thing that decides the rows.
using Job = std::map<std::string, std::string>;

Job JobOf(const Invocation& invocation, const Dataset& data);

struct Progress {
  // That of another job is an error.
  static absl::StatusOr<Progress> Read(const std::string& path, const Job& job);
  absl::Status Write(const std::string& path, const Job& job) const;

  ScoringSummary summary;
  int64_t spooled_bytes = 0;
  std::vector<mindrecord::Field> fields;  // Of a table that has a row.
};

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_RUN_PROGRESS_H_
