// A client that says exactly what a test tells it to, and a certificate for a test's server.
#ifndef SLUICE_RUNTIME_NET_TESTING_H_
#define SLUICE_RUNTIME_NET_TESTING_H_

#include <string>
#include <string_view>

#include "runtime/net/access.h"

namespace sluice::net {

// A connection to a port of 127.0.0.1.
class RawClient {
 public:
  explicit RawClient(int port);
  RawClient(const RawClient&) = delete;
  RawClient& operator=(const RawClient&) = delete;
  ~RawClient();

  bool is_connected() const { return is_connected_; }
  void Send(std::string_view bytes) const;
  void CloseOwnHalf() const;
  // Until `text` has come, or else until the server closes.
  std::string ReadUntil(std::string_view text = "") const;

 private:
  int socket_;
  bool is_connected_;
};

// With a new certificate for 127.0.0.1, which is its own authority.
Access SelfSignedAccess();

}  // namespace sluice::net

#endif  // SLUICE_RUNTIME_NET_TESTING_H_
