// What `debug serve` and `debug diff --serve` have in common.
#ifndef SLUICE_TOOLS_CLI_DEBUG_SERVING_H_
#define SLUICE_TOOLS_CLI_DEBUG_SERVING_H_

#include "absl/status/statusor.h"
#include "debugger/server.h"
#include "tools/cli/command.h"

namespace sluice::cli {

// From --host, --port, and the flags for TLS and the token.
absl::StatusOr<debugger::ServerOptions> ReadServerOptions(const Invocation& invocation);

// Prints the addresses, and serves until a signal comes or the live run is terminated. No other
// thread may be running.
absl::Status ServeDebugger(debugger::ServerOptions options);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_DEBUG_SERVING_H_
