// JSON text as cells.
#ifndef SLUICE_MINDRECORD_TABLES_JSON_CELLS_H_
#define SLUICE_MINDRECORD_TABLES_JSON_CELLS_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/tables/cell.h"

namespace sluice::mindrecord {

using NamedCells = std::vector<std::pair<std::string, Cell>>;

// The members of one object. Those of an object within it are named "outer.inner". NaN, Infinity
// and -Infinity are numbers, with quotes or, as Python writes them, without.
absl::StatusOr<NamedCells> ParseJsonObject(std::string_view text);

// Absent unless `text` is a list of numbers, or of such lists that all have one length.
std::optional<Tensor> ParseJsonArray(std::string_view text);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_JSON_CELLS_H_
