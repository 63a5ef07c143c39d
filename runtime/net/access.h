// Who may reach a server, whatever its protocol.
#ifndef SLUICE_RUNTIME_NET_ACCESS_H_
#define SLUICE_RUNTIME_NET_ACCESS_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace sluice::net {

struct Access {
  std::string host = "127.0.0.1";  // An address or a name to listen on.
  // PEM text. With these, only TLS is spoken.
  std::string certificate_chain;
  std::string private_key;
  std::string token;  // If set, clients must send it as "Authorization: Bearer TOKEN".

  bool has_tls() const { return !certificate_chain.empty(); }
  // Whether a client with this Authorization header may come in. It takes constant time.
  bool Admits(std::string_view authorization) const;
  // "127.0.0.1:8000" or "[::1]:8000"
  std::string Address(int port) const;
};

inline constexpr std::string_view kTokenNeeded =
    "expected the server's token, as \"Authorization: Bearer TOKEN\"";

// Whether `host`, without a port, can only mean this machine.
bool IsLoopback(std::string_view host);

}  // namespace sluice::net

#endif  // SLUICE_RUNTIME_NET_ACCESS_H_
