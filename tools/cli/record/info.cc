// `sluice record info`: what the headers and indexes of a data set say.
#include <algorithm>
#include <string>
#include <vector>

#include "mindrecord/header.h"
#include "mindrecord/reader.h"
#include "mindrecord/verify.h"
#include "nlohmann/json.hpp"
#include "runtime/base/status.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/record/counted.h"

namespace sluice::cli {
namespace {

using Json = nlohmann::ordered_json;
using mindrecord::Field;
using mindrecord::Header;
using mindrecord::IndexSummary;
using mindrecord::Reader;
using mindrecord::ShardInfo;

using Indexes = std::vector<IndexSummary>;  // By shard.

std::string_view StateOf(const IndexSummary& index) {
  if (!index.present) return "missing";
  return index.fault.ok() ? "present" : "faulty";
}

int64_t RowsWithChecksums(const Indexes& indexes) {
  int64_t rows = 0;
  for (const IndexSummary& index : indexes) rows += index.rows_with_checksums;
  return rows;
}

Json JsonReport(const Reader& reader, const Indexes& indexes) {
  const Header& header = reader.header();
  Json columns = Json::array();
  for (const Field& field : header.schema.fields) {
    columns.push_back({{"name", field.name}, {"type", FieldTypeName(field.type)}});
    if (field.shape) columns.back()["shape"] = *field.shape;
  }
  Json shards = Json::array();
  for (const ShardInfo& shard : reader.shards()) {
    shards.push_back({{"path", shard.path},
                      {"rows", shard.num_rows},
                      {"bytes", shard.file_size},
                      {"index", StateOf(indexes[shards.size()])}});
  }
  return {
      {"version", header.version},
      {"rows", reader.num_rows()},
      {"rows_with_checksums", RowsWithChecksums(indexes)},
      {"description", header.description},
      {"header_size", header.header_size},
      {"page_size", header.page_size},
      {"columns", columns},
      {"index_fields", header.index_fields},
      {"shards", shards},
  };
}

std::string TextReport(const Reader& reader, const Indexes& indexes) {
  const Header& header = reader.header();
  Table summary = {
      {"Format", "MindRecord " + header.version},
      {"Rows", absl::StrCat(reader.num_rows())},
      {"Checksums", Coverage(RowsWithChecksums(indexes), reader.num_rows())},
      {"Header size", FormatBytes(header.header_size)},
      {"Page size", FormatBytes(header.page_size)},
  };
  if (!header.description.empty()) summary.push_back({"Description", header.description});

  std::vector<std::string> indexed = header.index_fields;
  std::ranges::sort(indexed);
  Table columns;
  for (const Field& field : header.schema.fields) {
    columns.push_back({field.name, field.TypeString(),
                       std::ranges::binary_search(indexed, field.name) ? "indexed" : ""});
  }
  Table shards;
  for (const ShardInfo& shard : reader.shards()) {
    shards.push_back({shard.path, Counted(shard.num_rows, "row"), FormatBytes(shard.file_size),
                      absl::StrCat("index ", StateOf(indexes[shards.size()]))});
  }
  return absl::StrCat(FormatTable(summary), "\nColumns\n", FormatTable(columns, "  "), "\nShards\n",
                      FormatTable(shards, "  "));
}

absl::Status RecordInfo(const Invocation& invocation) {
  SLUICE_ASSIGN_OR_RETURN(const Reader reader, Reader::Open(invocation.operands[0]));
  Indexes indexes;
  for (const ShardInfo& shard : reader.shards()) {
    indexes.push_back(SummarizeIndex(reader.schema(), shard));
  }
  SLUICE_RETURN_IF_ERROR(FLAGS_json ? PrintJson(JsonReport(reader, indexes))
                                    : Print(TextReport(reader, indexes)));
  const auto faulty =
      std::ranges::find_if(indexes, [](const IndexSummary& index) { return !index.fault.ok(); });
  if (faulty != indexes.end()) PrintNote(faulty->fault.message());
  for (const ShardInfo& shard : reader.shards()) {
    if (shard.file_size < shard.expected_size) {
      return DataLoss(shard.path, ": truncated: expected a file of ", shard.expected_size,
                      " bytes, found ", shard.file_size);
    }
  }
  return absl::OkStatus();
}

}  // namespace

Command RecordInfoCommand() {
  return {
      .name = "record info",
      .operands = {"DATASET"},
      .summary = "Describe a MindRecord data set",
      .description =
          "Prints the format, the number of rows, the columns and the shards, and whether they "
          "have\n"
          "checksums and an index. DATASET is any one shard. No record is read. If a shard is\n"
          "shorter than its header says, the report is followed by an error.",
      .examples = {"sluice record info imagenet.mindrecord0"},
      .flags = {kJsonFlag},
      .run = RecordInfo,
  };
}

}  // namespace sluice::cli
