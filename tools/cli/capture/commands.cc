#include "tools/cli/commands.h"

namespace sluice::cli {

std::vector<Command> CaptureCommands() { return {}; }

}  // namespace sluice::cli
