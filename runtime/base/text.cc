#include "runtime/base/text.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "absl/strings/str_cat.h"

namespace sluice {
namespace {

// Removes the first character of `text`, which must not be empty, and returns it. If that is not
// well-formed UTF-8, removes one byte and returns nothing.
std::optional<char32_t> ConsumeCharacter(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;

  const size_t more = std::countl_one(lead) - 1;
  if (more < 1 || more > 3 || more > text.size()) return std::nullopt;
  char32_t c = lead & (0x3f >> more);
  for (const char byte : text.substr(0, more)) {
    if ((byte & 0xc0) != 0x80) return std::nullopt;
    c = c << 6 | (byte & 0x3f);
  }
  constexpr char32_t kSmallest[] = {0, 0x80, 0x800, 0x10000};
  const bool surrogate = c >= 0xd800 && c < 0xe000;
  if (c < kSmallest[more] || c > 0x10ffff || surrogate) return std::nullopt;
  text.remove_prefix(more);
  return c;
}

bool ConsumePrintable(std::string_view& text) {
  const std::optional<char32_t> c = ConsumeCharacter(text);
  return c && *c >= 0x20 && (*c < 0x7f || *c >= 0xa0) && *c != 0x2028 && *c != 0x2029;
}

}  // namespace

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    if (!ConsumeCharacter(text)) return false;
  }
  return true;
}

bool IsPrintable(std::string_view text) {
  while (!text.empty()) {
    if (!ConsumePrintable(text)) return false;
  }
  return true;
}

std::string Printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::string_view before = text;
    const bool printable = ConsumePrintable(text);
    const std::string_view bytes = before.substr(0, before.size() - text.size());
    if (printable) {
      out += bytes;
    } else {
      for (const char byte : bytes) absl::StrAppend(&out, "\\x", absl::Hex(byte, absl::kZeroPad2));
    }
  }
  return out;
}

void AppendUtf8(char32_t c, std::string& out) {
  constexpr uint8_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
  int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
  out += static_cast<char>(kLeads[more] | c >> (6 * more));
  while (more-- > 0) out += static_cast<char>(0x80 | (c >> (6 * more) & 0x3f));
}

int64_t CountCharacters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace sluice
