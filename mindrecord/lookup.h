// Finding rows by the value of a scalar field.
//
// The index repeats such values but is not ordered by them, so any search is a scan. These scan the
// raw records, which is faster, is checked, and gives floats and strings exactly. To look up many
// values, call GroupRows once.
#ifndef SLUICE_MINDRECORD_LOOKUP_H_
#define SLUICE_MINDRECORD_LOOKUP_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/reader.h"

namespace sluice::mindrecord {

// The column of an index field. Any other name is an error that lists the index fields.
absl::StatusOr<int> FindIndexField(const Reader& reader, std::string_view name);

// The rows, in order, whose `column` equals `value`. A number may be of any type: it is rounded for
// a column of floats, and must be exact for one of integers.
absl::StatusOr<std::vector<int64_t>> FindRows(const Reader& reader, int column, const Value& value);

struct RowClass {
  Value value;
  std::vector<int64_t> rows;  // In order.
};

// The distinct values of `column`, ascending, each with its rows. All NaNs are one class, the last.
absl::StatusOr<std::vector<RowClass>> GroupRows(const Reader& reader, int column);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_LOOKUP_H_
