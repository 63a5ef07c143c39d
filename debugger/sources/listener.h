// The gRPC service that a running program connects to.
#ifndef SLUICE_DEBUGGER_SOURCES_LISTENER_H_
#define SLUICE_DEBUGGER_SOURCES_LISTENER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "debugger/core/session.h"
#include "runtime/batching/clock.h"
#include "runtime/net/rpc_server.h"

namespace sluice::debugger {

// It serves one program, which a new one replaces. `session` and `clock` must outlive it.
class Listener {
 public:
  static absl::StatusOr<std::unique_ptr<Listener>> Start(Session& session, net::RpcOptions options,
                                                         batching::Clock& clock);
  virtual ~Listener() = default;

  virtual int port() const = 0;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_SOURCES_LISTENER_H_
