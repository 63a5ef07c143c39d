// The commands that take the peer's side of external profiling.
#ifndef SLUICE_TOOLS_CLI_CAPTURE_COMMANDS_H_
#define SLUICE_TOOLS_CLI_CAPTURE_COMMANDS_H_

#include "tools/cli/command.h"

namespace sluice::cli {

Command ProfileListenCommand();
Command ProfileDecodeCommand();

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_CAPTURE_COMMANDS_H_
