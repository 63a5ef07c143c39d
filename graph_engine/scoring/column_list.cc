#include "graph_engine/scoring/column_list.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

// All that is not ASCII counts as letters: "身高(cm)" and "臂长(cm)" are not both "cm".
std::vector<std::string_view> Words(std::string_view name) {
  return absl::StrSplit(name, absl::ByAnyChar(R"( !"#$%&'()*+,-./:;<=>?@[\]^_`{|}~)"),
                        absl::SkipEmpty());
}

absl::StatusOr<std::span<const int>> FindRange(const DatasetInfo& data, std::string_view item,
                                               size_t dots) {
  const std::vector<int>& order = data.file_order;
  if (order.empty()) {
    return InvalidArgument("expected a list of columns, since this file keeps no order of them, ",
                           "found the range \"", item, "\"");
  }
  SLUICE_ASSIGN_OR_RETURN(const int first, FindColumn(data, item.substr(0, dots)));
  SLUICE_ASSIGN_OR_RETURN(const int last, FindColumn(data, item.substr(dots + 2)));
  const auto begin = std::ranges::find(order, first);
  const auto back = std::ranges::find(order, last);
  if (back < begin) {
    return InvalidArgument("expected a range of columns in the file's order, found \"", item, "\"");
  }
  return std::span(begin, back + 1);
}

}  // namespace

absl::StatusOr<int> FindColumn(const DatasetInfo& data, std::string_view name) {
  absl::StatusOr<int> exact = data.schema.Find(name);
  if (exact.ok()) return exact;
  const std::vector<std::string>& in_file = data.names_in_file;
  if (const auto found = std::ranges::find(in_file, name); found != in_file.end()) {
    return static_cast<int>(found - in_file.begin());
  }
  const std::vector<std::string_view> words = Words(name);
  std::vector<int> alike = data.schema.AllColumns();
  std::erase_if(alike, [&](int column) {
    return Words(data.schema.fields[column].name) != words &&
           (in_file.empty() || Words(in_file[column]) != words);
  });
  if (alike.size() == 1 && !words.empty()) return alike.front();
  return exact;
}

absl::StatusOr<std::vector<int>> FindColumns(const DatasetInfo& data,
                                             std::span<const std::string> items) {
  std::vector<int> columns;
  for (const std::string& item : items) {
    const size_t dots = item.find("..");
    if (dots == std::string::npos) {
      SLUICE_ASSIGN_OR_RETURN(columns.emplace_back(), FindColumn(data, item));
    } else {
      SLUICE_ASSIGN_OR_RETURN(const std::span<const int> range, FindRange(data, item, dots));
      columns.insert(columns.end(), range.begin(), range.end());
    }
  }
  return columns;
}

std::string ListColumns(std::span<const mindrecord::Field> fields) {
  const auto join = [](std::span<const mindrecord::Field> part) {
    return absl::StrJoin(part, ", ", [](std::string* out, const mindrecord::Field& field) {
      out->append(field.name);
    });
  };
  if (fields.size() <= 6) return join(fields);
  return absl::StrCat(join(fields.first(3)), ", ..., ", join(fields.last(2)));
}

}  // namespace sluice
