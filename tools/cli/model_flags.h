// The flags of every command that runs a model.
#ifndef SLUICE_TOOLS_CLI_MODEL_FLAGS_H_
#define SLUICE_TOOLS_CLI_MODEL_FLAGS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/model_options.h"
#include "tools/cli/command.h"

namespace sluice::cli {

// `flags`, followed by --threads, --precision, --outputs, --shape and --option.
std::vector<Flag> WithModelFlags(std::vector<Flag> flags);

struct ModelSettings {
  ModelOptions options;
  int threads = 1;
};

// Any error is a usage error.
absl::StatusOr<ModelSettings> ReadModelFlags(const Invocation& invocation);

// Sets the KEY=VALUE pairs of the flag `name`.
absl::Status ReadOptionFlag(const Invocation& invocation, std::string_view name,
                            ModelOptions& options);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_MODEL_FLAGS_H_
