// The debugger's server. docs/debugger.md describes it.
#ifndef SLUICE_DEBUGGER_SERVER_H_
#define SLUICE_DEBUGGER_SERVER_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "debugger/sources/local_run.h"
#include "runtime/batching/clock.h"
#include "runtime/net/access.h"

namespace sluice::debugger {

struct ServerOptions {
  net::Access access;  // Any address but loopback needs a token.
  int port = 0;        // 0 takes any free one.
  std::string dump_root;
  // The online session is of this run, or else of a program that connects to that port.
  StartRun live;
  std::optional<int> grpc_port;
  StartRun reference;  // What the online session is compared with, if anything.
  batching::Clock* clock = &batching::Clock::Real();
};

class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(ServerOptions options);
  ~Server();

  int port() const;
  std::optional<int> grpc_port() const;
  // Whether it had a run of its own, and a client has terminated that.
  bool is_terminated() const;

 private:
  struct Parts;

  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_SERVER_H_
