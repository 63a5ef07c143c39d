#include "tools/cli/create/table_flags.h"

#include <limits>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "mindrecord/header.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "tools/cli/output.h"
#include "tools/cli/progress_bar.h"

DEFINE_string(data_format, "",
              "csv, tsv, jsonl, parquet, npy, tfrecord, images or mindrecord; by default, by name");
DEFINE_string(schema, "", "A file with the columns and their types, in MindSpore's JSON");
DEFINE_string(types, "", "Types for some columns; by default, whatever holds all their values");
DEFINE_string(encoding, "",
              "Of CSV or JSON Lines, such as windows-1252 or utf-16 (default: UTF-8)");
DEFINE_string(delimiter, "", "What separates the cells of CSV: a character, tab or space");
DEFINE_string(decimal, "", "The mark before a fraction in CSV; the other may group thousands");
DEFINE_bool(quotes, true, "Whether quotes in CSV enclose cells, and are not plain characters");
DEFINE_int64(skip_lines, 0, "Lines to leave out at the start of CSV or JSON Lines");
DEFINE_int64(header_rows, 1, "Rows of CSV before the data; the first names the columns");
DEFINE_int64(skip_footer, 0, "Rows to leave out at the end of CSV");
DEFINE_string(on_error, "stop", "What a damaged or unfit row does");

namespace sluice::cli {
namespace {

using mindrecord::TableOptions;

// These rows are held in memory.
constexpr int64_t kMaxFooterRows = 1000;

absl::StatusOr<mindrecord::Schema> ReadSchema(const std::string& path) {
  constexpr uint64_t kMaxBytes = 16 << 20;
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  if (file.size() > kMaxBytes) {
    return InvalidArgument(path, ": expected a schema of at most ", kMaxBytes, " bytes, found ",
                           file.size());
  }
  SLUICE_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return Annotate(mindrecord::ParseSchemaJson(text), path);
}

absl::Status ReadColumnFlags(const Invocation& invocation, TableOptions& options) {
  if (invocation.Has("schema") && (invocation.Has("columns") || invocation.Has("types"))) {
    return UsageError(
        "--schema already gives the columns and their types: leave out --columns "
        "and --types");
  }
  for (const std::string& list : invocation.All("columns")) {
    for (const std::string_view name : absl::StrSplit(list, ',')) {
      options.columns.emplace_back(absl::StripAsciiWhitespace(name));
    }
  }
  for (const std::string& list : invocation.All("types")) {
    for (const std::string_view item : absl::StrSplit(list, ',')) {
      const size_t colon = item.rfind(':');
      const std::optional<mindrecord::FieldType> type =
          mindrecord::FieldTypeFromName(item.substr(colon + 1));
      if (colon == item.npos || !type) {
        return UsageError(
            "--types: expected COLUMN:TYPE, with int32, int64, float32, float64, "
            "string or bytes, found \"",
            item, "\"");
      }
      const std::string_view name = absl::StripAsciiWhitespace(item.substr(0, colon));
      if (!options.types.emplace(name, *type).second) {
        return UsageError("--types: expected one type for \"", name, "\", found two");
      }
    }
  }
  if (invocation.Has("schema")) {
    SLUICE_ASSIGN_OR_RETURN(options.schema, ReadSchema(FLAGS_schema));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<int64_t>> ReadCount(const Invocation& invocation,
                                                 std::string_view flag, int64_t value,
                                                 int64_t max) {
  if (!invocation.Has(flag)) return std::nullopt;
  if (value < 0 || value > max)
    return UsageError("--", flag, ": expected 0 to ", max, ", found ", value);
  return value;
}

absl::Status ReadTextFlags(const Invocation& invocation, TableOptions& options) {
  options.encoding = FLAGS_encoding;
  options.quotes = FLAGS_quotes;
  if (invocation.Has("delimiter")) {
    const std::string& name = FLAGS_delimiter;
    const std::string mark = name == "tab" || name == "\\t" ? "\t" : name == "space" ? " " : name;
    if (mark.size() != 1 || mark.find_first_of("\"\r\n") == 0 || !absl::ascii_isascii(mark[0])) {
      return UsageError("--delimiter: expected one ASCII character, tab or space, found \"", name,
                        "\"");
    }
    options.delimiter = mark.front();
  }
  if (invocation.Has("decimal")) {
    if (FLAGS_decimal != "." && FLAGS_decimal != ",") {
      return UsageError("--decimal: expected \".\" or \",\", found \"", FLAGS_decimal, "\"");
    }
    options.decimal = FLAGS_decimal.front();
  }
  constexpr int64_t kMax = std::numeric_limits<int32_t>::max();
  SLUICE_ASSIGN_OR_RETURN(options.skip_lines,
                          ReadCount(invocation, "skip_lines", FLAGS_skip_lines, kMax));
  SLUICE_ASSIGN_OR_RETURN(options.header_rows,
                          ReadCount(invocation, "header_rows", FLAGS_header_rows, kMax));
  SLUICE_ASSIGN_OR_RETURN(options.skip_footer,
                          ReadCount(invocation, "skip_footer", FLAGS_skip_footer, kMaxFooterRows));
  return absl::OkStatus();
}

}  // namespace

std::vector<Flag> WithTableFlags(std::vector<Flag> flags) {
  flags.insert(flags.end(), {{"on_error", "stop|skip"},
                             {"data_format", "FORMAT"},
                             {"schema", "FILE"},
                             {"columns", "COLUMN,..."},
                             {"types", "COLUMN:TYPE,...", /*repeatable=*/true},
                             {"encoding", "NAME"},
                             {"delimiter", "CHARACTER"},
                             {"decimal", ".|,"},
                             {"quotes"},
                             {"skip_lines", "N"},
                             {"header_rows", "N"},
                             {"skip_footer", "N"}});
  return flags;
}

absl::StatusOr<TableOptions> ReadTableFlags(const Invocation& invocation) {
  if (FLAGS_on_error != "stop" && FLAGS_on_error != "skip") {
    return UsageError("--on_error: expected stop or skip, found \"", FLAGS_on_error, "\"");
  }
  TableOptions options = {.format = mindrecord::TableFormatFromName(FLAGS_data_format),
                          .skip_bad_rows = FLAGS_on_error == "skip"};
  if (invocation.Has("data_format") && !options.format) {
    return UsageError(
        "--data_format: expected csv, tsv, jsonl, parquet, npy, tfrecord, images or "
        "mindrecord, found \"",
        FLAGS_data_format, "\"");
  }
  SLUICE_RETURN_IF_ERROR(ReadTextFlags(invocation, options));
  SLUICE_RETURN_IF_ERROR(ReadColumnFlags(invocation, options));
  return options;
}

absl::StatusOr<std::unique_ptr<mindrecord::TableReader>> OpenTableAndReport(const std::string& path,
                                                                            TableOptions options) {
  ProgressBar bar(ProgressBar::kUnknownTotal);
  options.progress = [&](int64_t rows) { bar.Update(rows); };
  SLUICE_ASSIGN_OR_RETURN(auto table, mindrecord::OpenTable(path, options));
  bar.Erase();
  for (const std::string& note : table->info().notes) PrintNote(note);
  return table;
}

}  // namespace sluice::cli
