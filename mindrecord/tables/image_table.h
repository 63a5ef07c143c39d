// A folder of images as a table.
#ifndef SLUICE_MINDRECORD_TABLES_IMAGE_TABLE_H_
#define SLUICE_MINDRECORD_TABLES_IMAGE_TABLE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "mindrecord/tables/table_reader.h"

namespace sluice::mindrecord {

// The rows of ImageFolder. Each image is read once.
absl::StatusOr<std::unique_ptr<TableReader>> OpenImageTable(const std::string& path,
                                                            const TableOptions& options);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_IMAGE_TABLE_H_
