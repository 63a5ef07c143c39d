// Whether the numbers of a CSV file have a decimal point or a decimal comma.
#ifndef SLUICE_MINDRECORD_TABLES_DECIMAL_SURVEY_H_
#define SLUICE_MINDRECORD_TABLES_DECIMAL_SURVEY_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/tables/cell.h"

namespace sluice::mindrecord {

// Only columns that hold nothing but numbers count, so "1,5" among prose proves nothing.
class DecimalSurvey {
 public:
  explicit DecimalSurvey(size_t columns) : columns_(columns) {}

  // `cell` has its text, and was read with a decimal point.
  void Add(size_t column, int64_t line, const Cell& cell);

  // '.' or ','. Where there is doubt, the error names a line, a value and --decimal.
  absl::StatusOr<char> Decide(char delimiter, std::span<const std::string> names) const;

 private:
  struct Example {
    size_t column = 0;
    int64_t line = 0;
    std::string text;
  };

  struct Column {
    bool fits_point = true;
    bool fits_comma = true;
    // The first value that only one of the marks explains, and the first that they read
    // differently.
    std::optional<Example> proof;
    std::optional<Example> doubt;
  };

  std::vector<Column> columns_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_DECIMAL_SURVEY_H_
