// Reading a table that a test spells out.
#ifndef SLUICE_MINDRECORD_TABLES_TESTING_READ_BYTES_H_
#define SLUICE_MINDRECORD_TABLES_TESTING_READ_BYTES_H_

#include <string>
#include <string_view>

#include "mindrecord/tables/testing/tables.h"  // IWYU pragma: export
#include "runtime/base/file.h"
#include "runtime/testing/test.h"

namespace sluice::mindrecord {

// As a file of that name.
inline absl::StatusOr<TableText> ReadBytes(std::string_view name, std::string_view bytes,
                                           const TableOptions& options = {}) {
  const std::string path = absl::StrCat(TestDirectory(), "/", name);
  SLUICE_RETURN_IF_ERROR(WriteFileAtomically(path, bytes));
  return ReadTableText(path, options);
}

// The schema and then the rows, with " | " between them, or else the error.
inline std::string Summary(const absl::StatusOr<TableText>& table) {
  if (!table.ok()) return std::string(table.status().message());
  std::string text = table->schema;
  for (const std::string& row : table->rows) absl::StrAppend(&text, " | ", row);
  return text;
}

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_TESTING_READ_BYTES_H_
