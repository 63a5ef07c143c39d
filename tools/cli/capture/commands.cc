#include "tools/cli/capture/commands.h"

#include "tools/cli/commands.h"

namespace sluice::cli {

std::vector<Command> CaptureCommands() { return {ProfileListenCommand(), ProfileDecodeCommand()}; }

}  // namespace sluice::cli
