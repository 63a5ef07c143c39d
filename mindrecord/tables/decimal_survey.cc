#include "mindrecord/tables/decimal_survey.h"

#include "absl/strings/match.h"
#include "mindrecord/tables/text_cell.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {

void DecimalSurvey::Add(size_t column, int64_t line, const Cell& cell) {
  Column& state = columns_[column];
  if (cell.kind == Cell::Kind::kMissing || !(state.fits_point || state.fits_comma)) return;
  const bool marked = cell.text.find_first_of(".,") != cell.text.npos;
  const bool point = IsNumber(cell);
  const bool comma = marked ? state.fits_comma && IsNumber(ParseScalar(cell.text, ',')) : point;
  state.fits_point &= point;
  state.fits_comma &= comma;
  if (!marked) return;
  if (point && comma) {
    if (!state.doubt) state.doubt = {column, line, cell.text};
  } else if (!state.proof && (point || absl::StrContains(cell.text, ','))) {
    // "192.168.100.200" is no proof of a decimal comma.
    state.proof = {column, line, cell.text};
  }
}

absl::StatusOr<char> DecimalSurvey::Decide(char delimiter,
                                           std::span<const std::string> names) const {
  std::optional<Example> point;
  std::optional<Example> comma;
  std::optional<Example> doubt;
  // Spreadsheets write semicolons where the comma is taken by numbers.
  const bool comma_is_usual = delimiter == ';';
  for (const Column& column : columns_) {
    if (column.fits_point && column.fits_comma) {
      if (!doubt && column.doubt &&
          (comma_is_usual || absl::StrContains(column.doubt->text, ','))) {
        doubt = column.doubt;
      }
    } else if (column.fits_point && !point) {
      point = column.proof;
    } else if (column.fits_comma && !comma) {
      comma = column.proof;
    }
  }
  if (comma && comma_is_usual && !point) return ',';
  if (!comma && (point || !doubt)) return '.';
  // Elsewhere "1,2" may as well be a list of two classes.
  const Example& example = comma ? *comma : *doubt;
  const std::string& name = names[example.column];
  return InvalidArgument("line ", example.line, ": column \"", name, "\": ", Quote(example.text),
                         " can be read in two ways; give --decimal=, or --decimal=. to say which "
                         "mark comes before a fraction, or --types=",
                         name, ":string");
}

}  // namespace sluice::mindrecord
