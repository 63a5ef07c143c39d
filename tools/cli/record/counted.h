// A number with its noun, for reports.
#ifndef SLUICE_TOOLS_CLI_RECORD_COUNTED_H_
#define SLUICE_TOOLS_CLI_RECORD_COUNTED_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace sluice::cli {

// "1 row", "2 rows"
inline std::string Counted(int64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

// Which rows have checksums: "all rows", "none", "30 of 40 rows".
inline std::string Coverage(int64_t with_checksums, int64_t rows) {
  if (with_checksums == 0) return "none";
  return with_checksums == rows ? "all rows" : absl::StrCat(with_checksums, " of ", rows, " rows");
}

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_RECORD_COUNTED_H_
