// `sluice record cat`: the rows of a data set as JSON Lines.
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "mindrecord/reader.h"
#include "mindrecord/scan.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"
#include "runtime/tensor/json.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/record/filter.h"

DEFINE_string(columns, "", "The columns to take (default: all)");
DEFINE_string(filter, "", "A condition that a row must meet, with one of = != < <= > >=");
DEFINE_int64(start, 0, "The first row to look at, counted from 0");
DEFINE_int64(limit, 0, "The most rows to print (default: all)");

namespace sluice::cli {
namespace {

using mindrecord::Batch;
using mindrecord::Field;
using mindrecord::Reader;
using mindrecord::Scanner;
using mindrecord::Schema;
using mindrecord::Value;

constexpr size_t kFlushBytes = 64 << 10;

absl::StatusOr<std::vector<int>> SelectColumns(const Schema& schema, const std::string& path) {
  if (FLAGS_columns.empty()) return schema.AllColumns();
  std::vector<int> columns;
  for (const std::string_view name : absl::StrSplit(FLAGS_columns, ',')) {
    SLUICE_ASSIGN_OR_RETURN(const int column, Annotate(schema.Find(name), path));
    if (std::ranges::count(columns, column) > 0) {
      return UsageError("--columns: \"", name, "\" is given twice");
    }
    columns.push_back(column);
  }
  return columns;
}

// Prints the rows that it is given, in large pieces.
class RowPrinter {
 public:
  RowPrinter(const Schema& schema, std::vector<int> columns)
      : schema_(schema), columns_(std::move(columns)) {
    for (const int column : columns_) {
      std::string prefix = prefixes_.empty() ? "{" : ",";
      AppendJsonString(schema.fields[column].name, prefix);
      prefixes_.push_back(prefix + ':');
    }
  }

  const std::vector<int>& columns() const { return columns_; }

  absl::Status Add(const Batch& batch, int64_t row) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Field& field = schema_.fields[columns_[i]];
      SLUICE_ASSIGN_OR_RETURN(const Value value, ToValue(field, batch.columns[i][row]));
      text_ += prefixes_[i];
      mindrecord::AppendJson(field, value, text_);
    }
    text_ += "}\n";
    return text_.size() < kFlushBytes ? absl::OkStatus() : Flush();
  }

  absl::Status Flush() { return Print(std::exchange(text_, "")); }

 private:
  const Schema& schema_;
  std::vector<int> columns_;
  std::vector<std::string> prefixes_;  // What goes in front of each value: `{"label":`, `,"name":`.
  std::string text_;
};

absl::Status PrintRows(const Reader& reader, Range rows, RowPrinter& printer) {
  for (Scanner scanner(reader, rows, printer.columns()); !scanner.done();) {
    const absl::Status status = scanner.Next();
    for (int64_t i = 0; i < scanner.batch().num_rows; ++i) {
      SLUICE_RETURN_IF_ERROR(printer.Add(scanner.batch(), i));
    }
    SLUICE_RETURN_IF_ERROR(status);
  }
  return absl::OkStatus();
}

// The columns to print are read only in the rows that pass.
absl::Status PrintFilteredRows(const Reader& reader, Range rows, int64_t limit,
                               const std::vector<Filter>& filters, RowPrinter& printer) {
  std::vector<int> tested;
  for (const Filter& filter : filters) {
    if (std::ranges::count(tested, filter.column()) == 0) tested.push_back(filter.column());
  }
  Batch passed;
  for (Scanner scanner(reader, rows, tested); !scanner.done() && limit > 0;) {
    const absl::Status status = scanner.Next();
    for (int64_t i = 0; i < scanner.batch().num_rows && limit > 0; ++i) {
      bool passes = true;
      for (const Filter& filter : filters) {
        const size_t at = std::ranges::find(tested, filter.column()) - tested.begin();
        SLUICE_ASSIGN_OR_RETURN(const Value value, ToValue(reader.schema().fields[filter.column()],
                                                           scanner.batch().columns[at][i]));
        passes = passes && filter.Accepts(value);
      }
      if (!passes) continue;
      SLUICE_RETURN_IF_ERROR(
          reader.ReadBatch({scanner.first_row() + i}, printer.columns(), passed));
      SLUICE_RETURN_IF_ERROR(printer.Add(passed, 0));
      --limit;
    }
    if (limit > 0) SLUICE_RETURN_IF_ERROR(status);
  }
  return absl::OkStatus();
}

absl::Status RecordCat(const Invocation& invocation) {
  if (FLAGS_start < 0) return UsageError("--start: expected 0 or more, found ", FLAGS_start);
  if (FLAGS_limit < 0) return UsageError("--limit: expected 0 or more, found ", FLAGS_limit);
  const std::string& path = invocation.operands[0];
  SLUICE_ASSIGN_OR_RETURN(const Reader reader, Reader::Open(path));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<int> columns, SelectColumns(reader.schema(), path));
  std::vector<Filter> filters;
  for (const std::string& text : invocation.All("filter")) {
    SLUICE_ASSIGN_OR_RETURN(Filter filter, Filter::Parse(text, reader.schema(), path));
    filters.push_back(std::move(filter));
  }

  const Range rows = {std::min<int64_t>(FLAGS_start, reader.num_rows()), reader.num_rows()};
  const int64_t limit =
      invocation.Has("limit") ? std::min<int64_t>(FLAGS_limit, rows.size()) : rows.size();
  RowPrinter printer(reader.schema(), columns);
  absl::Status status = filters.empty()
                            ? PrintRows(reader, {rows.begin, rows.begin + limit}, printer)
                            : PrintFilteredRows(reader, rows, limit, filters, printer);
  status.Update(printer.Flush());
  return status;
}

}  // namespace

Command RecordCatCommand() {
  return {
      .name = "record cat",
      .operands = {"DATASET"},
      .summary = "Print the rows of a MindRecord data set as JSON Lines",
      .description =
          "Prints one JSON object a row, with bytes as base64 and arrays as nested lists. DATASET\n"
          "is any one shard; all are read, in order. A damaged row ends the output, and --start\n"
          "carries on after it.",
      .examples = {"sluice record cat imagenet.mindrecord0 --columns=file_name,label --limit=5",
                   "sluice record cat imagenet.mindrecord0 --filter=label=3 --filter='width>=224'"},
      .flags = {{"columns", "NAME,..."},
                {"filter", "COLUMN=VALUE", true},
                {"start", "ROW"},
                {"limit", "N"}},
      .run = RecordCat,
  };
}

}  // namespace sluice::cli
