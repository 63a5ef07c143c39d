// The columns of a table whose rows name their own.
#ifndef SLUICE_MINDRECORD_TABLES_KEYED_COLUMNS_H_
#define SLUICE_MINDRECORD_TABLES_KEYED_COLUMNS_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "mindrecord/tables/json_cells.h"
#include "mindrecord/tables/source.h"

namespace sluice::mindrecord {

class KeyedColumns {
 public:
  const std::vector<std::string>& names() const { return names_; }

  // Moves each cell to its column in `row`, and adds the columns that are new. A name that comes
  // twice makes a bad row. Fails if there are too many columns.
  absl::Status Place(NamedCells cells, SourceRow& row);

 private:
  std::vector<std::string> names_;
  absl::flat_hash_map<std::string, size_t> numbers_;
  size_t first_row_size_ = 0;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_KEYED_COLUMNS_H_
