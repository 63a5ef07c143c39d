#include "mindrecord/tables/csv_layout.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "mindrecord/tables/csv_reader.h"
#include "mindrecord/tables/json_cells.h"
#include "mindrecord/tables/table_limits.h"
#include "mindrecord/tables/text_cell.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

using Records = std::span<const CsvRecord>;

constexpr size_t kSampleRecords = 100;
constexpr size_t kSampleBytes = 4 << 20;

struct Sample {
  char delimiter = ',';
  std::vector<CsvRecord> records;
  absl::Status error;  // What ended it early.
};

Sample ReadSample(const std::string& path, const TableOptions& options, char delimiter) {
  Sample sample = {delimiter};
  sample.error = [&] {
    SLUICE_ASSIGN_OR_RETURN(LineReader lines, LineReader::Open(path, options));
    CsvReader reader(std::move(lines), delimiter, options.quotes);
    for (size_t bytes = 0; sample.records.size() < kSampleRecords && bytes < kSampleBytes;) {
      CsvRecord record;
      SLUICE_ASSIGN_OR_RETURN(const bool more, reader.Next(record));
      if (!more) break;
      for (const std::string& cell : record.cells) bytes += cell.size() + 1;
      sample.records.push_back(std::move(record));
    }
    return absl::OkStatus();
  }();
  return sample;
}

struct Mode {
  size_t width = 0;
  size_t records = 0;
};

// The commonest width that is at least `min_width`, or the greatest of several.
Mode UsualWidth(Records records, size_t (*width_of)(const CsvRecord&), size_t min_width = 0) {
  std::map<size_t, size_t> counts;
  for (const CsvRecord& record : records) {
    if (record.error.ok() && width_of(record) >= min_width) ++counts[width_of(record)];
  }
  Mode mode;
  for (const auto& [width, count] : counts) {
    if (count >= mode.records) mode = {width, count};
  }
  return mode;
}

size_t AllCells(const CsvRecord& record) { return record.cells.size(); }
size_t UsedCells(const CsvRecord& record) { return record.used(); }

bool HasNumber(const CsvRecord& record) { return std::ranges::any_of(record.cells, IsNumberText); }

bool IsText(std::string_view cell) {
  return ParseScalar(cell, '.').kind == Cell::Kind::kString && !IsNumberText(cell);
}

// The delimiter that cuts the most records alike. Commas come late, as they also stand in numbers.
Sample SampleWithBestDelimiter(const std::string& path, const TableOptions& options) {
  Sample best = ReadSample(path, options, options.format == TableFormat::kTsv ? '\t' : ',');
  size_t best_records = 0;
  for (const char delimiter : {'\t', ';', ',', '|'}) {
    Sample sample = ReadSample(path, options, delimiter);
    const size_t records = UsualWidth(sample.records, AllCells, 2).records;
    // In one column of prose, a few rows have any given mark.
    if (records > best_records && 3 * records > sample.records.size()) {
      best = std::move(sample);
      best_records = records;
    }
  }
  if (best_records > 0) return best;
  // As numpy.savetxt writes.
  Sample spaced = ReadSample(path, options, ' ');
  const auto is_numbers = [](const CsvRecord& record) {
    return record.used() > 1 &&
           std::all_of(record.cells.begin(), record.cells.begin() + record.used(), IsNumberText);
  };
  const size_t records = std::ranges::count_if(spaced.records, is_numbers);
  return 2 * records > spaced.records.size() ? std::move(spaced) : std::move(best);
}

// Excel's "sep=;" on the first line.
absl::StatusOr<std::optional<char>> ReadDelimiterLine(const std::string& path,
                                                      const TableOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(LineReader lines, LineReader::Open(path, options));
  SLUICE_ASSIGN_OR_RETURN(const bool more, lines.Next());
  if (!more || lines.line().size() != 5 || !lines.line().starts_with("sep=")) return std::nullopt;
  return lines.line().back();
}

// How many records come before the header: those that are narrower than the table.
absl::StatusOr<size_t> CountTitles(Records records) {
  const size_t width = UsualWidth(records, UsedCells).width;
  const auto header = std::ranges::find_if(
      records, [&](const CsvRecord& r) { return r.used() >= width || !r.error.ok(); });
  const size_t count = header - records.begin();
  // Words above numbers are surely a header.
  if (count == 0 || (!HasNumber(*header) && std::any_of(header, records.end(), HasNumber))) {
    return count;
  }
  return InvalidArgument("line ", records.front().line, ": expected ", width,
                         " column names, as line ", header->line, " has that many cells, found ",
                         records.front().used(), "; give --skip_lines=", header->line - 1,
                         " if the table begins there, --header_rows=0 if it has no header, or "
                         "another --delimiter");
}

