#include "runtime/net/http_server.h"

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "boost/asio/steady_timer.hpp"
#include "runtime/base/status.h"
#include "runtime/net/http_connection.h"

namespace sluice::net {
namespace {

using Error = boost::system::error_code;

// A timer for each read and write would cost more than the transfer, so deadlines are swept.
constexpr std::chrono::milliseconds kSweepPeriod(250);

// A thread and its connections.
struct Loop {
  void Sweep(const std::function<void()>& also) {
    ForEach([now = SteadyClock::now()](HttpConnection& each) { each.CloseIfLate(now); });
    if (also) also();
    timer.expires_after(kSweepPeriod);
    timer.async_wait([this, also](Error) { Sweep(also); });
  }

  // `visit` may close its connection.
  void ForEach(const std::function<void(HttpConnection&)>& visit) {
    for (auto next = connections.begin(); next != connections.end();) visit(**next++);
  }

  asio::io_context context{1};
  asio::steady_timer timer{context};
  std::list<std::shared_ptr<HttpConnection>> connections;
  std::thread thread;
};

class Server final : public HttpServer {
 public:
  explicit Server(HttpOptions options)
      : shared_{std::move(options)},
        loops_(shared_.options.threads),
        acceptor_(loops_[0].context) {}

  ~Server() override {
    if (!loops_[0].thread.joinable()) return;
    Stop(SteadyClock::now());
    for (Loop& loop : loops_) {
      loop.context.stop();
      loop.thread.join();
    }
  }

  absl::Status Listen() {
    const Access& access = shared_.options.access;
    std::string what = "the TLS certificate";
    try {
      if (access.has_tls()) {
        asio::ssl::context& tls = shared_.tls.emplace(asio::ssl::context::tls_server);
        SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
        tls.use_certificate_chain(asio::buffer(access.certificate_chain));
        what = "the TLS key";
        tls.use_private_key(asio::buffer(access.private_key), asio::ssl::context::pem);
      }
      what = "cannot listen on " + access.Address(shared_.options.port);
      const asio::ip::tcp::endpoint endpoint =
          *asio::ip::tcp::resolver(loops_[0].context)
               .resolve(access.host, absl::StrCat(shared_.options.port))
               .begin();
      acceptor_.open(endpoint.protocol());
      acceptor_.set_option(asio::socket_base::reuse_address(true));
      acceptor_.bind(endpoint);
      acceptor_.listen();
      port_ = acceptor_.local_endpoint().port();
    } catch (const boost::system::system_error& error) {
      return absl::FailedPreconditionError(absl::StrCat(what, ": ", error.code().message()));
    }
    for (Loop& loop : loops_) {
      // Accepting fails while there are no descriptors, and the sweep takes it up again.
      loop.Sweep(&loop == &loops_[0] ? std::function<void()>([this] { Accept(); }) : nullptr);
      loop.thread = std::thread([&loop] {
        pthread_setname_np(pthread_self(), "sluice-http");
        loop.context.run();
      });
    }
    return absl::OkStatus();
  }

  int port() const override { return port_; }

  void Drain() override {
    if (shared_.draining.exchange(true)) return;
    asio::post(loops_[0].context, [this] {
      acceptor_.close();
      Visit(&HttpConnection::CloseIfIdle);
      const std::lock_guard lock(mutex_);
      is_listening_ = false;
      changed_.notify_all();
    });
  }

  void Stop(SteadyClock::time_point deadline) override {
    Drain();
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_listening_; });
    const auto is_empty = [&] { return shared_.connections == 0; };
    if (changed_.wait_until(lock, deadline, is_empty)) return;
    Visit(&HttpConnection::Close);
    changed_.wait(lock, is_empty);
  }

 private:
  void Visit(void (HttpConnection::*method)()) {
    for (Loop& loop : loops_) asio::post(loop.context, [&loop, method] { loop.ForEach(method); });
  }

  void Accept() {
    if (!acceptor_.is_open() || std::exchange(is_accepting_, true)) return;
    Loop& loop = loops_[accepted_++ % loops_.size()];
    acceptor_.async_accept(loop.context.get_executor(), [this, &loop](Error error, Socket socket) {
      is_accepting_ = false;
      if (error || !acceptor_.is_open()) return;
      Adopt(loop, std::move(socket));
      Accept();
    });
  }

  void Adopt(Loop& loop, Socket socket) {
    ++shared_.connections;
    const auto destroy = [this](HttpConnection* connection) {
      delete connection;
      const std::lock_guard lock(mutex_);
      if (--shared_.connections == 0) changed_.notify_all();
    };
    std::shared_ptr<HttpConnection> connection(new HttpConnection(std::move(socket), shared_),
                                               destroy);
    asio::post(loop.context, [&loop, connection = std::move(connection)] {
      const auto place = loop.connections.insert(loop.connections.end(), connection);
      connection->Start([&loop, place] { loop.connections.erase(place); });
    });
  }

  HttpShared shared_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_listening_ = true;
  std::deque<Loop> loops_;
  asio::ip::tcp::acceptor acceptor_;
  bool is_accepting_ = false;
  size_t accepted_ = 0;
  int port_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(HttpOptions options) {
  auto server = std::make_unique<Server>(std::move(options));
  SLUICE_RETURN_IF_ERROR(server->Listen());
  return server;
}

}  // namespace sluice::net
