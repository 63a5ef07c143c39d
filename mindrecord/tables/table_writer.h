// Writing rows as JSON Lines, CSV, Parquet or MindRecord.
#ifndef SLUICE_MINDRECORD_TABLES_TABLE_WRITER_H_
#define SLUICE_MINDRECORD_TABLES_TABLE_WRITER_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "mindrecord/schema.h"
#include "mindrecord/tables/table_options.h"

namespace sluice::mindrecord {

// The file appears whole, at Commit, or not at all; until then an earlier one is kept. Its bytes
// depend on the rows alone, and not on how they were batched. One thread uses it at a time.
class TableWriter {
 public:
  virtual ~TableWriter() = default;

  // Each row has a value of each field's type, in the order of the fields. After an error, destroy
  // the writer.
  virtual absl::Status Write(std::span<const Row> rows) = 0;
  virtual absl::Status Commit() = 0;
};

// `format` is kJsonLines, kCsv, kTsv, kParquet or kMindRecord. All but the last are written through
// an AtomicFile. The fields may be in any order and have any distinct names; MindRecord sorts them,
// and gets the names that ColumnNames gives.
//
// In CSV an array is a JSON list in one cell, and bytes are base64.
absl::StatusOr<std::unique_ptr<TableWriter>> CreateTable(const std::string& path,
                                                         TableFormat format,
                                                         const std::vector<Field>& fields);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_TABLE_WRITER_H_
