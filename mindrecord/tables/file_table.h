// A table over a Source, which it reads once to find the schema and again for the rows.
#ifndef SLUICE_MINDRECORD_TABLES_FILE_TABLE_H_
#define SLUICE_MINDRECORD_TABLES_FILE_TABLE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "mindrecord/tables/source.h"
#include "mindrecord/tables/table_reader.h"

namespace sluice::mindrecord {

// `options.format` is set.
absl::StatusOr<std::unique_ptr<TableReader>> OpenFileTable(const std::string& path,
                                                           std::unique_ptr<Source> source,
                                                           const TableOptions& options);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_FILE_TABLE_H_
