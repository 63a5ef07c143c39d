// From the cells of a file's row to the values of a schema.
#ifndef SLUICE_MINDRECORD_TABLES_TABLE_COLUMNS_H_
#define SLUICE_MINDRECORD_TABLES_TABLE_COLUMNS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/schema.h"
#include "mindrecord/tables/cell.h"
#include "mindrecord/tables/table_reader.h"

namespace sluice::mindrecord {

struct TableColumn {
  size_t source = 0;  // Its position in the file.
  Field field;
};

// Puts `columns` in the order of their names, and sets `schema` and `file_order` of `info`.
void SortColumns(std::vector<TableColumn>& columns, TableInfo& info);

// Takes the values out of `cells`. An error names the column.
absl::StatusOr<Row> ToRow(std::vector<Cell>& cells, const std::vector<TableColumn>& columns,
                          bool from_text);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_TABLE_COLUMNS_H_
