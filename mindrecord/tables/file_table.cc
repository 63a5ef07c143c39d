#include "mindrecord/tables/file_table.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "mindrecord/tables/column_choice.h"
#include "mindrecord/tables/column_tally.h"
#include "mindrecord/tables/table_columns.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

constexpr int64_t kRowsPerProgress = 256;
// Any value's length or tag, and a number itself.
constexpr int64_t kFieldOverhead = 32;

// Past the first `count` items, only says how many more there are.
void Abridge(std::vector<std::string>& items, int64_t count, std::string_view noun) {
  if (std::ssize(items) <= count) return;
  const std::string more = absl::StrCat("and ", Count(std::ssize(items) - count, noun));
  items.resize(count);
  items.push_back(more);
}

int64_t StoredBytes(const Cell& cell) {
  // An element may take 8 bytes and a tag.
  return std::max(std::ssize(cell.text),
                  cell.kind == Cell::Kind::kArray ? 9 * cell.array.size() : 0);
}

class FileTable final : public TableReader {
 public:
  FileTable(std::string path, std::unique_ptr<Source> source, TableFormat format)
      : path_(std::move(path)),
        source_(std::move(source)),
        format_(format),
        is_text_(format == TableFormat::kCsv || format == TableFormat::kTsv ||
                 format == TableFormat::kJsonLines) {}

  absl::Status Prepare(const TableOptions& options) {
    std::vector<std::string> notes;
    SLUICE_ASSIGN_OR_RETURN(Survey survey, Scan(options));
    SLUICE_ASSIGN_OR_RETURN(const bool again, source_->Conclude(notes));
    if (again) {
      SLUICE_RETURN_IF_ERROR(source_->Rewind());
      SLUICE_ASSIGN_OR_RETURN(survey, Scan(options));
    }
    if (survey.good_rows == 0) {
      SLUICE_RETURN_IF_ERROR(survey.first_error);
      return InvalidArgument(path_, ": expected at least one row, found none");
    }
    SLUICE_RETURN_IF_ERROR(Annotate(DecideColumns(survey, options, notes), path_));
    SortColumns(columns_, info_);
    for (const TableColumn& column : columns_) {
      info_.names_in_file.push_back(source_->names()[column.source]);
    }
    int64_t overhead = 0;
    for (const Field& field : info_.schema.fields)
      overhead += kFieldOverhead + std::ssize(field.name);
    info_.num_rows = survey.rows;
    info_.max_row_bytes = survey.max_row_bytes + overhead;
    info_.total_bytes = survey.total_bytes + overhead * survey.rows;
    Abridge(notes, 20, "more note");
    for (const std::string& note : notes) info_.notes.push_back(absl::StrCat(path_, ": ", note));
    return source_->Rewind();
  }

  const TableInfo& info() const override { return info_; }

  absl::StatusOr<std::vector<TableRow>> Read(int64_t max_rows) override {
    std::vector<TableRow> rows;
    while (std::ssize(rows) < max_rows) {
      SLUICE_ASSIGN_OR_RETURN(const bool more, source_->Next(row_));
      if (more != (rows_read_ < info_.num_rows)) {
        return DataLoss(path_, ": expected ", Count(info_.num_rows, "row"), ", found ",
                        more ? "more" : "fewer", ": the file changed while it was being read");
      }
      if (!more) break;
      ++rows_read_;
      absl::StatusOr<Row> values =
          row_.error.ok() ? ToRow(row_.cells, columns_, is_text_) : row_.error;
      if (!values.ok()) values = Annotate(values.status(), DescribeRow(row_.place));
      rows.push_back({row_.place, std::move(values)});
    }
    return rows;
  }

  std::string DescribeRow(int64_t place) const override {
    return absl::StrCat(path_, ": ", unit(), " ", place);
  }

 private:
  struct Survey {
    std::vector<ColumnTally> tallies;
    int64_t rows = 0;
    int64_t good_rows = 0;
    absl::Status first_error;
    int64_t total_bytes = 0;
    int64_t max_row_bytes = 0;
  };

