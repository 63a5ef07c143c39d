#include "tools/cli/commands.h"

namespace sluice::cli {

std::vector<Command> ProfileCommands() { return {}; }

}  // namespace sluice::cli
