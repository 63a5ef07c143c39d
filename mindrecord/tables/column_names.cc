#include "mindrecord/tables/column_names.h"

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace sluice::mindrecord {

std::string ColumnName(std::string_view name) {
  std::string result;
  bool gap = false;
  for (const char c : name) {
    const bool allowed = absl::ascii_isalnum(c) || c == '_';
    if (allowed && gap && !result.empty()) result += '_';
    if (allowed) result += c;
    gap = !allowed;
  }
  return result;
}

std::vector<std::string> ColumnNames(std::span<const std::string> names) {
  std::vector<std::string> result(names.size());
  // The names in use, each with the last number that a repeat of it was given.
  absl::flat_hash_map<std::string, int> taken;
  // A name that needs no change has the first claim to itself.
  for (size_t i = 0; i < names.size(); ++i) {
    if (ColumnName(names[i]) == names[i] && taken.emplace(names[i], 1).second) result[i] = names[i];
  }
  // Zeros make the order of names that of the file.
  const int digits = static_cast<int>(absl::StrCat(names.size()).size());
  for (size_t i = 0; i < names.size(); ++i) {
    if (!result[i].empty()) continue;
    std::string base = ColumnName(names[i]);
    if (base.empty()) base = absl::StrFormat("column_%0*d", digits, i + 1);
    result[i] = base;
    while (!taken.emplace(result[i], 1).second) result[i] = absl::StrCat(base, "_", ++taken[base]);
  }
  return result;
}

}  // namespace sluice::mindrecord
