#include "tools/cli/commands.h"

namespace sluice::cli {

std::vector<Command> CreateCommands() { return {}; }

}  // namespace sluice::cli
