// Cutting the lines of a CSV file into cells. Arrow's reader cannot say on which line a row began,
// nor take padding around quotes.
#ifndef SLUICE_MINDRECORD_TABLES_CSV_READER_H_
#define SLUICE_MINDRECORD_TABLES_CSV_READER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/tables/line_reader.h"

namespace sluice::mindrecord {

struct CsvRecord {
  int64_t line = 0;  // Where it begins.
  std::vector<std::string> cells;
  absl::Status error;  // Of this record alone.

  // The cells up to the last that is not empty.
  size_t used() const;
};

// RFC 4180, but blanks around a cell are dropped unless they are within quotes. If the delimiter is
// a space, a run of them is one.
class CsvReader {
 public:
  CsvReader(LineReader lines, char delimiter, bool quotes)
      : lines_(std::move(lines)), delimiter_(delimiter), quotes_(quotes) {}

  // False at the end. Passes over lines that hold only blanks and delimiters.
  absl::StatusOr<bool> Next(CsvRecord& record);

  // Those passed over, but for any before the first record or after the last.
  int64_t blank_rows() const { return blank_rows_; }

 private:
  bool IsPadding(char c) const;
  absl::Status Split(CsvRecord& record);
  absl::Status TakeQuoted(std::string_view& rest, int64_t first_line, std::string& cell);

  LineReader lines_;
  char delimiter_;
  bool quotes_;
  bool started_ = false;
  int64_t blank_rows_ = 0;
  size_t record_bytes_ = 0;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_CSV_READER_H_
