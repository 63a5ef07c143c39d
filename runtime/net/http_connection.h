// One client of an HttpServer. All but its replies happens on one thread. It is a header so that
// Asio is compiled once, in http_server.cc.
#ifndef SLUICE_RUNTIME_NET_HTTP_CONNECTION_H_
#define SLUICE_RUNTIME_NET_HTTP_CONNECTION_H_

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "boost/asio/io_context.hpp"
#include "boost/asio/ip/tcp.hpp"
#include "boost/asio/post.hpp"
#include "boost/asio/ssl/stream.hpp"
#include "boost/beast/http/status.hpp"
#include "runtime/net/http_parser.h"
#include "runtime/net/http_server.h"

namespace sluice::net {

namespace asio = boost::asio;
using Socket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;
using SteadyClock = std::chrono::steady_clock;

// What the connections of a server have in common.
struct HttpShared {
  HttpOptions options;
  std::optional<asio::ssl::context> tls;
  std::atomic<int64_t> buffered_bytes = 0;
  std::atomic<int64_t> connections = 0;
  std::atomic<bool> draining = false;
};

class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(Socket socket, HttpShared& shared) : socket_(std::move(socket)), shared_(shared) {}

  void Start(std::function<void()> on_close) {
    on_close_ = std::move(on_close);
    Error ignored;
    std::ignore = socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
    Resize(kHeaderBytes);
    if (!shared_.tls) return Begin();
    AllowTransfer();
    tls_.emplace(socket_, *shared_.tls);
    tls_->async_handshake(asio::ssl::stream_base::server, [self = shared_from_this()](Error error) {
      error ? self->Close() : self->Begin();
    });
  }

  void CloseIfLate(SteadyClock::time_point now) {
    if (now <= deadline_) return;
    if (state_ != State::kReceiving) return Close();
    Refuse(408, "the request did not arrive in time; is its Content-Length right?");
  }

  void CloseIfIdle() {
    Error ignored;
    if (state_ == State::kIdle && socket_.available(ignored) == 0) Close();
  }

  void Close() {
    if (std::exchange(state_, State::kClosed) == State::kClosed) return;
    const auto self = shared_from_this();
    Error ignored;
    std::ignore = socket_.close(ignored);
    gone_.request_stop();
    Hold(0);
    on_close_();
  }

 private:
  using Error = boost::system::error_code;
  using Transferred = std::function<void(Error, size_t)>;

  enum class State {
    kIdle,
    kReceiving,
    kHandling,
    kSending,
    kLingering,  // Closing with bytes unread would destroy the answer, so they are read first.
    kClosed,
  };

  static constexpr size_t kHeaderBytes = 32 << 10;
  static constexpr size_t kBodyPieceBytes = 256 << 10;
  static constexpr int64_t kLeastBytesPerSecond = 16 << 10;
  static constexpr std::chrono::seconds kLingerTime{2};

  const HttpOptions& options() const { return shared_.options; }

  void AllowTransfer() { deadline_ = SteadyClock::now() + options().transfer_timeout; }
  void Credit(size_t bytes) {
    deadline_ += std::chrono::microseconds(bytes * 1'000'000 / kLeastBytesPerSecond);
  }

  // Returns what all connections hold.
  int64_t Hold(int64_t bytes) {
    return shared_.buffered_bytes += bytes - std::exchange(held_, bytes);
  }

  // Moves what is unparsed to the front.
  void Resize(size_t size) {
    auto next = size == size_ ? nullptr : std::make_unique_for_overwrite<char[]>(size);
    if (end_ > begin_) std::memmove((next ? next : buffer_).get(), &buffer_[begin_], end_ - begin_);
    if (next) buffer_ = std::move(next);
    end_ -= std::exchange(begin_, 0);
    size_ = size;
  }

  void Begin() {
    if (shared_.connections <= options().max_connections) return AwaitRequest();
    Refuse(503, absl::StrCat("there are already ", options().max_connections, " connections"));
  }

