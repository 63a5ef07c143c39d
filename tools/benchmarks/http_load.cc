// Sends one request again and again to a port of 127.0.0.1, and prints what came back as JSON.
//
// Without --rate each connection sends as soon as it is answered. With it, requests leave at random
// times whatever the server does, and latency counts from the time when each should have left.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "gflags/gflags.h"
#include "glog/logging.h"
#include "runtime/base/file.h"
#include "runtime/batching/statistics.h"

DEFINE_int32(port, 8000, "");
DEFINE_string(request, "", "A file of one whole HTTP request");
DEFINE_int32(connections, 1, "");
DEFINE_double(rate, 0, "Requests a second");
DEFINE_double(seconds, 5, "For which requests are sent. Their answers are all awaited");

namespace sluice {
namespace {

using batching::Duration;
using batching::Time;

Time Now() { return std::chrono::steady_clock::now(); }
Duration Seconds(double seconds) { return Duration(static_cast<int64_t>(seconds * 1e9)); }

struct Connection {
  int socket = -1;
  bool is_busy = false;
  Time start;
  size_t sent = 0;
  std::string received;
};

class Load {
 public:
  explicit Load(std::string request)
      : request_(std::move(request)), connections_(FLAGS_connections) {
    for (Connection& connection : connections_) Connect(connection);
  }

  void Run() {
    std::mt19937 random;
    std::exponential_distribution<double> gap(std::max(FLAGS_rate, 1e-9));
    const Time begin = Now();
    end_ = begin + Seconds(FLAGS_seconds);
    std::array<epoll_event, 256> events;
    for (Time next = begin; Now() < end_ || idle_.size() < connections_.size();) {
      CHECK(Now() < end_ + std::chrono::minutes(1)) << "some requests were never answered";
      while (!idle_.empty() && next <= Now() && Now() < end_) {
        Send(FLAGS_rate > 0 ? next : Now());
        if (FLAGS_rate > 0) next += Seconds(gap(random));
      }
      // It spins for the last millisecond before a request is due.
      const int wait_ms =
          idle_.empty() || Now() >= end_ ? 100 : (next - Now()) / std::chrono::milliseconds(1);
      const int count = epoll_wait(poller_, events.data(), events.size(), std::max(wait_ms, 0));
      for (int i = 0; i < count; ++i) Advance(*static_cast<Connection*>(events[i].data.ptr));
    }
  }

  void Report() const {
    absl::PrintF(R"({"sent":%d,"lost":%d,"goodput":%g)", sent_, lost_, good_ / FLAGS_seconds);
    for (const auto& [status, latency] : by_status_) {
      absl::PrintF(R"(,"%d":{"count":%d,"p50_ms":%g,"p99_ms":%g})", status, latency.count(),
                   latency.Percentile(50).count() / 1e6, latency.Percentile(99).count() / 1e6);
    }
    absl::PrintF("}\n");
  }

 private:
  void Connect(Connection& connection) {
    connection = {socket(AF_INET, SOCK_STREAM, 0)};
    const sockaddr_in address = {AF_INET, htons(FLAGS_port), {htonl(INADDR_LOOPBACK)}};
    PCHECK(connect(connection.socket, reinterpret_cast<const sockaddr*>(&address),
                   sizeof(address)) == 0);
    const int on = 1;
    setsockopt(connection.socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    epoll_event event = {EPOLLIN | EPOLLOUT | EPOLLET, {&connection}};
    epoll_ctl(poller_, EPOLL_CTL_ADD, connection.socket, &event);
    idle_.push_back(&connection);
  }

  void Send(Time start) {
    Connection& connection = *idle_.back();
    idle_.pop_back();
    connection = {connection.socket, true, start};
    ++sent_;
    Write(connection);
  }

  void Write(Connection& connection) {
    while (connection.sent < request_.size()) {
      const ssize_t count = send(connection.socket, &request_[connection.sent],
                                 request_.size() - connection.sent, MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count <= 0) return;
      connection.sent += count;
    }
  }

  void Advance(Connection& connection) {
    if (!connection.is_busy) return;
    Write(connection);
    for (;;) {
      const ssize_t count = recv(connection.socket, piece_.data(), piece_.size(), MSG_DONTWAIT);
      if (count < 0 && errno == EAGAIN) return;
      if (count <= 0) {
        ++lost_;
        close(connection.socket);
        return Connect(connection);
      }
      connection.received.append(piece_.data(), count);
      if (IsWhole(connection.received)) return Finish(connection);
    }
  }

  static bool IsWhole(const std::string& response) {
    constexpr std::string_view kLength = "content-length:";
    const size_t end = response.find("\r\n\r\n");
    if (end == response.npos) return false;
    const size_t length =
        absl::AsciiStrToLower(std::string_view(response).substr(0, end)).find(kLength);
    CHECK(length != response.npos) << response;
    return response.size() >=
           end + 4 + std::strtoul(&response[length + kLength.size()], nullptr, 10);
  }

  void Finish(Connection& connection) {
    const auto status = std::strtol(&connection.received[sizeof("HTTP/1.1")], nullptr, 10);
    by_status_[status].Add(Now() - connection.start);
    good_ += status == 200 && Now() <= end_;
    connection.is_busy = false;
    idle_.push_back(&connection);
  }

  const std::string request_;
  const int poller_ = epoll_create1(0);
  std::vector<Connection> connections_;
  std::vector<Connection*> idle_;
  std::vector<char> piece_ = std::vector<char>(1 << 18);
  Time end_;
  std::map<int64_t, batching::Latency> by_status_;
  int64_t sent_ = 0;
  int64_t lost_ = 0;
  int64_t good_ = 0;
};

}  // namespace

}  // namespace sluice

int main(int argc, char** argv) {
  gflags::ParseCommandLineFlags(&argc, &argv, true);
  sluice::Load load(sluice::ReadFile(FLAGS_request).value());
  load.Run();
  load.Report();
}
