#include "mindrecord/verify.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "mindrecord/file_window.h"
#include "mindrecord/index.h"
#include "mindrecord/indexed_rows.h"
#include "mindrecord/places.h"
#include "mindrecord/scan.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

absl::Status CheckIndexOf(const ShardInfo& shard, const Index& index, bool count) {
  return index.Check(std::filesystem::path(shard.path).filename(), shard.num_rows, count);
}

// How many of the first records were found, and are wholly in the file.
int64_t CountPresent(const Places& places, const Extent& extent, int64_t file_size) {
  int64_t count = places.num_found();
  while (count > 0 && extent.page_offset + places.records[count].offset > file_size) --count;
  return count;
}

class ShardVerifier {
 public:
  ShardVerifier(const Reader& reader, const ShardInfo& shard, int64_t max_findings,
                VerifyReport& report)
      : reader_(reader), shard_(shard), max_findings_(max_findings), report_(report) {}

  absl::Status Run() {
    SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(shard_.path));
    OpenIndex();
    for (const RowGroup& group : shard_.groups) SLUICE_RETURN_IF_ERROR(CheckGroup(file, group));
    if (!index_) return absl::OkStatus();
    const absl::StatusOr<int64_t> entries = index_->CountChecksumEntries();
    if (!entries.ok()) {
      BlameIndex(entries.status());
    } else if (*entries > entries_seen_) {
      BlameIndex(DataLoss(index_->path(), ": expected checksums only for the shard's row groups, ",
                          "found ", *entries - entries_seen_, " for others"));
    }
    return absl::OkStatus();
  }

 private:
  void Add(const std::string& file, std::optional<int64_t> row, const absl::Status& status) {
    if (report_.num_findings++ < max_findings_) {
      report_.findings.push_back({file, row, std::string(status.message())});
    }
  }

  // One fault is reason enough to rebuild an index, and an index of other data has them throughout.
  void BlameIndex(const absl::Status& status) {
    if (status.ok()) return;
    if (!std::exchange(index_is_faulty_, true)) Add(shard_.path + ".db", std::nullopt, status);
    indexed_rows_.reset();
  }

  // `rows` count from the start of the shard.
  void BlameRows(Range rows, const absl::Status& status) {
    const int64_t first = shard_.first_row + rows.begin;
    const std::string place = rows.size() == 1
                                  ? absl::StrCat("row ", first)
                                  : absl::StrCat("rows ", first, " to ", first + rows.size() - 1);
    Add(shard_.path, first, Annotate(status, shard_.path, ": ", place));
  }

  void OpenIndex() {
    absl::StatusOr<Index> index = Index::Open(shard_.path);
    BlameIndex(index.ok() ? CheckIndexOf(shard_, *index, /*count=*/true) : index.status());
    if (index.ok()) index_ = *std::move(index);
    if (!index_ || index_is_faulty_) return;
    absl::StatusOr<IndexedRows> rows = IndexedRows::Open(*index_, reader_.header());
    BlameIndex(rows.status());
    if (rows.ok()) indexed_rows_ = *std::move(rows);
  }

  absl::StatusOr<Places> Locate(const InputFile& file, const RowGroup& group, RecordKind kind) {
    absl::StatusOr<std::optional<GroupChecksums>> checksums = std::nullopt;
    if (index_) checksums = index_->ReadChecksums(reader_.schema(), group, kind);
    if (absl::IsUnimplemented(checksums.status())) return checksums.status();
    BlameIndex(checksums.status());
    if (!checksums.ok() || !checksums->has_value()) return FindPlaces(file, group, kind);
    ++entries_seen_;
    Places places = FindPlaces(file, group, kind, *checksums);
    if (places.num_checked == 0) {
      BlameIndex(DataLoss(index_->path(), ": checksums of row group ", group.id,
                          ": expected the lengths of its records, found others"));
    }
    return places;
  }

  absl::Status CheckGroup(const InputFile& file, const RowGroup& group) {
    SLUICE_ASSIGN_OR_RETURN(const Places raw, Locate(file, group, RecordKind::kRaw));
    SLUICE_ASSIGN_OR_RETURN(const Places blob, Locate(file, group, RecordKind::kBlob));
    report_.rows_with_checksums += std::min(raw.num_checked, blob.num_checked);
    const int64_t raw_present = CountPresent(raw, group.raw, shard_.file_size);
    const int64_t blob_present = CountPresent(blob, group.blob, shard_.file_size);
    const int64_t end = group.rows.begin + std::min(raw_present, blob_present);

    const int64_t damaged_before = report_.damaged_rows;
    CheckRows(group, {group.rows.begin, end}, raw, blob);
    if (end < group.rows.end) {
      const absl::Status& error = (raw_present <= blob_present ? raw : blob).error;
      BlameRows({end, group.rows.end},
                error.ok() ? Truncated(shard_.expected_size, shard_.file_size) : error);
      report_.damaged_rows += group.rows.end - end;
    } else if (report_.damaged_rows == damaged_before) {
      // The wrong length is that of a record which holds no value, and so was not read.
      const absl::Status& error = raw.error.ok() ? blob.error : raw.error;
      if (!error.ok()) BlameRows(group.rows, error);
    }
    return absl::OkStatus();
  }

  void CheckRows(const RowGroup& group, Range rows, const Places& raw, const Places& blob) {
    const int64_t first = shard_.first_row;
    Scanner scanner(reader_, {first + rows.begin, first + rows.end}, reader_.schema().AllColumns());
    while (!scanner.done()) {
      const absl::Status status = scanner.Next();
      const Batch& batch = scanner.batch();
      for (int64_t i = 0; i < batch.num_rows && indexed_rows_; ++i) {
        const int64_t row = scanner.first_row() + i;
        const absl::Status placed = indexed_rows_->CheckPlaces(row - first, group, raw, blob);
        const absl::Status equal = placed.ok() ? indexed_rows_->CheckValues(batch, i) : placed;
        if (!placed.ok()) {
          BlameIndex(placed);
        } else if (!equal.ok()) {
          // Without checksums, this is the only sign of a changed value.
          Add(shard_.path + ".db", row, Annotate(equal, shard_.path, ".db: row ", row));
        }
      }
      if (absl::IsFailedPrecondition(status)) {
        BlameIndex(DataLoss(shard_.path, ".db: expected the checksums of this shard's records, ",
                            "found those of other data"));
        return;
      }
      if (!status.ok()) {
        Add(shard_.path, scanner.first_row() + batch.num_rows, status);
        ++report_.damaged_rows;
      }
    }
  }

  const Reader& reader_;
  const ShardInfo& shard_;
  const int64_t max_findings_;
  VerifyReport& report_;
  std::optional<Index> index_;
  std::optional<IndexedRows> indexed_rows_;  // Until the index proves faulty.
  bool index_is_faulty_ = false;
  int64_t entries_seen_ = 0;
};

}  // namespace