  std::string_view unit() const { return is_text_ ? "line" : "row"; }

  absl::StatusOr<Survey> Scan(const TableOptions& options) {
    Survey survey;
    const ColumnTally fresh(unit(), /*unwrap=*/format_ == TableFormat::kTfRecord);
    for (;; ++survey.rows) {
      if (options.progress && survey.rows % kRowsPerProgress == 0) options.progress(survey.rows);
      SLUICE_ASSIGN_OR_RETURN(const bool more, source_->Next(row_));
      survey.tallies.resize(source_->names().size(), fresh);
      if (!more) return survey;
      if (!row_.error.ok()) {
        survey.first_error.Update(Annotate(row_.error, DescribeRow(row_.place)));
        if (!options.skip_bad_rows) return survey.first_error;
        continue;
      }
      ++survey.good_rows;
      int64_t bytes = 0;
      for (size_t i = 0; i < row_.cells.size(); ++i) {
        survey.tallies[i].Add(row_.cells[i], row_.place);
        bytes += StoredBytes(row_.cells[i]);
      }
      survey.total_bytes += bytes;
      survey.max_row_bytes = std::max(survey.max_row_bytes, bytes);
    }
  }

  absl::Status DecideColumns(const Survey& survey, const TableOptions& options,
                             std::vector<std::string>& notes) {
    const std::vector<std::string>& names = source_->names();
    SLUICE_ASSIGN_OR_RETURN(const std::vector<ColumnChoice> choices, ChooseColumns(names, options));
    const std::set<std::string_view> sorted_names(names.begin(), names.end());
    // What a delimiter at the end of each line makes, or a null where other rows have an object.
    const auto is_no_column = [&](const ColumnChoice& choice) {
      if (choice.type || !options.columns.empty() || !survey.tallies[choice.source].blank()) {
        return false;
      }
      const std::string prefix = names[choice.source] + ".";
      const auto member = sorted_names.lower_bound(prefix);
      return prefix == "." || (member != sorted_names.end() && member->starts_with(prefix));
    };
    std::vector<std::string> renamed;
    std::vector<std::string> column_notes;
    for (const ColumnChoice& choice : choices) {
      if (is_no_column(choice)) continue;
      auto [field, note] = survey.tallies[choice.source].Decide(choice, survey.good_rows);
      if (!note.empty()) column_notes.push_back(absl::StrCat("column \"", field.name, "\" ", note));
      if (field.name != names[choice.source] && options.header_rows != 0) {
        renamed.push_back(absl::StrCat(Quote(names[choice.source]), " to ", field.name));
      }
      columns_.push_back({choice.source, std::move(field)});
    }
    if (columns_.empty()) return InvalidArgument("expected at least one column, found none");
    if (options.schema && choices.size() < names.size()) {
      notes.push_back(absl::StrCat("left out ",
                                   Count(std::ssize(names) - std::ssize(choices), "column"),
                                   " that the schema lacks"));
    }
    Abridge(renamed, 8, "more column");
    if (!renamed.empty()) notes.push_back(absl::StrCat("renamed ", absl::StrJoin(renamed, ", ")));
    notes.insert(notes.end(), column_notes.begin(), column_notes.end());
    return absl::OkStatus();
  }

  std::string path_;
  std::unique_ptr<Source> source_;
  TableFormat format_;
  bool is_text_;
  std::vector<TableColumn> columns_;
  TableInfo info_;
  SourceRow row_;  // Kept for its memory.
  int64_t rows_read_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TableReader>> OpenFileTable(const std::string& path,
                                                           std::unique_ptr<Source> source,
                                                           const TableOptions& options) {
  auto table = std::make_unique<FileTable>(path, std::move(source), *options.format);
  SLUICE_RETURN_IF_ERROR(table->Prepare(options));
  return table;
}

}  // namespace sluice::mindrecord
