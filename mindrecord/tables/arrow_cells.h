// The values of Arrow's arrays as cells.
#ifndef SLUICE_MINDRECORD_TABLES_ARROW_CELLS_H_
#define SLUICE_MINDRECORD_TABLES_ARROW_CELLS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "arrow/type_fwd.h"
#include "mindrecord/tables/cell.h"

namespace sluice::mindrecord {

// Dates and times become ISO 8601 text. A decimal is a number if that keeps all its digits.
absl::StatusOr<Cell> CellAt(const arrow::Array& array, int64_t index);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_ARROW_CELLS_H_
