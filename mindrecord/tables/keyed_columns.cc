#include "mindrecord/tables/keyed_columns.h"

#include <utility>

#include "mindrecord/tables/table_limits.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {

absl::Status KeyedColumns::Place(NamedCells cells, SourceRow& row) {
  if (names_.empty()) first_row_size_ = cells.size();
  row.cells.clear();
  row.cells.resize(names_.size() + cells.size());
  std::vector<bool> filled(row.cells.size());
  for (auto& [name, cell] : cells) {
    const auto [entry, is_new] = numbers_.try_emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    if (names_.size() > first_row_size_ + kMaxLateColumns) {
      return InvalidArgument("expected at most ", kMaxLateColumns,
                             " columns that the first row lacks, found more, such as ",
                             Quote(name));
    }
    if (filled[entry->second]) {
      row.error = InvalidArgument("column ", Quote(name), ": expected one value, found two");
    }
    filled[entry->second] = true;
    row.cells[entry->second] = std::move(cell);
  }
  row.cells.resize(names_.size());
  return absl::OkStatus();
}

}  // namespace sluice::mindrecord
