#include "debugger/page/files.h"

#include <string>
#include <string_view>

namespace sluice::debugger {
namespace {

using std::string_view_literals::operator""sv;

struct File {
  std::string_view path;
  std::string_view type;
  std::string_view text;
};

constexpr File kFiles[] = {
#include "debugger/page/files.inc"
};

// Whatever a model's names hold, the page runs no other script and reaches no other server.
constexpr char kPolicy[] =
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

}  // namespace

std::optional<net::HttpResponse> PageFile(const net::HttpRequest& request) {
  if (request.method != "GET") return std::nullopt;
  const std::string path = request.target.substr(0, request.target.find('?'));
  for (const File& file : kFiles) {
    if (file.path != path) continue;
    return net::HttpResponse{200,
                             std::string(file.type),
                             std::string(file.text),
                             {{"Content-Security-Policy", kPolicy},
                              {"X-Content-Type-Options", "nosniff"},
                              {"Cache-Control", "no-cache"}}};
  }
  return std::nullopt;
}

}  // namespace sluice::debugger
