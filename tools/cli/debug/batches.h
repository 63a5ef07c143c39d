// The inputs that the `debug` commands run a model on.
#ifndef SLUICE_TOOLS_CLI_DEBUG_BATCHES_H_
#define SLUICE_TOOLS_CLI_DEBUG_BATCHES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "debugger/analysis/check.h"
#include "graph_engine/model.h"
#include "tools/cli/command.h"

namespace sluice::cli {

// `flags`, with --input, those for a data set, and those for a model.
std::vector<Flag> WithBatchFlags(std::vector<Flag> flags);

// With --data, its batches. With --input, one, for which inputs that have no file are made up.
absl::StatusOr<debugger::NextBatch> OpenBatches(const Invocation& invocation, const Model& model);

// For a command that has no model to run: refuses those flags.
absl::Status RefuseBatchFlags(const Invocation& invocation, std::string_view reason);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_DEBUG_BATCHES_H_
