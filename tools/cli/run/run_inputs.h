// `sluice run MODEL --input=NAME=FILE,... --output_dir=DIR`: one run on tensors in files.
#ifndef SLUICE_TOOLS_CLI_RUN_RUN_INPUTS_H_
#define SLUICE_TOOLS_CLI_RUN_RUN_INPUTS_H_

#include <vector>

#include "absl/status/status.h"
#include "tools/cli/command.h"

namespace sluice::cli {

// The flags of this form, without those of model_flags.h.
std::vector<Flag> RunInputsFlags();

absl::Status RunInputs(const Invocation& invocation);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_RUN_RUN_INPUTS_H_
