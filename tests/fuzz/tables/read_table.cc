#include "tests/fuzz/tables/read_table.h"

#include <fstream>

#include "absl/strings/match.h"
#include "mindrecord/tables/testing/tables.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice {

absl::Status ReadAsTable(std::string_view bytes, const std::string& path) {
  using enum mindrecord::TableFormat;
  const char kind = bytes.empty() ? 'c' : bytes.front();
  bytes.remove_prefix(bytes.empty() ? 0 : 1);
  std::ofstream(path, std::ios::binary) << (kind == 'e' ? mindrecord::TfRecord(bytes) : bytes);
  const mindrecord::TableFormat format = kind == 'j'                  ? kJsonLines
                                         : kind == 'n'                ? kNpy
                                         : kind == 't' || kind == 'e' ? kTfRecord
                                                                      : kCsv;
  const auto table = mindrecord::ReadTableText(path, {.format = format, .skip_bad_rows = true});
  if (table.status().message().ends_with(": the file changed while it was being read")) {
    return Internal("two readings differ: ", table.status().message());
  }
  SLUICE_RETURN_IF_ERROR(table.status());
  // A type that was inferred holds every value of a text file. Only an array cannot be missing.
  for (const std::string& row : table->rows) {
    if (row.starts_with("line ") && absl::StrContains(row, "\": expected ") &&
        !row.ends_with("found two") && !absl::StrContains(row, "], found ") &&
        row.find(": column \"") == row.find(':')) {
      return Internal("the schema ", table->schema, " does not suit ", Printable(row));
    }
  }
  return absl::OkStatus();
}

}  // namespace sluice
