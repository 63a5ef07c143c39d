// `sluice debug serve`, running, and a client of its routes.
#ifndef SLUICE_TESTS_E2E_DEBUGGING_DEBUG_SERVER_H_
#define SLUICE_TESTS_E2E_DEBUGGING_DEBUG_SERVER_H_

#include <optional>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"
#include "runtime/net/http_client.h"
#include "tests/e2e/program.h"

namespace sluice {

// Whether `whole` has all members of `part`, at any depth.
bool Holds(const nlohmann::json& whole, const nlohmann::json& part);

// Paths are within the session, unless they begin with "/".
class DebugServer {
 public:
  using Json = nlohmann::json;

  explicit DebugServer(std::vector<std::string> arguments);

  // `fields` are the body of a POST, or the query of a GET.
  net::HttpResponse Send(const std::string& method, const std::string& path, const Json& fields,
                         net::Headers headers = {}) const;
  Json Post(const std::string& path, const Json& body) const {
    return Parse(Send("POST", path, body));
  }
  Json Get(const std::string& path, const Json& query) const {
    return Parse(Send("GET", path, query));
  }
  // NaN and the infinities become text.
  static Json Parse(const net::HttpResponse& response);

  // If it opens, it becomes the session.
  Json OpenDump(const std::string& folder);
  // Each gives up after some seconds: until the metadata holds `fields`, or some event does.
  bool Wait(const Json& fields) const;
  bool PollUntil(const Json& fields) const;

  const std::string& grpc_address() const { return grpc_address_; }
  SluiceProcess& process() { return *process_; }

 private:
  std::optional<SluiceProcess> process_;
  std::string url_;
  std::string grpc_address_;
  std::string session_ = "0";
};

}  // namespace sluice

#endif  // SLUICE_TESTS_E2E_DEBUGGING_DEBUG_SERVER_H_
