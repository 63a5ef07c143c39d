// A table file as rows of cells. Each format implements this, and OpenTable does the rest.
#ifndef SLUICE_MINDRECORD_TABLES_SOURCE_H_
#define SLUICE_MINDRECORD_TABLES_SOURCE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/tables/cell.h"
#include "mindrecord/tables/table_options.h"

namespace sluice::mindrecord {

struct SourceRow {
  int64_t place = 0;        // The line, or the number of the row.
  absl::Status error;       // Of this row alone. It names neither the file nor the place.
  std::vector<Cell> cells;  // By column. Those past its end are missing.
};

class Source {
 public:
  virtual ~Source() = default;

  // As in the file. Where rows name their own columns, the first reading adds to these.
  virtual const std::vector<std::string>& names() const = 0;

  // False at the end. An error names the file, and ends the reading.
  virtual absl::StatusOr<bool> Next(SourceRow& row) = 0;

  // Goes back to the first row.
  virtual absl::Status Rewind() = 0;

  // Called once, after the first reading. True if that has shown that the cells are to be read in
  // another way, as they will be from now on.
  virtual absl::StatusOr<bool> Conclude(std::vector<std::string>& /*notes*/) { return false; }
};

using SourceOrError = absl::StatusOr<std::unique_ptr<Source>>;

SourceOrError OpenCsv(const std::string& path, const TableOptions& options);
SourceOrError OpenJsonLines(const std::string& path, const TableOptions& options);
SourceOrError OpenParquet(const std::string& path, const TableOptions& options);
SourceOrError OpenNpy(const std::string& path, const TableOptions& options);
SourceOrError OpenTfRecord(const std::string& path);

// Whether these bytes begin with a length and its checksum, as a plain TFRecord file does.
bool IsTfRecordStart(std::string_view start);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_SOURCE_H_
