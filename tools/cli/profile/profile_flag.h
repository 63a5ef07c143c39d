// --profile=FILE, for the commands that do a job with a model.
#ifndef SLUICE_TOOLS_CLI_PROFILE_PROFILE_FLAG_H_
#define SLUICE_TOOLS_CLI_PROFILE_PROFILE_FLAG_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "tools/cli/command.h"

namespace sluice::cli {

inline constexpr Flag kProfileFlag = {"profile", "FILE"};

// Calls `job`. If the flag is given, the spans of all threads go to its file meanwhile, even those
// of a job that fails.
absl::Status WithProfile(const Invocation& invocation, absl::FunctionRef<absl::Status()> job);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_PROFILE_PROFILE_FLAG_H_