absl::Status CheckIsHeader(const CsvRecord& header, Records rows) {
  for (size_t column = 0; column < header.cells.size(); ++column) {
    const std::string& name = header.cells[column];
    if (name.empty()) continue;
    const bool is_date = name.size() >= 10 && name[4] == '-' && name[7] == '-' &&
                         absl::ascii_isdigit(name[0]) && absl::ascii_isdigit(name[9]);
    const bool recurs = std::ranges::any_of(rows, [&](const CsvRecord& row) {
      return column < row.cells.size() && row.cells[column] == name && row.cells != header.cells;
    });
    if (IsNumberText(name) || ParseScalar(name, '.').kind == Cell::Kind::kBool || is_date ||
        ParseJsonArray(name) || recurs) {
      return InvalidArgument("line ", header.line, ": expected the names of the columns, found ",
                             Quote(name),
                             ", which looks like a value; give --header_rows=0 if there is no "
                             "header, or --header_rows=1 if this is it");
    }
  }
  return absl::OkStatus();
}

// Finds a row of units, or the real names below a title that is as wide as the table.
absl::Status CheckNoSecondHeader(const CsvRecord& header, Records rows) {
  const auto data = std::ranges::find_if(rows, HasNumber);
  // A few numbers below many words are just values.
  if (data - rows.begin() > rows.end() - data) return absl::OkStatus();
  if (data == rows.begin() || data == rows.end() || data[-1].cells == header.cells) {
    return absl::OkStatus();
  }
  const CsvRecord& suspect = data[-1];
  for (size_t column = 0; column < std::min(suspect.cells.size(), data->cells.size()); ++column) {
    const bool text_below = std::any_of(data, rows.end(), [&](const CsvRecord& row) {
      return column < row.cells.size() && IsText(row.cells[column]);
    });
    if (IsText(suspect.cells[column]) && IsNumberText(data->cells[column]) && !text_below) {
      return InvalidArgument(
          "line ", suspect.line, ": expected a number as in the rows below, found ",
          Quote(suspect.cells[column]), "; give --skip_lines=", suspect.line - 1,
          " if this row names the columns, --header_rows=", data - rows.begin() + 1,
          " to leave it out, or --header_rows=1 if it is data");
    }
  }
  return absl::OkStatus();
}

absl::Status FindHeader(Records records, const TableOptions& options, CsvLayout& layout) {
  if (layout.header_rows == 0) {
    layout.names.resize(UsualWidth(records, AllCells).width);
    layout.required_cells = layout.names.size();
    return absl::OkStatus();
  }
  if (!options.skip_lines) {
    SLUICE_ASSIGN_OR_RETURN(const size_t titles, CountTitles(records));
    if (titles > 0) {
      layout.skip_lines = records[titles].line - 1;
      layout.notes.push_back(absl::StrCat("skipped ", Count(layout.skip_lines, "line"),
                                          " above the header, from ",
                                          Quote(records.front().cells.front())));
      records = records.subspan(titles);
    }
  }
  const CsvRecord& header = records.front();
  SLUICE_RETURN_IF_ERROR(Annotate(header.error, "line ", header.line));
  if (!options.header_rows) {
    SLUICE_RETURN_IF_ERROR(CheckIsHeader(header, records.subspan(1)));
    SLUICE_RETURN_IF_ERROR(CheckNoSecondHeader(header, records.subspan(1)));
  }
  for (const std::string& name : header.cells) {
    SLUICE_RETURN_IF_ERROR(Annotate(CheckColumnName(name), "line ", header.line));
  }
  layout.names = header.cells;
  layout.required_cells = header.used();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CsvLayout> FindCsvLayout(const std::string& path, const TableOptions& options) {
  TableOptions reading = options;
  SLUICE_ASSIGN_OR_RETURN(const std::optional<char> declared, ReadDelimiterLine(path, options));
  if (declared) reading.skip_lines = options.skip_lines.value_or(0) + 1;
  const std::optional<char> delimiter = options.delimiter ? options.delimiter : declared;
  const Sample sample =
      delimiter ? ReadSample(path, reading, *delimiter) : SampleWithBestDelimiter(path, reading);
  SLUICE_RETURN_IF_ERROR(sample.error);
  if (sample.records.empty()) return InvalidArgument(path, ": expected a table, found no text");

  CsvLayout layout = {.delimiter = sample.delimiter,
                      .skip_lines = reading.skip_lines.value_or(0),
                      .header_rows = options.header_rows.value_or(1)};
  SLUICE_RETURN_IF_ERROR(Annotate(FindHeader(sample.records, options, layout), path));
  layout.allowed_cells = std::max(layout.names.size(), UsualWidth(sample.records, AllCells).width);
  return layout;
}

}  // namespace sluice::mindrecord
