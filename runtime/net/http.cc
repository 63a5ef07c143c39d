#include "runtime/net/http.h"

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace sluice::net {

std::optional<std::string_view> FindHeader(const Headers& headers, std::string_view name) {
  for (const auto& [key, value] : headers) {
    if (absl::EqualsIgnoreCase(key, name)) return value;
  }
  return std::nullopt;
}

std::string PercentDecode(std::string_view text) {
  std::string decoded;
  for (std::string byte; !text.empty(); text.remove_prefix(1)) {
    if (text[0] == '%' && text.size() > 2 && absl::HexStringToBytes(text.substr(1, 2), &byte)) {
      decoded += byte;
      text.remove_prefix(2);
    } else {
      decoded += text[0];
    }
  }
  return decoded;
}

std::vector<std::string> HttpRequest::Path() const {
  const std::string_view path = std::string_view(target).substr(0, target.find('?'));
  std::vector<std::string> segments;
  for (const std::string_view segment : absl::StrSplit(absl::StripPrefix(path, "/"), '/')) {
    segments.push_back(PercentDecode(segment));
  }
  return segments;
}

std::map<std::string, std::string> HttpRequest::Query() const {
  std::map<std::string, std::string> fields;
  const size_t mark = target.find('?');
  if (mark == target.npos) return fields;
  const std::string query = absl::StrReplaceAll(target.substr(mark + 1), {{"+", " "}});
  for (const std::string_view field : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(field, absl::MaxSplits('=', 1));
    fields.emplace(PercentDecode(parts.first), PercentDecode(parts.second));
  }
  return fields;
}

}  // namespace sluice::net