  void AwaitRequest() {
    state_ = State::kIdle;
    deadline_ = SteadyClock::now() + options().idle_timeout;
    parser_.emplace();
    parser_->header_limit(kHeaderBytes);
    parser_->body_limit(options().max_body_bytes);
    is_screened_ = false;
    Parse();
  }

  void Read() {
    if (std::exchange(is_reading_, true)) return;
    const bool in_body = state_ == State::kReceiving && is_screened_;
    Resize(in_body || end_ - begin_ >= kHeaderBytes ? kBodyPieceBytes : kHeaderBytes);
    const asio::mutable_buffer room(&buffer_[end_], size_ - end_);
    Transferred done = [self = shared_from_this()](Error error, size_t n) {
      self->OnRead(error, n);
    };
    tls_ ? tls_->async_read_some(room, std::move(done))
         : socket_.async_read_some(room, std::move(done));
  }

  void OnRead(Error error, size_t bytes) {
    is_reading_ = false;
    end_ += bytes;
    if (state_ == State::kClosed) return;
    if (error) return OnHangUp();
    if (state_ == State::kReceiving) Credit(bytes);
    if (state_ == State::kLingering) Linger();
    if (state_ == State::kIdle || state_ == State::kReceiving) Parse();
  }

  // The client may have closed only its own half, so an answer is still sent.
  void OnHangUp() {
    must_close_ = true;
    if (state_ == State::kHandling) {
      gone_.request_stop();
    } else if (state_ == State::kReceiving) {
      Refuse(400, "the request ends early; is its Content-Length right?");
    } else if (state_ != State::kSending) {
      Close();
    }
  }

  void Parse() {
    if (state_ == State::kIdle && end_ > begin_) {
      state_ = State::kReceiving;
      AllowTransfer();
    }
    for (Error error; end_ > begin_ && !parser_->is_done();) {
      begin_ += parser_->put(asio::const_buffer(&buffer_[begin_], end_ - begin_), error);
      if (error == boost::beast::http::error::need_more) {
        if (end_ - begin_ < kHeaderBytes) break;
        error = boost::beast::http::error::header_limit;
      }
      if (error) return RefuseMalformed(error);
      if (parser_->is_header_done() && !std::exchange(is_screened_, true) && !Screen()) return;
    }
    const int64_t size = std::ssize(parser_->request.body);
    if (Hold(size) > options().max_buffered_bytes && size > static_cast<int64_t>(kHeaderBytes)) {
      return Refuse(503, "the server holds too many large requests");
    }
    parser_->is_done() ? Handle() : Read();
  }

  void RefuseMalformed(Error error) {
    if (error == boost::beast::http::error::body_limit) {
      return Refuse(413, absl::StrCat("the body is larger than the limit of ",
                                      options().max_body_bytes, " bytes"));
    }
    if (error == boost::beast::http::error::header_limit) {
      return Refuse(431, absl::StrCat("the header is larger than ", kHeaderBytes, " bytes"));
    }
    Refuse(400, absl::StrCat("the request is not HTTP: ", error.message()));
  }

  // Returns whether to go on with the body now.
  bool Screen() {
    const HttpRequest& request = parser_->request;
    is_head_ = request.method == "HEAD";
    if (auto response = options().screen ? options().screen(request) : std::nullopt) {
      must_close_ = true;
      Send(*std::move(response));
      return false;
    }
    if (parser_->is_done() || !absl::EqualsIgnoreCase(request.Header("Expect"), "100-continue")) {
      return true;
    }
    state_ = State::kSending;
    head_ = "HTTP/1.1 100 Continue\r\n\r\n";
    is_interim_ = true;
    Write();
    return false;
  }

