// From an HTTP request to its route, and from an error to MindInsight's form of it.
#ifndef SLUICE_DEBUGGER_REST_ROUTER_H_
#define SLUICE_DEBUGGER_REST_ROUTER_H_

#include <optional>
#include <string_view>

#include "debugger/rest/sessions.h"
#include "runtime/net/access.h"
#include "runtime/net/http.h"

namespace sluice::debugger {

// It may block.
net::HttpResponse Route(Sessions& sessions, const net::HttpRequest& request);

net::HttpResponse Refusal(int status, std::string_view message);

// Refuses a request without the token, and on loopback one that a foreign web page could have made.
std::optional<net::HttpResponse> Screen(const net::Access& access, const net::HttpRequest& request);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_REST_ROUTER_H_
