#include "debugger/server.h"

#include <utility>

#include "debugger/rest/router.h"
#include "debugger/sources/listener.h"
#include "runtime/base/status.h"
#include "runtime/batching/priority_pool.h"
#include "runtime/net/http_server.h"

namespace sluice::debugger {
namespace {

// Each client that polls holds one.
constexpr int kRequestThreads = 32;

}  // namespace

// Each part outlives those after it.
struct Server::Parts {
  explicit Parts(std::optional<DumpRoot> root) : sessions(std::move(root)) {}

  Sessions sessions;
  std::jthread live;
  std::jthread reference;
  std::unique_ptr<Listener> listener;
  batching::PriorityPool workers{kRequestThreads};
  std::unique_ptr<net::HttpServer> http;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(ServerOptions options) {
  if (!net::IsLoopback(options.access.host) && options.access.token.empty()) {
    return InvalidArgument("the debugger shows weights and data, so on ", options.access.host,
                           " it needs --token_file");
  }
  std::optional<DumpRoot> root;
  if (!options.dump_root.empty()) {
    SLUICE_ASSIGN_OR_RETURN(root, DumpRoot::Open(options.dump_root));
  }
  auto parts = std::make_unique<Parts>(std::move(root));
  Session& online = parts->sessions.online();
  if (options.live) {
    SLUICE_ASSIGN_OR_RETURN(parts->live, options.live(online));
  } else if (options.grpc_port) {
    SLUICE_ASSIGN_OR_RETURN(
        parts->listener,
        Listener::Start(online, {options.access, *options.grpc_port}, *options.clock));
  }
  if (options.reference) {
    SLUICE_ASSIGN_OR_RETURN(parts->reference, options.reference(parts->sessions.reference()));
  }
  net::HttpOptions http = {.access = options.access,
                           .port = options.port,
                           .max_body_bytes = 16 << 20,
                           .refuse = Refusal};
  http.screen = std::bind_front(Screen, options.access);
  http.handle = [&parts = *parts](net::HttpRequest request, net::HttpReply reply) {
    parts.workers.Push(0,
                       [&parts, request = std::move(request), reply = std::move(reply)]() mutable {
                         std::move(reply)(Route(parts.sessions, request));
                       });
  };
  SLUICE_ASSIGN_OR_RETURN(parts->http, net::HttpServer::Start(std::move(http)));
  return std::unique_ptr<Server>(new Server(std::move(parts)));
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Server::~Server() = default;

int Server::port() const { return parts_->http->port(); }

std::optional<int> Server::grpc_port() const {
  return parts_->listener ? std::optional(parts_->listener->port()) : std::nullopt;
}

bool Server::is_terminated() const {
  return parts_->live.joinable() &&
         Session::Locked(parts_->sessions.online())->subject.backend.empty();
}

}  // namespace sluice::debugger
