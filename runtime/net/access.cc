#include "runtime/net/access.h"

#include <arpa/inet.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "openssl/crypto.h"

namespace sluice::net {

bool Access::Admits(std::string_view authorization) const {
  constexpr std::string_view kScheme = "Bearer ";
  if (token.empty()) return true;
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) return false;
  const std::string_view given = absl::StripAsciiWhitespace(authorization.substr(kScheme.size()));
  return given.size() == token.size() &&
         CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

std::string Access::Address(int port) const {
  return absl::StrContains(host, ':') ? absl::StrCat("[", host, "]:", port)
                                      : absl::StrCat(host, ":", port);
}

bool IsLoopback(std::string_view host) {
  in_addr address = {};
  return absl::EqualsIgnoreCase(host, "localhost") || host == "::1" || host == "[::1]" ||
         (inet_pton(AF_INET, std::string(host).c_str(), &address) == 1 &&
          ntohl(address.s_addr) >> 24 == 127);
}

}  // namespace sluice::net
