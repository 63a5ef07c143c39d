// `sluice record cat`: the rows of a data set as JSON Lines.
#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "mindrecord/reader.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"
#include "runtime/tensor/json.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"

DEFINE_string(columns, "", "The columns to print, in this order (default: all, by name)");
DEFINE_int64(start, 0, "The first row to print, counted from 0");
DEFINE_int64(limit, 0, "The most rows to print (default: all)");

namespace sluice::cli {
namespace {

using mindrecord::Reader;
using mindrecord::Schema;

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

absl::Status PrintRows(const Reader& reader, Range rows, const std::vector<int>& columns) {
  const std::vector<mindrecord::Field>& fields = reader.schema().fields;
  // What goes in front of each value: `{"label":` or `,"name":`.
  std::vector<std::string> prefixes;
  for (const int column : columns) {
    std::string prefix = prefixes.empty() ? "{" : ",";
    AppendJsonString(fields[column].name, prefix);
    prefixes.push_back(prefix + ':');
  }

  std::string text;
  for (int64_t index = rows.begin; index < rows.end; ++index) {
    const absl::StatusOr<mindrecord::Row> row = reader.Read(index, columns);
    if (!row.ok()) {
      SLUICE_RETURN_IF_ERROR(Print(text));
      return row.status();
    }
    for (size_t i = 0; i < columns.size(); ++i) {
      text += prefixes[i];
      mindrecord::AppendJson(fields[columns[i]], (*row)[i], text);
    }
    text += "}\n";
    if (text.size() >= kFlushBytes) {
      SLUICE_RETURN_IF_ERROR(Print(text));
      text.clear();
    }
  }
  return Print(text);
}

absl::Status RecordCat(const Invocation& invocation) {
  if (FLAGS_start < 0) return UsageError("--start: expected 0 or more, found ", FLAGS_start);
  if (FLAGS_limit < 0) return UsageError("--limit: expected 0 or more, found ", FLAGS_limit);
  const std::string& path = invocation.operands[0];
  SLUICE_ASSIGN_OR_RETURN(const Reader reader, Reader::Open(path));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<int> columns, SelectColumns(reader.schema(), path));

  Range rows = {std::min<int64_t>(FLAGS_start, reader.num_rows()), reader.num_rows()};
  if (invocation.Has("limit")) rows.end = rows.begin + std::min<int64_t>(FLAGS_limit, rows.size());
  return PrintRows(reader, rows, columns);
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
      .examples = {"sluice record cat imagenet.mindrecord0 --columns=file_name,label --limit=5"},
      .flags = {{"columns", "NAME,..."}, {"start", "ROW"}, {"limit", "N"}},
      .run = RecordCat,
  };
}

}  // namespace sluice::cli
