#include "tools/cli/debug/serving.h"

#include <csignal>
#include <utility>

#include "runtime/base/status.h"
#include "tools/cli/output.h"
#include "tools/cli/serve/server_flags.h"

namespace sluice::cli {

absl::StatusOr<debugger::ServerOptions> ReadServerOptions(const Invocation& invocation) {
  debugger::ServerOptions options;
  SLUICE_ASSIGN_OR_RETURN(options.access, ReadAccessFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(const std::optional<int> port, ReadPortFlag(invocation, "port", 8080));
  options.port = *port;
  return options;
}

absl::Status ServeDebugger(debugger::ServerOptions options) {
  const Signals signals;
  const net::Access access = options.access;
  SLUICE_ASSIGN_OR_RETURN(const auto server, debugger::Server::Start(std::move(options)));
  Table addresses = {{"HTTP", UrlOf(access, server->port())}};
  if (server->grpc_port()) addresses.push_back({"gRPC", access.Address(*server->grpc_port())});
  SLUICE_RETURN_IF_ERROR(Print(FormatTable(addresses)));
  PrintNote("open the HTTP address in a browser");
  for (int signal = 0; signal != SIGINT && signal != SIGTERM && !server->is_terminated();) {
    signal = signals.Await(std::chrono::seconds(1));
  }
  signals.Release();
  return absl::OkStatus();
}

}  // namespace sluice::cli
