#include "tools/cli/debug/commands.h"

#include "tools/cli/commands.h"

namespace sluice::cli {

std::vector<Command> DebugCommands() {
  return {DebugCheckCommand(), DebugDiffCommand(), DebugServeCommand()};
}

}  // namespace sluice::cli
