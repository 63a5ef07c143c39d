// A gRPC client of raw messages, without TLS.
#ifndef SLUICE_RUNTIME_NET_RPC_CLIENT_H_
#define SLUICE_RUNTIME_NET_RPC_CLIENT_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/net/http.h"

namespace sluice::net {

// Thread-safe.
class RpcClient {
 public:
  // `address` is "HOST:PORT". It connects at the first call. `metadata` goes with each.
  explicit RpcClient(const std::string& address, Headers metadata = {});
  ~RpcClient();

  // Sends all of `requests`, and then waits, for as long as it takes, for all of the answers.
  absl::StatusOr<std::vector<std::string>> Call(const std::string& method,
                                                std::span<const std::string> requests) const;

 private:
  struct Channel;

  std::unique_ptr<Channel> channel_;
  Headers metadata_;
};

}  // namespace sluice::net

#endif  // SLUICE_RUNTIME_NET_RPC_CLIENT_H_
