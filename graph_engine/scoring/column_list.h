// Finding columns by the names that people give.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_COLUMN_LIST_H_
#define SLUICE_GRAPH_ENGINE_SCORING_COLUMN_LIST_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/scoring/dataset.h"

namespace sluice {

// The column of that name in the schema or the file, or else the only one whose name has the same
// runs of letters and digits. So "width (cm)" and skl2onnx's "width__cm_" both find "width_cm".
absl::StatusOr<int> FindColumn(const DatasetInfo& data, std::string_view name);

// Each item is a name, or "FIRST..LAST" for those two and all between them in the file.
absl::StatusOr<std::vector<int>> FindColumns(const DatasetInfo& data,
                                             std::span<const std::string> items);

// "a, b, c", or "a, b, c, ..., y, z" if they are many.
std::string ListColumns(std::span<const mindrecord::Field> fields);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_COLUMN_LIST_H_
