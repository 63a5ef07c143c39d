// The `sluice debug` commands. Each is defined in the file of its name.
#ifndef SLUICE_TOOLS_CLI_DEBUG_COMMANDS_H_
#define SLUICE_TOOLS_CLI_DEBUG_COMMANDS_H_

#include "tools/cli/command.h"

namespace sluice::cli {

Command DebugServeCommand();
Command DebugCheckCommand();
Command DebugDiffCommand();

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_DEBUG_COMMANDS_H_
