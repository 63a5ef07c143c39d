// Reading CSV, JSON Lines, Parquet, .npy, TFRecord and folders of images as rows with a schema.
//
//   SLUICE_ASSIGN_OR_RETURN(const auto table, OpenTable("people.csv", {}));
//   while (true) {
//     SLUICE_ASSIGN_OR_RETURN(std::vector<TableRow> rows, table->Read(1000));
//     if (rows.empty()) break;
//     for (TableRow& row : rows) row.values.ok() ? Use(*row.values) : Report(row.values.status());
//   }
#ifndef SLUICE_MINDRECORD_TABLES_TABLE_READER_H_
#define SLUICE_MINDRECORD_TABLES_TABLE_READER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/schema.h"
#include "mindrecord/tables/table_options.h"

namespace sluice::mindrecord {

struct TableInfo {
  Schema schema;
  // What the file calls each column of the schema. Empty for a folder.
  std::vector<std::string> names_in_file;
  // The schema's column numbers, in the order of the option `columns`, or else of the file.
  std::vector<int> file_order;
  // Bad rows count too.
  int64_t num_rows = 0;
  // In a folder of images, the files that are not.
  int64_t num_stray_files = 0;
  // Rough upper bounds on what the rows take as records.
  int64_t total_bytes = 0;
  int64_t max_row_bytes = 0;
  // What the user should be told: renamed columns, skipped lines, missing values. Each names the
  // file.
  std::vector<std::string> notes;
};

struct TableRow {
  int64_t place = 0;  // For DescribeRow: the line in a text file, or else the row's number.
  // One for each field of the schema. An error names the file, the line or row, and the column.
  absl::StatusOr<Row> values;
};

class TableReader {
 public:
  virtual ~TableReader() = default;

  virtual const TableInfo& info() const = 0;

  // The next `max_rows` rows, bad ones included; fewer only at the end. An error ends the stream.
  // One thread calls this at a time.
  virtual absl::StatusOr<std::vector<TableRow>> Read(int64_t max_rows) = 0;

  // "people.csv: line 12", "x.parquet: row 11", as errors begin. Thread-safe.
  virtual std::string DescribeRow(int64_t place) const = 0;
};

// The format that the options give, or else that of a folder, the extension or the first bytes.
// Fails if there is no such file. Absent if nothing tells, as for a MindRecord file of any name.
absl::StatusOr<std::optional<TableFormat>> FindTableFormat(const std::string& path,
                                                           const TableOptions& options);

// Reads the whole table once, so that the schema suits every row. Memory does not grow with the
// number of rows. MindRecord files are for Reader, and are refused.
absl::StatusOr<std::unique_ptr<TableReader>> OpenTable(const std::string& path,
                                                       const TableOptions& options);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_TABLE_READER_H_
