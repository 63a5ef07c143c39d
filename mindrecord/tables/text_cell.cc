#include "mindrecord/tables/text_cell.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace sluice::mindrecord {
namespace {

using Kind = Cell::Kind;

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kMissingMarks[] = {
    "",  "NA",   "N/A",     "null",    "None",  "<NA>",  "\\N",    "?",
    "-", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"};
constexpr std::string_view kFloatWords[] = {"nan", "inf", "infinity"};
// "+15550100" is a telephone number, and "+1" a class.
constexpr size_t kMaxDigitsAfterPlus = 6;

bool IsOneOf(std::string_view text, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return word.size() == text.size() && absl::EqualsIgnoreCase(text, word);
  });
}

std::string_view TakeDigits(std::string_view& text) {
  size_t size = 0;
  while (size < text.size() && absl::ascii_isdigit(text[size])) ++size;
  const std::string_view digits = text.substr(0, size);
  text.remove_prefix(size);
  return digits;
}

bool TakeGroupMark(std::string_view& text, char decimal) {
  return absl::ConsumePrefix(&text, decimal == '.' ? "," : ".") ||
         absl::ConsumePrefix(&text, "\u00a0") || absl::ConsumePrefix(&text, "\u202f");
}

std::optional<Cell> ParseNumber(std::string_view text, char decimal) {
  const bool plus = absl::ConsumePrefix(&text, "+");
  const bool minus =
      !plus && (absl::ConsumePrefix(&text, "-") || absl::ConsumePrefix(&text, "\u2212"));
  std::string plain = minus ? "-" : "";  // As C spells it.

  const std::string_view first = TakeDigits(text);
  plain += first;
  const bool may_group = !first.empty() && first.size() <= 3 && first.front() != '0';
  while (may_group && !text.empty() && TakeGroupMark(text, decimal)) {
    const std::string_view group = TakeDigits(text);
    if (group.size() != 3) return std::nullopt;
    plain += group;
  }
  const bool zero_padded = first.size() > 1 && first.front() == '0';
  const char* begin = plain.data();
  if (text.empty()) {
    Cell cell = {.kind = Kind::kInteger};
    const std::errc error = std::from_chars(begin, begin + plain.size(), cell.integer).ec;
    if (error == std::errc::invalid_argument) return std::nullopt;
    if (error != std::errc()) return Cell{.kind = Kind::kDigits};
    cell.padded = zero_padded || (plus && first.size() > kMaxDigitsAfterPlus);
    return cell;
  }

  if (text.front() == decimal) {
    plain += '.';
    text.remove_prefix(1);
  } else if (first.empty() ? !IsOneOf(text, kFloatWords) : absl::ascii_tolower(text[0]) != 'e') {
    return std::nullopt;
  }
  plain += text;
  begin = plain.data();
  Cell cell = {.kind = Kind::kFloat, .padded = zero_padded};
  const auto [end, error] = absl::from_chars(begin, begin + plain.size(), cell.real);
  if (error != std::errc() || end != begin + plain.size()) return std::nullopt;
  return cell;
}

}  // namespace

Cell ParseScalar(std::string_view text, char decimal) {
  text = absl::StripAsciiWhitespace(text);
  // Longer than any double written out in full.
  if (text.size() > 1100) return {.kind = Kind::kString, .parsed = true};
  if (std::optional<Cell> number = ParseNumber(text, decimal)) return *std::move(number);
  if (IsOneOf(text, kMissingMarks)) return {};
  if (absl::EqualsIgnoreCase(text, "true")) return {.kind = Kind::kBool, .integer = 1};
  if (absl::EqualsIgnoreCase(text, "false")) return {.kind = Kind::kBool};
  return {.kind = Kind::kString, .parsed = true};
}

bool IsNumberText(std::string_view text) {
  return IsNumber(ParseScalar(text, '.')) || IsNumber(ParseScalar(text, ','));
}

bool IsDressedNumber(std::string_view text) {
  constexpr size_t kMaxDress = 4;
  const size_t begin = text.find_first_of(kDigits);
  if (begin > kMaxDress) return false;
  const size_t end = text.find_last_of(kDigits) + 1;
  const std::string_view after = text.substr(end);
  // "A1" and "1.png" are names.
  if (absl::ascii_isalpha(text.front()) || after.size() > kMaxDress || after.starts_with('.')) {
    return false;
  }
  return IsNumberText(text.substr(begin, end - begin));
}

}  // namespace sluice::mindrecord