  void Handle() {
    state_ = State::kHandling;
    deadline_ = SteadyClock::time_point::max();
    must_close_ |= !parser_->keep_alive();
    parser_->request.gone = gone_.get_token();
    options().handle(
        std::move(parser_->request), [self = shared_from_this()](HttpResponse response) mutable {
          const auto executor = self->socket_.get_executor();
          asio::post(executor, [self = std::move(self), response = std::move(response)]() mutable {
            if (self->state_ != State::kClosed) self->Send(std::move(response));
          });
        });
    // The read for the next request is also how a hang-up is noticed.
    if (end_ == begin_) Read();
  }

  void Refuse(int status, std::string_view message) {
    must_close_ = true;
    Send(options().refuse(status, message));
  }

  void Send(HttpResponse response) {
    state_ = State::kSending;
    parser_.reset();
    must_close_ |= shared_.draining;
    response_ = std::move(response);
    const std::string_view reason =
        boost::beast::http::obsolete_reason(boost::beast::http::int_to_status(response_.status));
    head_ = absl::StrCat("HTTP/1.1 ", response_.status, " ", reason,
                         "\r\nContent-Length: ", response_.body.size() + response_.more_bytes,
                         "\r\nConnection: ", must_close_ ? "close" : "keep-alive", "\r\n");
    if (!response_.content_type.empty()) {
      absl::StrAppend(&head_, "Content-Type: ", response_.content_type, "\r\n");
    }
    for (auto& [name, value] : response_.headers) {
      std::erase_if(value, [](char c) { return c == '\r' || c == '\n'; });
      absl::StrAppend(&head_, name, ": ", value, "\r\n");
    }
    head_ += "\r\n";
    if (std::exchange(is_head_, false)) response_ = {};
    Hold(std::ssize(response_.body));
    AllowTransfer();
    Write();
  }

  void Write() {
    const size_t in_head = std::min(written_, head_.size());
    const std::array<asio::const_buffer, 2> rest = {
        asio::buffer(head_) + in_head, asio::buffer(response_.body) + (written_ - in_head)};
    Transferred done = [self = shared_from_this()](Error error, size_t n) {
      error ? self->Close() : self->OnWritten(n);
    };
    tls_ ? tls_->async_write_some(rest, std::move(done))
         : socket_.async_write_some(rest, std::move(done));
  }

  void OnWritten(size_t bytes) {
    if (state_ == State::kClosed) return;
    Credit(bytes);
    written_ += bytes;
    if (written_ < head_.size() + response_.body.size()) return Write();
    written_ = 0;
    head_.clear();
    if (response_.more_bytes > 0) {
      absl::StatusOr<std::string> piece = response_.more();
      if (!piece.ok() || piece->empty()) return Close();
      response_.more_bytes -= std::ssize(*piece);
      response_.body = *std::move(piece);
      return Write();
    }
    if (std::exchange(is_interim_, false)) {
      state_ = State::kReceiving;
      return Parse();
    }
    // Assigning an empty string would keep the memory.
    std::ignore = std::exchange(response_, {});
    Hold(0);
    if (!must_close_ && !shared_.draining) return AwaitRequest();
    state_ = State::kLingering;
    deadline_ = SteadyClock::now() + kLingerTime;
    Error ignored;
    std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
    Linger();
  }

  void Linger() {
    if (!is_reading_) begin_ = end_ = 0;
    Read();
  }

  Socket socket_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
  HttpShared& shared_;
  std::function<void()> on_close_;
  State state_ = State::kIdle;
  SteadyClock::time_point deadline_;
  std::stop_source gone_;
  int64_t held_ = 0;
  bool must_close_ = false;

  // Bytes from `begin_` to `end_` are not yet parsed.
  std::unique_ptr<char[]> buffer_;
  size_t size_ = 0;
  size_t begin_ = 0;
  size_t end_ = 0;
  bool is_reading_ = false;
  std::optional<RequestParser> parser_;
  bool is_screened_ = false;
  bool is_head_ = false;

  std::string head_;
  HttpResponse response_;
  size_t written_ = 0;
  bool is_interim_ = false;
};

}  // namespace sluice::net

#endif  // SLUICE_RUNTIME_NET_HTTP_CONNECTION_H_
