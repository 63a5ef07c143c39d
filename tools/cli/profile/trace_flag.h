// --trace=FILE, for the commands that print a profile.
#ifndef SLUICE_TOOLS_CLI_PROFILE_TRACE_FLAG_H_
#define SLUICE_TOOLS_CLI_PROFILE_TRACE_FLAG_H_

#include "gflags/gflags_declare.h"
#include "tools/cli/command.h"

DECLARE_string(trace);

namespace sluice::cli {

inline constexpr Flag kTraceFlag = {"trace", "FILE"};

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_PROFILE_TRACE_FLAG_H_
