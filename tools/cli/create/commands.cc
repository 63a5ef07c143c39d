#include "tools/cli/commands.h"

namespace sluice::cli {

Command RecordCreateCommand();

std::vector<Command> CreateCommands() { return {RecordCreateCommand()}; }

}  // namespace sluice::cli
