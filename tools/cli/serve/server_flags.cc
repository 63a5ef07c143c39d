#include "tools/cli/serve/server_flags.h"

#include <algorithm>
#include <csignal>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "gflags/gflags.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"

DEFINE_string(host, "127.0.0.1", "The address to listen on; 0.0.0.0 is all of this machine's");
DEFINE_string(port, "", "For HTTP; 0 takes any free port");
DEFINE_string(grpc_port, "", "For gRPC; 0 takes any free port");
DEFINE_string(tls_cert, "", "A PEM certificate chain. With it, every port speaks only TLS");
DEFINE_string(tls_key, "", "The certificate's PEM key");
DEFINE_string(token_file, "",
              "Holds a token that clients must send as \"Authorization: Bearer TOKEN\"");

namespace sluice::cli {
namespace {

sigset_t SetOf(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

}  // namespace

std::vector<Flag> WithServerFlags(std::vector<Flag> flags) {
  flags.insert(flags.begin(), {{"host", "ADDRESS"}, {"port", "N"}, {"grpc_port", "N|off"}});
  flags.insert(flags.end(), {{"tls_cert", "FILE"}, {"tls_key", "FILE"}, {"token_file", "FILE"}});
  return flags;
}

absl::StatusOr<net::Access> ReadAccessFlags(const Invocation& invocation) {
  net::Access access = {FLAGS_host};
  if (invocation.Has("tls_cert") != invocation.Has("tls_key")) {
    return UsageError("expected both --tls_cert and --tls_key, found one");
  }
  if (invocation.Has("tls_cert")) {
    SLUICE_ASSIGN_OR_RETURN(access.certificate_chain, ReadFile(FLAGS_tls_cert));
    SLUICE_ASSIGN_OR_RETURN(access.private_key, ReadFile(FLAGS_tls_key));
    if (!access.has_tls()) return InvalidArgument(FLAGS_tls_cert, ": it is empty");
  }
  if (!invocation.Has("token_file")) return access;
  SLUICE_ASSIGN_OR_RETURN(const std::string text, ReadFile(FLAGS_token_file));
  access.token = absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF"));
  if (access.token.empty() || !std::ranges::all_of(access.token, absl::ascii_isgraph)) {
    return InvalidArgument(FLAGS_token_file, ": expected one word of ASCII as the token");
  }
  return access;
}

absl::StatusOr<std::optional<int>> ReadPortFlag(const Invocation& invocation, std::string_view name,
                                                int fallback) {
  if (!invocation.Has(name)) return fallback;
  const std::string text = invocation.All(name)[0];
  if (text == "off" && name != "port") return std::nullopt;
  if (int port = 0; absl::SimpleAtoi(text, &port) && port >= 0 && port <= UINT16_MAX) return port;
  return UsageError("--", name, ": expected 0 to 65535, found \"", text, "\"");
}

std::string UrlOf(const net::Access& access, int port) {
  return absl::StrCat(access.has_tls() ? "https://" : "http://", access.Address(port));
}

Signals::Signals() {
  const sigset_t set = SetOf({SIGHUP, SIGINT, SIGTERM});
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

int Signals::Await(std::chrono::seconds time) const {
  const sigset_t set = SetOf({SIGHUP, SIGINT, SIGTERM});
  const timespec timeout = {time.count(), 0};
  return std::max(sigtimedwait(&set, nullptr, &timeout), 0);
}

void Signals::Release() const {
  const sigset_t set = SetOf({SIGINT, SIGTERM});
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
}

}  // namespace sluice::cli
