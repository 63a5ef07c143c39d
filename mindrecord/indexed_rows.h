// Comparing the rows of an index's table INDEXES with the data, in order.
#ifndef SLUICE_MINDRECORD_INDEXED_ROWS_H_
#define SLUICE_MINDRECORD_INDEXED_ROWS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/batch.h"
#include "mindrecord/database.h"
#include "mindrecord/header.h"
#include "mindrecord/index.h"
#include "mindrecord/places.h"

namespace sluice::mindrecord {

class IndexedRows {
 public:
  // `index` and `header` must outlive the result.
  static absl::StatusOr<IndexedRows> Open(const Index& index, const Header& header);

  // Moves on to `row`, counted from the start of the shard, and fails unless the index puts its
  // records where they are. Rows may be skipped. The error names the index.
  absl::Status CheckPlaces(int64_t row, const RowGroup& group, const Places& raw,
                           const Places& blob);

  // Fails unless that row's index fields have the values of row `i` of `batch`, which holds all
  // columns. The error names only the column.
  absl::Status CheckValues(const Batch& batch, int64_t i) const;

 private:
  IndexedRows(std::string path, const Header& header, std::vector<int> columns, Statement query)
      : path_(std::move(path)),
        header_(&header),
        columns_(std::move(columns)),
        query_(std::move(query)) {}

  std::string path_;
  const Header* header_;
  std::vector<int> columns_;  // Of the index fields.
  Statement query_;
  int64_t next_row_ = 0;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_INDEXED_ROWS_H_
