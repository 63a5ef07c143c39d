// CSV and TSV.
#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "mindrecord/tables/column_choice.h"
#include "mindrecord/tables/column_names.h"
#include "mindrecord/tables/csv_layout.h"
#include "mindrecord/tables/csv_reader.h"
#include "mindrecord/tables/decimal_survey.h"
#include "mindrecord/tables/json_cells.h"
#include "mindrecord/tables/source.h"
#include "mindrecord/tables/text_cell.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

// The word that begins a row of sums, if this is one.
std::optional<std::string> TotalsWord(const CsvRecord& record) {
  constexpr std::string_view kWords[] = {"total", "totals", "grand total",
                                         "sum",   "summe",  "gesamt"};
  const auto first = std::ranges::find_if_not(record.cells, &std::string::empty);
  if (first == record.cells.end() || std::ranges::none_of(record.cells, IsNumberText) ||
      std::ranges::count(kWords, absl::AsciiStrToLower(absl::StripSuffix(*first, ":"))) == 0) {
    return std::nullopt;
  }
  return *first;
}

class CsvSource final : public Source {
 public:
  CsvSource(std::string path, TableOptions options, CsvLayout layout,
            std::vector<ColumnChoice> choices)
      : path_(std::move(path)),
        options_(std::move(options)),
        layout_(std::move(layout)),
        choices_(std::move(choices)),
        decimal_(options_.decimal.value_or('.')) {
    options_.skip_lines = layout_.skip_lines;
    if (!options_.decimal) survey_.emplace(layout_.names.size());
  }

  const std::vector<std::string>& names() const override { return layout_.names; }

  absl::StatusOr<bool> Next(SourceRow& row) override {
    const auto footer = static_cast<size_t>(options_.skip_footer.value_or(0));
    // One more shows whether a row is the last.
    SLUICE_RETURN_IF_ERROR(ReadAhead(footer + 2));
    if (ahead_.size() <= footer) return false;
    CsvRecord record = std::move(ahead_.front());
    ahead_.pop_front();
    const bool may_be_footer = ahead_.empty() && !options_.skip_footer;
    if (const std::optional<std::string> word = may_be_footer ? TotalsWord(record) : std::nullopt) {
      return InvalidArgument(
          path_, ": line ", record.line, ": expected a row of data, found ", Quote(*word),
          "; give --skip_footer=1 to leave it out, or --skip_footer=0 to keep it");
    }
    row.place = record.line;
    row.error = record.error.ok() ? CheckWidth(record, may_be_footer) : record.error;
    if (row.error.ok()) ParseCells(record, row);
    return true;
  }

  absl::Status Rewind() override {
    SLUICE_ASSIGN_OR_RETURN(LineReader lines, LineReader::Open(path_, options_));
    reader_.emplace(std::move(lines), layout_.delimiter, options_.quotes);
    ahead_.clear();
    CsvRecord header;
    bool more = true;
    for (int64_t i = 0; more && i < layout_.header_rows; ++i) {
      SLUICE_ASSIGN_OR_RETURN(more, reader_->Next(header));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Conclude(std::vector<std::string>& notes) override {
    notes.insert(notes.end(), layout_.notes.begin(), layout_.notes.end());
    if (reader_->blank_rows() > 0) {
      notes.push_back(absl::StrCat("skipped ", Count(reader_->blank_rows(), "blank row")));
    }
    if (repeated_headers_ > 0) {
      notes.push_back(
          absl::StrCat("skipped ", Count(repeated_headers_, "repeat"), " of the header"));
    }
    if (!survey_) return false;
    SLUICE_ASSIGN_OR_RETURN(
        decimal_, Annotate(survey_->Decide(layout_.delimiter, ColumnNames(names())), path_));
    survey_.reset();
    return decimal_ != '.';
  }

 private:
  absl::Status ReadAhead(size_t count) {
    while (ahead_.size() < count) {
      CsvRecord record;
      record.cells.reserve(names().size());
      SLUICE_ASSIGN_OR_RETURN(const bool more, reader_->Next(record));
      if (!more) break;
      // Where files were joined. In a single column, the same word may well be a value.
      if (layout_.required_cells > 1 && record.cells == names() && layout_.header_rows == 1 &&
          std::ranges::none_of(names(), IsNumberText)) {
        ++repeated_headers_;
      } else {
        ahead_.push_back(std::move(record));
      }
    }
    return absl::OkStatus();
  }

  absl::Status CheckWidth(const CsvRecord& record, bool may_be_footer) const {
    const size_t count = record.cells.size();
    // An empty cell too many means that the others have shifted, unless that is how rows end here.
    if (count >= layout_.required_cells && count <= layout_.allowed_cells &&
        record.used() <= names().size()) {
      return absl::OkStatus();
    }
    const std::string_view hint =
        count > names().size() ? "; put a value that holds the delimiter in quotes"
        : may_be_footer        ? "; the file may be cut short, or --skip_footer=1 leaves this out"
                               : "";
    return InvalidArgument("expected ", Count(std::ssize(names()), "cell"), ", found ", count,
                           " from ", Quote(record.cells.front()), hint);
  }

  void ParseCells(CsvRecord& record, SourceRow& row) {
    record.cells.resize(names().size());
    row.cells.resize(names().size());
    for (const ColumnChoice& choice : choices_) {
      std::string& text = record.cells[choice.source];
      Cell& cell = row.cells[choice.source];
      const bool as_text = choice.type == FieldType::kString || choice.type == FieldType::kBytes;
      cell = as_text ? Cell{.kind = Cell::Kind::kString} : ParseScalar(text, decimal_);
      if (std::optional<Tensor> array = as_text ? std::nullopt : ParseJsonArray(text)) {
        cell = {.kind = Cell::Kind::kArray, .array = *std::move(array)};
      }
      cell.text = std::move(text);
      // Where a number is required, other text makes a bad row and leaves the column one of
      // numbers.
      if (survey_ && !as_text && (!choice.type || IsNumber(cell) || IsNumberText(cell.text))) {
        survey_->Add(choice.source, record.line, cell);
      }
    }
  }

  std::string path_;
  TableOptions options_;
  CsvLayout layout_;
  std::vector<ColumnChoice> choices_;
  char decimal_;
  std::optional<DecimalSurvey> survey_;  // Until the decimal mark is known.
  std::optional<CsvReader> reader_;
  std::deque<CsvRecord> ahead_;
  int64_t repeated_headers_ = 0;
};

}  // namespace

SourceOrError OpenCsv(const std::string& path, const TableOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(CsvLayout layout, FindCsvLayout(path, options));
  SLUICE_ASSIGN_OR_RETURN(std::vector<ColumnChoice> choices,
                          Annotate(ChooseColumns(layout.names, options), path));
  auto source = std::make_unique<CsvSource>(path, options, std::move(layout), std::move(choices));
  SLUICE_RETURN_IF_ERROR(source->Rewind());
  return source;
}

}  // namespace sluice::mindrecord
