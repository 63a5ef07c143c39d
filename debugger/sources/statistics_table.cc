#include "debugger/sources/statistics_table.h"

#include <algorithm>
#include <limits>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "runtime/tensor/convert.h"

namespace sluice::debugger {
namespace {

using Cells = std::vector<std::string>;

// No name that a dump has holds a quote or ends a line.
Cells Split(std::string_view line) {
  Cells cells(1);
  bool is_quoted = false;
  for (const char c : absl::StripTrailingAsciiWhitespace(line)) {
    if (c == '"') {
      is_quoted = !is_quoted;
    } else if (c == ',' && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  return cells;
}

std::optional<std::pair<DumpName, TensorData>> ParseRow(const Cells& header, const Cells& row) {
  const auto text = [&](std::string_view column) -> std::string_view {
    const size_t place = std::ranges::find(header, column) - header.begin();
    return place < std::min(header.size(), row.size()) ? absl::StripPrefix(row[place], "'") : "";
  };
  const auto number = [&](std::string_view column) {
    double value = 0;
    return absl::SimpleAtod(text(column), &value) ? value : 0;
  };
  Shape shape;
  for (const std::string_view size :
       absl::StrSplit(text("Shape"), absl::ByAnyChar("(), "), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(size, &shape.emplace_back())) return std::nullopt;
  }
  const std::optional<DType> dtype = DTypeFromName(absl::AsciiStrToLower(text("Data Type")));
  if (!dtype || *dtype > DType::kBFloat16 || !ByteSize(*dtype, shape).ok()) return std::nullopt;
  Statistics s;
  s.count = NumElements(shape);
  int64_t left = s.count;
  const auto count = [&](std::string_view column) {
    const int64_t value = std::clamp<int64_t>(Convert<int64_t>(number(column)), 0, left);
    left -= value;
    return value;
  };
  s.nans = count("NaN Count");
  s.negative_infinities = count("Negative Inf Count");
  s.positive_infinities = count("Positive Inf Count");
  s.negatives = count("Negative Zero Count");
  s.positives = count("Positive Zero Count");
  s.min = number("Min Value");
  s.max = number("Max Value");
  s.sum = number("Avg Value") * s.finite();
  s.absolute_sum = std::numeric_limits<double>::quiet_NaN();
  return std::pair(DumpName{.type = std::string(text("Op Type")),
                            .name = std::string(text("Op Name")),
                            .is_input = text("IO") == "input",
                            .slot = Convert<int>(number("Slot"))},
                   TensorData(Tensor(*dtype, shape, nullptr), s));
}

}  // namespace

std::vector<std::pair<DumpName, TensorData>> ParseStatisticsTable(std::string_view text) {
  std::vector<std::pair<DumpName, TensorData>> rows;
  Cells header;
  for (const std::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n', absl::SkipWhitespace())) {
    if (header.empty()) {
      header = Split(line);
    } else if (auto row = ParseRow(header, Split(line))) {
      rows.push_back(*std::move(row));
    }
  }
  return rows;
}

}  // namespace sluice::debugger
