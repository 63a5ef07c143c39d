#include "tools/cli/commands.h"

namespace sluice::cli {

Command RecordInfoCommand();
Command RecordCatCommand();
Command RecordVerifyCommand();
Command RecordRepairCommand();

std::vector<Command> RecordCommands() {
  return {RecordInfoCommand(), RecordCatCommand(), RecordVerifyCommand(), RecordRepairCommand()};
}

}  // namespace sluice::cli