absl::StatusOr<VerifyReport> Verify(const std::string& path, int64_t max_findings) {
  VerifyReport report;
  const absl::StatusOr<Reader> reader = Reader::Open(path);
  if (absl::IsDataLoss(reader.status()) || absl::IsFailedPrecondition(reader.status())) {
    report.num_findings = 1;
    if (max_findings > 0) {
      report.findings.push_back({.file = path, .message = std::string(reader.status().message())});
    }
    return report;
  }
  SLUICE_RETURN_IF_ERROR(reader.status());
  report.rows = reader->num_rows();
  for (const ShardInfo& shard : reader->shards()) {
    SLUICE_RETURN_IF_ERROR(ShardVerifier(*reader, shard, max_findings, report).Run());
  }
  return report;
}

IndexSummary SummarizeIndex(const Schema& schema, const ShardInfo& shard) {
  const absl::StatusOr<Index> index = Index::Open(shard.path);
  if (absl::IsNotFound(index.status())) return {};
  if (!index.ok()) return {.present = true, .fault = index.status()};
  IndexSummary summary = {.present = true, .fault = CheckIndexOf(shard, *index, /*count=*/false)};
  for (const RowGroup& group : shard.groups) {
    int64_t rows = group.rows.size();
    for (const RecordKind kind : {RecordKind::kRaw, RecordKind::kBlob}) {
      const auto checksums = index->ReadChecksums(schema, group, kind);
      summary.fault.Update(checksums.status());
      rows = checksums.ok() && *checksums ? std::min(rows, (*checksums)->num_records()) : 0;
    }
    summary.rows_with_checksums += rows;
  }
  return summary;
}

}  // namespace sluice::mindrecord
