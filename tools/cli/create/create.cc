// `sluice record create`: a MindRecord data set from a table or a folder of images.
#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "mindrecord/tables/record_sizes.h"
#include "mindrecord/writer/writer.h"
#include "nlohmann/json.hpp"
#include "runtime/base/status.h"
#include "tools/cli/command.h"
#include "tools/cli/create/append.h"
#include "tools/cli/create/deferred_signals.h"
#include "tools/cli/create/table_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/progress_bar.h"

DEFINE_int32(shards, 1,
             "The number of files, up to 1000; several are named DATASET0, DATASET1, ...");
DEFINE_string(index, "", "The columns to index (default: all that hold one number or string)");
DEFINE_string(description, "", "A text to keep in the header");
DEFINE_string(page_size, "", "32KiB to 256MiB; by default, chosen by the rows");
DEFINE_string(header_size, "", "16KiB to 128MiB; by default, chosen by the rows");
DEFINE_bool(overwrite, false, "Replace a data set that is there");
DEFINE_bool(append, false, "Add the rows to the data set of which DATASET is any file");

namespace sluice::cli {
namespace {

using mindrecord::Row;
using mindrecord::TableInfo;
using mindrecord::TableReader;
using mindrecord::Writer;
using mindrecord::WriterOptions;

// "65536", "64KiB", "32M"
absl::StatusOr<int64_t> ReadSize(std::string_view flag, std::string_view text,
                                 absl::Status (*check)(int64_t)) {
  constexpr std::pair<std::string_view, int> kUnits[] = {
      {"", 0}, {"k", 10}, {"kib", 10}, {"m", 20}, {"mib", 20}};
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const std::string unit =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(text.substr(digits.size())));
  for (const auto& [name, shift] : kUnits) {
    if (uint32_t number = 0; unit == name && absl::SimpleAtoi(digits, &number)) {
      const int64_t size = int64_t{number} << shift;
      if (const absl::Status status = check(size); !status.ok()) return AsUsageError(status);
      return size;
    }
  }
  return UsageError("--", flag, ": expected a size such as 65536, 64KiB or 32MiB, found \"", text,
                    "\"");
}

absl::StatusOr<WriterOptions> ReadWriterFlags(const Invocation& invocation) {
  if (!invocation.Has("output") || FLAGS_output == "-")
    return UsageError("expected --output=DATASET");
  for (const std::string_view flag : {"shards", "index", "description", "page_size", "header_size",
                                      "overwrite", "schema", "columns", "types"}) {
    if (FLAGS_append && invocation.Has(flag)) {
      return UsageError("--append keeps the data set's columns and settings: leave out --", flag);
    }
  }
  WriterOptions options = {
      .description = FLAGS_description, .shards = FLAGS_shards, .overwrite = FLAGS_overwrite};
  if (invocation.Has("page_size")) {
    SLUICE_ASSIGN_OR_RETURN(options.page_size,
                            ReadSize("page_size", FLAGS_page_size, mindrecord::CheckPageSize));
  }
  if (invocation.Has("header_size")) {
    SLUICE_ASSIGN_OR_RETURN(options.header_size, ReadSize("header_size", FLAGS_header_size,
                                                          mindrecord::CheckHeaderSize));
  }
  return options;
}

// Before the source is read, which may take long.
absl::Status CheckOutput(const std::string& source) {
  const auto paths = mindrecord::ShardPaths(FLAGS_output, FLAGS_shards);
  if (!paths.ok()) return AsUsageError(paths.status());
  for (const std::string& shard : *paths) {
    for (const std::string& path : {shard, shard + ".db"}) {
      std::error_code missing;
      if (std::filesystem::equivalent(path, source, missing)) {
        return InvalidArgument(path, ": --output would overwrite the source");
      }
      if (!FLAGS_overwrite && std::filesystem::exists(path, missing)) {
        return InvalidArgument(path,
                               ": already exists; give --overwrite to replace it, or --append");
      }
    }
  }
  return absl::OkStatus();
}

// --index may name a column as the source does.
std::vector<std::string> IndexFields(const TableInfo& table) {
  std::vector<std::string> fields;
  for (const std::string_view item : absl::StrSplit(FLAGS_index, ',', absl::SkipWhitespace())) {
    const std::string_view name = absl::StripAsciiWhitespace(item);
    const auto found = std::ranges::find(table.names_in_file, name);
    if (table.schema.Find(name).ok() || found == table.names_in_file.end()) {
      fields.emplace_back(name);
    } else {
      fields.push_back(table.schema.fields[found - table.names_in_file.begin()].name);
    }
  }
  return fields;
}

absl::StatusOr<Writer> OpenWriter(const Invocation& invocation, WriterOptions options,
                                  const TableInfo& table) {
  if (FLAGS_append) return Writer::Append(FLAGS_output);
  options.index_fields = IndexFields(table);
  options.expected_rows = table.num_rows;
  if (!invocation.Has("page_size")) {
    options.page_size = mindrecord::SuitablePageSize(table, options.shards);
  }
  if (!invocation.Has("header_size")) {
    options.header_size = mindrecord::SuitableHeaderSize(table, options.shards, options.page_size);
  }
  return Writer::Create(FLAGS_output, table.schema, options);
}

// Returns the number of rows that were skipped.
absl::StatusOr<int64_t> CopyRows(TableReader& table, Writer& writer, bool skip_bad_rows,
                                 const DeferredSignals& signals) {
  constexpr int64_t kBatchBytes = 8 << 20;
  const int64_t batch_rows = std::clamp<int64_t>(kBatchBytes / table.info().max_row_bytes, 1, 4096);
  ProgressBar bar(table.info().num_rows);
  int64_t skipped = 0;
  const auto on_bad_row = [&](const absl::Status& reason) {
    if (!skip_bad_rows) return reason;
    bar.Erase();
    PrintNote(absl::StrCat("skipped ", reason.message()));
    ++skipped;
    return absl::OkStatus();
  };
  while (true) {
    SLUICE_RETURN_IF_ERROR(signals.Check());
    bar.Update(writer.rows_written() + skipped);
    SLUICE_ASSIGN_OR_RETURN(std::vector<mindrecord::TableRow> batch, table.Read(batch_rows));
    if (batch.empty()) return skipped;
    std::vector<Row> rows;
    std::vector<int64_t> places;
    for (auto& [place, values] : batch) {
      if (!values.ok()) {
        SLUICE_RETURN_IF_ERROR(on_bad_row(values.status()));
        continue;
      }
      rows.push_back(*std::move(values));
      places.push_back(place);
    }
    const absl::Status status = writer.Write(rows);
    if (!absl::IsInvalidArgument(status)) {
      SLUICE_RETURN_IF_ERROR(status);
      continue;
    }
    // None was taken. One at a time shows where in the source the fault is.
    for (size_t i = 0; i < rows.size(); ++i) {
      const absl::Status alone = writer.Write({&rows[i], 1});
      SLUICE_RETURN_IF_ERROR(absl::IsInvalidArgument(alone)
                                 ? on_bad_row(Annotate(alone, table.DescribeRow(places[i])))
                                 : alone);
    }
  }
}

absl::Status PrintSummary(const TableInfo& table, const Writer& writer, int64_t skipped) {
  const std::vector<std::string>& files = writer.shard_paths();
  if (FLAGS_json) {
    return PrintJson({{"rows", writer.rows_written()},
                      {"skipped", skipped},
                      {"stray_files", table.num_stray_files},
                      {"files", files},
                      {"notes", table.notes}});
  }
  Table report = {{"Output", files.size() == 1 ? files.front()
                                               : absl::StrCat(files.front(), " to ", files.back())},
                  {FLAGS_append ? "Rows added" : "Rows", absl::StrCat(writer.rows_written())}};
  if (skipped > 0) report.push_back({"Skipped", absl::StrCat(skipped)});
  if (table.num_stray_files > 0)
    report.push_back({"Stray files", absl::StrCat(table.num_stray_files)});
  for (const mindrecord::Field& field : table.schema.fields) {
    report.push_back({"Column", absl::StrCat(field.name, " ", field.TypeString())});
  }
  return Print(FormatTable(report));
}

absl::Status Create(const Invocation& invocation) {
  const std::string& source = invocation.operands.front();
  SLUICE_ASSIGN_OR_RETURN(WriterOptions writer_options, ReadWriterFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(mindrecord::TableOptions options, ReadTableFlags(invocation));
  if (FLAGS_append) {
    SLUICE_ASSIGN_OR_RETURN(options.schema, SchemaForAppending(FLAGS_output, source));
  } else {
    SLUICE_RETURN_IF_ERROR(CheckOutput(source));
  }
  SLUICE_ASSIGN_OR_RETURN(const std::unique_ptr<TableReader> table,
                          OpenTableAndReport(source, options));

  const DeferredSignals signals;
  SLUICE_ASSIGN_OR_RETURN(Writer writer,
                          OpenWriter(invocation, std::move(writer_options), table->info()));
  SLUICE_ASSIGN_OR_RETURN(const int64_t skipped,
                          CopyRows(*table, writer, options.skip_bad_rows, signals));
  if (writer.rows_written() == 0) return InvalidArgument(source, ": every row was skipped");
  SLUICE_RETURN_IF_ERROR(writer.Commit());
  return PrintSummary(table->info(), writer, skipped);
}

}  // namespace

Command RecordCreateCommand() {
  return {
      .name = "record create",
      .operands = {"SOURCE"},
      .summary = "Make a data set from a table or a folder of images",
      .description =
          "SOURCE is a folder of images with a subfolder for each class, or a CSV, TSV, JSON "
          "Lines,\n"
          "Parquet, .npy or TFRecord file. Each column gets a type that holds all its values, "
          "unless\n"
          "--schema or --types gives one. The data set appears whole or not at all.",
      .examples = {"sluice record create photos/ --output=train.mindrecord --shards=8",
                   "sluice record create people.csv --output=people.mindrecord --types=zip:string",
                   "sluice record create more.parquet --output=people.mindrecord --append"},
      .flags = WithTableFlags({{"output", "DATASET"},
                               {"overwrite"},
                               {"append"},
                               {"shards", "N"},
                               {"index", "COLUMN,..."},
                               {"description", "TEXT"},
                               {"page_size", "SIZE"},
                               {"header_size", "SIZE"},
                               kJsonFlag}),
      .run = Create,
  };
}

}  // namespace sluice::cli
