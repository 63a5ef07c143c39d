// The flags that say what a data set is, and how its rows become a model's inputs.
#ifndef SLUICE_TOOLS_CLI_RUN_DATA_FLAGS_H_
#define SLUICE_TOOLS_CLI_RUN_DATA_FLAGS_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/scoring/dataset.h"
#include "graph_engine/scoring/score.h"
#include "mindrecord/tables/table_options.h"
#include "tools/cli/command.h"

namespace sluice::cli {

// --data, --bind, --preprocess and --batch_size, then `flags`, then those for tables.
std::vector<Flag> WithDataFlags(const std::vector<Flag>& flags);

struct DataSettings {
  static absl::StatusOr<DataSettings> FromFlags(const Invocation& invocation);

  // It prints the data set's notes. Opening a table reads all of it.
  absl::StatusOr<std::unique_ptr<Dataset>> Open() const;

  ScoringOptions scoring;
  mindrecord::TableOptions table;
  std::optional<mindrecord::TableFormat> table_format;  // Absent for records and images.
};

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_RUN_DATA_FLAGS_H_
