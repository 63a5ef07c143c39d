// The text of --help.
#ifndef SLUICE_TOOLS_CLI_HELP_H_
#define SLUICE_TOOLS_CLI_HELP_H_

#include <span>
#include <string>

#include "tools/cli/command.h"

namespace sluice::cli {

std::string CommandListHelp(std::span<const Command> commands);
std::string CommandHelp(const Command& command, std::span<const Command> related);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_HELP_H_
