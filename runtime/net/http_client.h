// Fetching over HTTP or HTTPS.
#ifndef SLUICE_RUNTIME_NET_HTTP_CLIENT_H_
#define SLUICE_RUNTIME_NET_HTTP_CLIENT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "runtime/net/http.h"  // IWYU pragma: export

namespace sluice::net {

struct FetchOptions {
  std::optional<std::string> body;  // With one, it is a POST.
  Headers headers;
  int64_t max_bytes = int64_t{1} << 31;
  // A file of the authorities to trust. By default it is SSL_CERT_FILE, or else the system's.
  std::string authorities;
};

// Follows redirects. Any status is a response; an answer that is cut off or stalls is an error.
absl::StatusOr<HttpResponse> Fetch(const std::string& url, const FetchOptions& options = {});

}  // namespace sluice::net

#endif  // SLUICE_RUNTIME_NET_HTTP_CLIENT_H_
