// The commands of the `sluice` program. Each is defined in the file of its name.
#ifndef SLUICE_TOOLS_CLI_COMMANDS_H_
#define SLUICE_TOOLS_CLI_COMMANDS_H_

#include "tools/cli/command.h"

namespace sluice::cli {

Command RunCommand();
Command InspectCommand();
Command BenchCommand();
Command CompileCommand();
Command ServeCommand();
Command ReplayCommand();
std::vector<Command> CreateCommands();
std::vector<Command> RecordCommands();
std::vector<Command> ProfileCommands();
std::vector<Command> CaptureCommands();
std::vector<Command> DebugCommands();

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_COMMANDS_H_
