// A cell as the value of a field.
#ifndef SLUICE_MINDRECORD_TABLES_CELL_VALUE_H_
#define SLUICE_MINDRECORD_TABLES_CELL_VALUE_H_

#include "absl/status/statusor.h"
#include "mindrecord/schema.h"
#include "mindrecord/tables/cell.h"

namespace sluice::mindrecord {

// Fails where the value would change, except that a float is rounded to float32. A missing value
// becomes NaN, or an empty string or array, if the field can hold that. If the cell is `from_text`,
// a string stands for bytes in base64.
absl::StatusOr<Value> ToValue(Cell cell, const Field& field, bool from_text);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_CELL_VALUE_H_
