// `sluice run MODEL --data=DATASET`: scores every row of a data set.
#ifndef SLUICE_TOOLS_CLI_RUN_RUN_DATA_H_
#define SLUICE_TOOLS_CLI_RUN_RUN_DATA_H_

#include <vector>

#include "absl/status/status.h"
#include "tools/cli/command.h"

namespace sluice::cli {

// The flags of this form of `run` alone.
std::vector<Flag> RunDataFlags();

absl::Status RunData(const Invocation& invocation);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_RUN_RUN_DATA_H_
