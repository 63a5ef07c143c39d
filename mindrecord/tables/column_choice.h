// Which columns of a file to read, under what names, and as what.
#ifndef SLUICE_MINDRECORD_TABLES_COLUMN_CHOICE_H_
#define SLUICE_MINDRECORD_TABLES_COLUMN_CHOICE_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/schema.h"
#include "mindrecord/tables/table_options.h"

namespace sluice::mindrecord {

struct ColumnChoice {
  size_t source = 0;  // Its position in the file.
  std::string name;
  std::optional<FieldType> type;  // If the options give it.
  std::optional<Field> field;     // If they give the whole schema.
};

// In the order of the option `columns`, or else of the file. The options may name a column as the
// file does, as ColumnNames does, or in another case if that leaves no doubt.
absl::StatusOr<std::vector<ColumnChoice>> ChooseColumns(std::span<const std::string> names,
                                                        const TableOptions& options);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_COLUMN_CHOICE_H_
