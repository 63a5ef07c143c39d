#include "mindrecord/tables/table_columns.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "mindrecord/tables/cell_value.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {

void SortColumns(std::vector<TableColumn>& columns, TableInfo& info) {
  std::vector<int> by_name(columns.size());
  std::iota(by_name.begin(), by_name.end(), 0);
  std::ranges::sort(by_name, {}, [&](int i) -> std::string_view { return columns[i].field.name; });
  std::vector<TableColumn> sorted;
  info.file_order.resize(columns.size());
  for (const int i : by_name) {
    info.file_order[i] = static_cast<int>(sorted.size());
    info.schema.fields.push_back(columns[i].field);
    sorted.push_back(std::move(columns[i]));
  }
  columns = std::move(sorted);
}

absl::StatusOr<Row> ToRow(std::vector<Cell>& cells, const std::vector<TableColumn>& columns,
                          bool from_text) {
  Row row;
  row.reserve(columns.size());
  for (const auto& [source, field] : columns) {
    if (source >= cells.size()) cells.resize(source + 1);
    SLUICE_ASSIGN_OR_RETURN(row.emplace_back(),
                            Annotate(ToValue(std::move(cells[source]), field, from_text),
                                     "column \"", field.name, "\""));
  }
  return row;
}

}  // namespace sluice::mindrecord
