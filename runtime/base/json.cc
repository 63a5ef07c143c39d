#include "runtime/base/json.h"

#include <map>
#include <set>

#include "nlohmann/json.hpp"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxQuotedValue = 60;
constexpr size_t kMaxParserMessage = 200;

Json Parse(std::string_view text, const Json::parser_callback_t& watch) {
  return Json::parse(text, watch, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

// A pass of its own that keeps nothing: with a callback, building an array takes quadratic time.
absl::Status CheckKeys(std::string_view text) {
  absl::Status status;
  std::map<int, std::set<std::string>> keys_by_depth;
  Parse(text, [&](int depth, Json::parse_event_t event, const Json& value) {
    if (event == Json::parse_event_t::object_start) keys_by_depth.erase(depth + 1);
    if (event == Json::parse_event_t::key && status.ok() &&
        !keys_by_depth[depth].insert(value.get<std::string>()).second) {
      status = InvalidArgument("expected each key once, found ", DescribeJson(value), " twice");
    }
    return false;
  });
  return status;
}

}  // namespace

absl::StatusOr<Json> ParseUserJson(std::string_view text) {
  if (!IsUtf8(text) || text.find('\0') != text.npos) {
    return InvalidArgument("expected UTF-8, found another encoding, such as UTF-16");
  }
  try {
    SLUICE_RETURN_IF_ERROR(CheckKeys(text));
    return Parse(text, nullptr);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();  // After an identifier in brackets.
    return InvalidArgument("expected JSON: ",
                           Printable(what.substr(what.find(']') + 2, kMaxParserMessage)));
  }
}

std::string DescribeJson(const Json& value) {
  if (value.is_structured()) return absl::StrCat("an ", value.type_name());
  return Printable(value.dump().substr(0, kMaxQuotedValue));
}

}  // namespace sluice
