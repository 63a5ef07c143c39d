// An HTTP/1.1 server whose handlers answer when they are ready, and whose memory clients cannot
// exhaust.
#ifndef SLUICE_RUNTIME_NET_HTTP_SERVER_H_
#define SLUICE_RUNTIME_NET_HTTP_SERVER_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/net/access.h"  // IWYU pragma: export
#include "runtime/net/http.h"    // IWYU pragma: export

namespace sluice::net {

struct HttpOptions {
  Access access;  // Its token is for `screen` to ask for.
  int port = 0;   // 0 takes any free one.
  int threads = 1;

  int64_t max_body_bytes = 64 << 20;
  // Of all bodies that are being received, handled or sent. Past it, large requests get a 503.
  int64_t max_buffered_bytes = 1 << 30;
  int64_t max_connections = 10'000;
  // A message has this long to cross, and a second more for each 16 KiB that has.
  std::chrono::milliseconds transfer_timeout{30'000};
  std::chrono::milliseconds idle_timeout{300'000};

  // These are called on the server's threads, and must not block.
  std::function<void(HttpRequest, HttpReply)> handle;
  // Optional. It may answer a request from its header, before the body is read.
  std::function<std::optional<HttpResponse>(const HttpRequest&)> screen;
  // Makes the server's own refusals.
  std::function<HttpResponse(int status, std::string_view message)> refuse;
};

class HttpServer {
 public:
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(HttpOptions options);
  // Stops with no patience.
  virtual ~HttpServer() = default;

  virtual int port() const = 0;

  // Takes no more connections, closes the idle ones, and the others after their answers.
  virtual void Drain() = 0;
  // Drains, and at `deadline` hangs up on who is left. Returns once every reply has been called.
  virtual void Stop(std::chrono::steady_clock::time_point deadline) = 0;
};

}  // namespace sluice::net

#endif  // SLUICE_RUNTIME_NET_HTTP_SERVER_H_
