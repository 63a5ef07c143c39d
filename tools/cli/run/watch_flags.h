// --dump and --debugger, with which `sluice run` shows its tensors.
#ifndef SLUICE_TOOLS_CLI_RUN_WATCH_FLAGS_H_
#define SLUICE_TOOLS_CLI_RUN_WATCH_FLAGS_H_

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "graph_engine/model.h"
#include "tools/cli/command.h"
#include "tools/cli/model_flags.h"

namespace sluice::cli {

std::vector<Flag> WatchFlags();

// Loads the command's model, watched as those flags say, and calls `use`.
absl::Status WithWatchedModel(const Invocation& invocation, ModelSettings settings,
                              absl::FunctionRef<absl::Status(const Model&)> use);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_RUN_WATCH_FLAGS_H_
