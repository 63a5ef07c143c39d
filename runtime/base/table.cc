#include "runtime/base/table.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "runtime/base/text.h"

namespace sluice {

std::string FormatBytes(int64_t bytes) {
  if (bytes < 1024) return absl::StrCat(bytes, " B");
  const char* prefix = "KMGTPE";
  double amount = static_cast<double>(bytes) / 1024;
  while (amount >= 1024) {
    amount /= 1024;
    ++prefix;
  }
  return absl::StrFormat("%.1f %ciB", amount, *prefix);
}

std::string FormatTable(const std::vector<std::vector<std::string>>& rows, std::string_view indent,
                        std::string_view alignment) {
  // A longer cell pushes only its own row out of line, and does not widen all the others.
  constexpr size_t kMaxWidth = 80;
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      const size_t width = CountCharacters(Printable(row[i]));
      if (width <= kMaxWidth) widths[i] = std::max(widths[i], width);
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    text += indent;
    size_t padding = 0;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Printable(row[i]);
      size_t room = widths[i] - std::min<size_t>(widths[i], CountCharacters(cell));
      if (i < alignment.size() && alignment[i] == 'r') padding += std::exchange(room, 0);
      if (!cell.empty()) text.append(std::exchange(padding, 0), ' ').append(cell);
      padding += room + 2;
    }
    text += '\n';
  }
  return text;
}

}  // namespace sluice
