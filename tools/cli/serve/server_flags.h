// What the commands that listen have in common: their flags, and waiting for signals.
#ifndef SLUICE_TOOLS_CLI_SERVE_SERVER_FLAGS_H_
#define SLUICE_TOOLS_CLI_SERVE_SERVER_FLAGS_H_

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/net/access.h"
#include "tools/cli/command.h"

namespace sluice::cli {

// `flags`, followed by --host, --port, --grpc_port, --tls_cert, --tls_key and --token_file.
std::vector<Flag> WithServerFlags(std::vector<Flag> flags);

absl::StatusOr<net::Access> ReadAccessFlags(const Invocation& invocation);

// A port is a number, of which 0 takes any free one, or "off".
absl::StatusOr<std::optional<int>> ReadPortFlag(const Invocation& invocation, std::string_view name,
                                                int fallback);

// "http://127.0.0.1:8000"
std::string UrlOf(const net::Access& access, int port);

// From its construction, which must come before any thread starts, SIGHUP, SIGINT and SIGTERM only
// come through Await.
class Signals {
 public:
  Signals();

  // 0 if none came in time.
  int Await(std::chrono::seconds time) const;
  // The next SIGINT or SIGTERM ends the program at once.
  void Release() const;
};

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_SERVE_SERVER_FLAGS_H_
