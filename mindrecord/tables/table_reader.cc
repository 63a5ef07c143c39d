#include "mindrecord/tables/table_reader.h"

#include <filesystem>
#include <utility>

#include "mindrecord/tables/byte_stream.h"
#include "mindrecord/tables/file_table.h"
#include "mindrecord/tables/image_table.h"
#include "mindrecord/tables/source.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

SourceOrError OpenSource(const std::string& path, const TableOptions& options) {
  switch (options.format.value_or(TableFormat::kImageFolder)) {
    case TableFormat::kCsv:
    case TableFormat::kTsv:
      return OpenCsv(path, options);
    case TableFormat::kJsonLines:
      return OpenJsonLines(path, options);
    case TableFormat::kParquet:
      return OpenParquet(path, options);
    case TableFormat::kNpy:
      return OpenNpy(path, options);
    case TableFormat::kTfRecord:
      return OpenTfRecord(path);
    case TableFormat::kMindRecord:
      return InvalidArgument(path, ": expected a table to convert, found a MindRecord file");
    case TableFormat::kImageFolder:
      break;
  }
  return InvalidArgument(
      path,
      ": expected a folder of images, or a name that ends in .csv, .tsv, .jsonl, "
      ".parquet, .npy or .tfrecord; --data_format says what another file is");
}

}  // namespace

absl::StatusOr<std::optional<TableFormat>> FindTableFormat(const std::string& path,
                                                           const TableOptions& options) {
  if (std::error_code missing; std::filesystem::is_directory(path, missing)) {
    return options.format.value_or(TableFormat::kImageFolder);
  }
  SLUICE_ASSIGN_OR_RETURN(const std::string start, ReadStart(path, 12));
  if (start.starts_with("PK\x03\x04")) {
    return InvalidArgument(path, ": expected a table, found a zip archive such as .xlsx or .npz; ",
                           "unpack it, or save the sheet as CSV");
  }
  if (options.format) return options.format;
  if (const std::optional<TableFormat> format = TableFormatFromPath(path)) {
    // A MindRecord file may have any name, and has its index beside it.
    std::error_code missing;
    const bool has_header =
        start.size() == 12 && start.substr(4, 6) == std::string("\0\0\0\0{\"", 6);
    return has_header && std::filesystem::exists(path + ".db", missing) ? TableFormat::kMindRecord
                                                                        : format;
  }
  if (start.starts_with("PAR1")) return TableFormat::kParquet;
  if (start.starts_with("\x93NUMPY")) return TableFormat::kNpy;
  if (IsTfRecordStart(start)) return TableFormat::kTfRecord;
  return std::nullopt;
}

absl::StatusOr<std::unique_ptr<TableReader>> OpenTable(const std::string& path,
                                                       const TableOptions& options) {
  TableOptions resolved = options;
  SLUICE_ASSIGN_OR_RETURN(resolved.format, FindTableFormat(path, options));
  if (resolved.format == TableFormat::kImageFolder) return OpenImageTable(path, resolved);
  SLUICE_ASSIGN_OR_RETURN(std::unique_ptr<Source> source, OpenSource(path, resolved));
  return OpenFileTable(path, std::move(source), resolved);
}

}  // namespace sluice::mindrecord
