// Finding a CSV file's delimiter, its header and its first row of data.
#ifndef SLUICE_MINDRECORD_TABLES_CSV_LAYOUT_H_
#define SLUICE_MINDRECORD_TABLES_CSV_LAYOUT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/tables/table_options.h"

namespace sluice::mindrecord {

struct CsvLayout {
  char delimiter = ',';
  int64_t skip_lines = 0;   // Before the header.
  int64_t header_rows = 1;  // Blank ones do not count.
  // One for each column; all are empty if there is no header.
  std::vector<std::string> names;
  // A row may lack the cells after these, whose columns have no name.
  size_t required_cells = 0;
  // More than there are columns if most rows end in delimiters that the header lacks.
  size_t allowed_cells = 0;
  std::vector<std::string> notes;
};

// Goes by the options and the first rows. Where these leave a doubt, the error names the option
// that settles it.
absl::StatusOr<CsvLayout> FindCsvLayout(const std::string& path, const TableOptions& options);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_CSV_LAYOUT_H_
