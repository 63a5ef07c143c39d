// Names that MindRecord allows, for columns that people have named freely.
#ifndef SLUICE_MINDRECORD_TABLES_COLUMN_NAMES_H_
#define SLUICE_MINDRECORD_TABLES_COLUMN_NAMES_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::mindrecord {

// A name that is allowed stays. In any other, each run of other characters becomes "_", or nothing
// at either end: "sepal length (cm)" gives "sepal_length_cm". The result may be empty.
std::string ColumnName(std::string_view name);

// Distinct names for all the columns of a table. An empty one becomes "column_3", by its position
// from 1, and a repeated one gains "_2".
std::vector<std::string> ColumnNames(std::span<const std::string> names);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_COLUMN_NAMES_H_
