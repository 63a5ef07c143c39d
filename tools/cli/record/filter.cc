#include "tools/cli/record/filter.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/functional/overload.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "runtime/base/status.h"
#include "tools/cli/command.h"

namespace sluice::cli {
namespace {

using mindrecord::FieldType;

struct Comparison {
  std::string_view sign;
  bool (*holds)(std::partial_ordering);
};

// A sign comes before those that it begins with.
constexpr Comparison kComparisons[] = {
    {"==", [](std::partial_ordering order) { return order == 0; }},
    {"!=", [](std::partial_ordering order) { return order != 0; }},
    {"<=", [](std::partial_ordering order) { return order <= 0; }},
    {">=", [](std::partial_ordering order) { return order >= 0; }},
    {"=", [](std::partial_ordering order) { return order == 0; }},
    {"<", [](std::partial_ordering order) { return order < 0; }},
    {">", [](std::partial_ordering order) { return order > 0; }},
};

// Rounded as the column's values are, so that a number that was printed finds its row.
std::optional<long double> ParseNumber(std::string_view text, FieldType type) {
  const bool is_float = type == FieldType::kFloat32 || type == FieldType::kFloat64;
  if (int64_t integer = 0; !is_float && absl::SimpleAtoi(text, &integer)) return integer;
  double number = 0;
  if (!absl::SimpleAtod(text, &number)) return std::nullopt;
  return type == FieldType::kFloat32 ? static_cast<float>(number) : number;
}

std::string_view Unquote(std::string_view text) {
  const bool quoted =
      text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

absl::StatusOr<Filter> Filter::Parse(std::string_view text, const mindrecord::Schema& schema,
                                     const std::string& path) {
  const size_t at = std::min(text.find_first_of("=!<>"), text.size());
  const std::string_view name = absl::StripAsciiWhitespace(text.substr(0, at));
  const auto* comparison = std::ranges::find_if(
      kComparisons, [&](const Comparison& c) { return text.substr(at).starts_with(c.sign); });
  if (name.empty() || comparison == std::end(kComparisons)) {
    return UsageError("--filter: expected a column, one of = != < <= > >=, and a value, found \"",
                      text, "\"; in a shell, put quotes around a filter with < or >");
  }

  Filter filter;
  filter.holds_ = comparison->holds;
  filter.text_ = Unquote(absl::StripAsciiWhitespace(text.substr(at + comparison->sign.size())));
  SLUICE_ASSIGN_OR_RETURN(filter.column_, Annotate(schema.Find(name), path));
  const mindrecord::Field& field = schema.fields[filter.column_];
  if (field.is_blob()) {
    return UsageError("--filter: expected a column of numbers or strings, found ", name, " ",
                      field.TypeString());
  }
  if (field.type == FieldType::kString) return filter;
  const std::optional<long double> number = ParseNumber(filter.text_, field.type);
  if (!number) {
    return UsageError("--filter: expected a number for ", name, " ", field.TypeString(),
                      ", found \"", filter.text_, "\"; for several conditions, repeat the flag");
  }
  filter.number_ = *number;
  return filter;
}

bool Filter::Accepts(const mindrecord::Value& value) const {
  using Order = std::partial_ordering;
  return holds_(std::visit(absl::Overload{
                               [&](const std::string& text) -> Order { return text <=> text_; },
                               [](const Tensor&) { return Order::unordered; },
                               [&](auto stored) {
                                 const auto number = static_cast<long double>(stored);
                                 const bool both_nan = std::isnan(number) && std::isnan(number_);
                                 return both_nan ? Order::equivalent : number <=> number_;
                               },
                           },
                           value));
}

}  // namespace sluice::cli
