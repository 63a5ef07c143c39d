// How to read a table. Messages name the flag of the `sluice` program that sets each option.
#ifndef SLUICE_MINDRECORD_TABLES_TABLE_OPTIONS_H_
#define SLUICE_MINDRECORD_TABLES_TABLE_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mindrecord/schema.h"

namespace sluice::mindrecord {

enum class TableFormat : uint8_t {
  kCsv,
  kTsv,
  kJsonLines,
  kParquet,
  kNpy,
  kTfRecord,
  kImageFolder,
  kMindRecord,
};

// "csv", "tsv", "jsonl", "parquet", "npy", "tfrecord", "images" or "mindrecord".
std::optional<TableFormat> TableFormatFromName(std::string_view name);

// By the extension alone, in any case. It may be followed by ".gz" or a shard's number.
std::optional<TableFormat> TableFormatFromPath(std::string_view path);

// What is absent is worked out from the file, or is an error if the file leaves it open.
struct TableOptions {
  std::optional<TableFormat> format;

  // The columns to read and their types. Without it, `columns` chooses the columns (all, if it is
  // empty), and those not in `types` get the type that holds all their values.
  std::optional<Schema> schema;
  std::vector<std::string> columns;
  std::map<std::string, FieldType> types;

  // Unless this is set, a row that cannot be parsed already fails OpenTable.
  bool skip_bad_rows = false;

  // For CSV and JSON Lines: any name that iconv knows. Empty means UTF-8.
  std::string encoding;
  std::optional<int64_t> skip_lines;  // At the start.

  // For CSV.
  std::optional<char> delimiter;
  std::optional<char> decimal;         // '.' or ','. The other may then group thousands.
  std::optional<int64_t> header_rows;  // The first holds the names.
  std::optional<int64_t> skip_footer;  // Rows at the end.
  bool quotes = true;                  // Whether a cell that begins with a quote ends with one.

  // Called now and then while OpenTable reads the table through, with the rows so far.
  std::function<void(int64_t)> progress;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_TABLE_OPTIONS_H_
