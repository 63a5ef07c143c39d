// The most that a table may hold. docs/tables.md lists these.
#ifndef SLUICE_MINDRECORD_TABLES_TABLE_LIMITS_H_
#define SLUICE_MINDRECORD_TABLES_TABLE_LIMITS_H_

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {

// No page holds a larger record.
inline constexpr size_t kMaxRowBytes = size_t{256} << 20;
inline constexpr size_t kMaxColumns = 65536;
inline constexpr size_t kMaxNameBytes = 1024;
// Every row gets every column, so keys that are really data would square the size of the table.
inline constexpr size_t kMaxLateColumns = 1000;
inline constexpr size_t kMaxNesting = 32;

inline absl::Status CheckColumnCount(size_t count) {
  if (count <= kMaxColumns) return absl::OkStatus();
  return InvalidArgument("expected at most ", kMaxColumns, " columns, found more");
}

inline absl::Status CheckColumnName(std::string_view name) {
  if (name.size() <= kMaxNameBytes) return absl::OkStatus();
  return InvalidArgument("expected a column name of at most ", kMaxNameBytes,
                         " bytes, found one of ", name.size());
}

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_TABLE_LIMITS_H_
