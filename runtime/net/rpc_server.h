// A gRPC server of raw messages, so that nothing else need include gRPC.
#ifndef SLUICE_RUNTIME_NET_RPC_SERVER_H_
#define SLUICE_RUNTIME_NET_RPC_SERVER_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "runtime/net/access.h"  // IWYU pragma: export

namespace sluice::net {

// A call of any kind, seen as a stream each way. Every call must be finished. Thread-safe; its
// callbacks come on gRPC's threads, with no lock held.
class RpcCall {
 public:
  virtual ~RpcCall() = default;

  // "/package.Service/Method"
  virtual const std::string& method() const = 0;
  // Empty if there is none. `key` is in lower case.
  virtual std::string Metadata(std::string_view key) const = 0;
  virtual std::string peer() const = 0;
  virtual std::chrono::steady_clock::time_point deadline() const = 0;
  virtual std::stop_token cancelled() const = 0;

  // One at a time. There is no message once the client has no more, or the call has ended.
  virtual void Read(absl::AnyInvocable<void(std::optional<std::string>) &&> done) = 0;
  // Messages are sent in order. `done` is called once this one has left, or never will.
  virtual void Write(std::string message, absl::AnyInvocable<void() &&> done) = 0;
  // It follows what was written. Only the first counts.
  virtual void Finish(const absl::Status& status) = 0;
  // The one answer of a call that does not stream its answers, and the end.
  virtual void Answer(absl::StatusOr<std::string> message) = 0;
};

struct RpcOptions {
  Access access;                         // Its token is for `handle` to ask for.
  int port = 0;                          // 0 takes any free one.
  int64_t max_message_bytes = 64 << 20;  // Of a request, once decompressed.
  std::function<void(std::shared_ptr<RpcCall>)> handle;
};

class RpcServer {
 public:
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(RpcOptions options);
  // Stops with no patience.
  virtual ~RpcServer() = default;

  virtual int port() const = 0;

  // Takes no more calls, and at `deadline` cancels those that are left. Returns once all are
  // finished.
  virtual void Stop(std::chrono::steady_clock::time_point deadline) = 0;
};

}  // namespace sluice::net

#endif  // SLUICE_RUNTIME_NET_RPC_SERVER_H_
