#include "tools/cli/commands.h"

namespace sluice::cli {

Command RecordInfoCommand();
Command RecordCatCommand();

std::vector<Command> RecordCommands() { return {RecordInfoCommand(), RecordCatCommand()}; }

}  // namespace sluice::cli
