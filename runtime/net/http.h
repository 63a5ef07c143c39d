// HTTP's messages, and the parts of an address.
#ifndef SLUICE_RUNTIME_NET_HTTP_H_
#define SLUICE_RUNTIME_NET_HTTP_H_

#include <cstdint>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"

namespace sluice::net {

using Headers = std::vector<std::pair<std::string, std::string>>;

// The first of that name, in any case.
std::optional<std::string_view> FindHeader(const Headers& headers, std::string_view name);

struct HttpRequest {
  std::string method;
  std::string target;  // "/path?query", as it was sent.
  Headers headers;
  std::string body;
  std::stop_token gone;  // Set when the client hangs up before its answer.

  // Empty if there is none.
  std::string_view Header(std::string_view name) const {
    return FindHeader(headers, name).value_or("");
  }
  // The segments between slashes, each percent-decoded.
  std::vector<std::string> Path() const;
  // Decoded. Of a field that is there twice, the first counts.
  std::map<std::string, std::string> Query() const;
};

struct HttpResponse {
  int status = 200;
  std::string content_type;
  std::string body;
  Headers headers;
  // What follows `body`, a piece at each call, for what is too large to hold. It is called on the
  // server's thread. An error ends the connection.
  int64_t more_bytes = 0;
  absl::AnyInvocable<absl::StatusOr<std::string>()> more;
};

// Call it once, from any thread.
using HttpReply = absl::AnyInvocable<void(HttpResponse) &&>;

// A "%" without two hexadecimal digits stays as it is.
std::string PercentDecode(std::string_view text);

}  // namespace sluice::net

#endif  // SLUICE_RUNTIME_NET_HTTP_H_
