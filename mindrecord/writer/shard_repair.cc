#include "mindrecord/writer/shard_repair.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "mindrecord/shard_file.h"
#include "mindrecord/writer/shard_writer.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::mindrecord {
namespace {

constexpr int64_t kBatchBytes = 1 << 20;
// Fewer rows than this may well all be damaged.
constexpr int64_t kSuspiciousRows = 4;

absl::Status Ignore(const IntactRow&) { return absl::OkStatus(); }

int64_t AddRecord(std::string_view payload, RecordRun& run) {
  run.Begin();
  run.Append(payload);
  return run.End();
}

}  // namespace

ShardRepair::ShardRepair(const Transaction& transaction, const Members& members, int64_t shard_id)
    : transaction_(transaction),
      members_(members),
      shard_id_(shard_id),
      index_name_(name()),
      had_data_(Exists(path())),
      had_index_(Exists(path() + ".db")) {
  // Whoever renames a data file may forget its index, which holds the checksums.
  if (!had_index_ && !Exists(transaction.PathOf(old_name()))) index_name_ = old_name();
}

absl::StatusOr<ShardRepair> ShardRepair::Diagnose(const Transaction& transaction,
                                                  const Members& members, int64_t shard_id) {
  ShardRepair repair(transaction, members, shard_id);
  SLUICE_RETURN_IF_ERROR(repair.Inspect());
  SLUICE_RETURN_IF_ERROR(repair.PlanJournalEntry());
  return repair;
}

absl::Status ShardRepair::Inspect() {
  SLUICE_ASSIGN_OR_RETURN(OldIndex index, OpenIndex());
  absl::StatusOr<ShardFile> shard = OpenShardFile(path());
  if (shard.ok()) {
    groups_ = std::move(shard->header.groups);
  } else {
    header_problem_ = had_data_ ? "its header was damaged" : "it was missing";
    groups_ = index.Groups();
  }
  SLUICE_ASSIGN_OR_RETURN(scan_, Scan(groups_, index, Ignore));
  if (!shard.ok() && (!had_data_ || groups_.empty())) {
    const int64_t rows = groups_.empty() ? 0 : groups_.back().rows.end;
    scan_.lost = {{path(),
                   {0, rows},
                   absl::StrCat(header_problem_,
                                rows > 0 ? "" : ", and no index tells how many rows it had")}};
  }

  // A wrong digit leaves a header that parses, and that the index knows better than.
  if (shard.ok() && !scan_.lost.empty() && !index.problem().empty()) {
    SLUICE_ASSIGN_OR_RETURN(OldIndex witness, OpenIndex());
    std::vector<RowGroup> groups = witness.Groups();
    SLUICE_ASSIGN_OR_RETURN(ScanResult scan, Scan(groups, witness, Ignore));
    if (scan.intact > scan_.intact) {
      header_problem_ = "its header was damaged";
      groups_ = std::move(groups);
      scan_ = std::move(scan);
      std::swap(index, witness);
    }
  }

  // Dropping sound rows for another file's checksums is as bad as keeping damaged ones.
  const bool is_ours = index.Names(name()) || index.Names(old_name());
  if (!is_ours && 2 * scan_.mismatched > scan_.checked) {
    index_name_.clear();
    return Inspect();
  }
  if (scan_.mismatched >= kSuspiciousRows && scan_.mismatched == scan_.checked) {
    return DataLoss(path(), ": none of its ", scan_.checked, " rows matches its checksum, so ",
                    "nothing was changed; if ", index_name_, ".db is the index of other data, ",
                    "delete it and repair again");
  }
  if (!is_ours) index.Distrust(DataLoss("it names another shard"));
  index_problem_ = index.problem();
  if (index_problem_.empty() && !renames() && !index.Names(name()))
    index_problem_ = "it was renamed";
  return absl::OkStatus();
}

absl::Status ShardRepair::PlanJournalEntry() {
  entry_.name = name();
  if ((had_data_ && rewrites()) || (had_index_ && (rewrites() || !index_problem_.empty()))) {
    const auto is_taken = [&](const std::string& kept) {
      return Exists(transaction_.PathOf(kept)) || Exists(transaction_.PathOf(kept + ".db"));
    };
    entry_.keep_as = name() + kDamaged;
    for (int n = 2; is_taken(entry_.keep_as); ++n)
      entry_.keep_as = absl::StrCat(name(), kDamaged, "-", n);
  }
  if (renames() && !rewrites()) {
    SLUICE_RETURN_IF_ERROR(CheckNotLinked(path()));
    SLUICE_RETURN_IF_ERROR(Annotate(LayoutOf(NewHeader(groups_)).status(), path()));
    SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path()));
    entry_.old_size = static_cast<int64_t>(file.size());
  }
  return absl::OkStatus();
}

Header ShardRepair::NewHeader(std::vector<RowGroup> groups) const {
  Header header = members_.header;
  header.shard_names = members_.names;
  header.shard_id = shard_id_;
  header.groups = std::move(groups);
  return header;
}

absl::StatusOr<OldIndex> ShardRepair::OpenIndex() const {
  if (index_name_.empty()) return OldIndex("it was another file's");
  return OldIndex::Open(transaction_.PathOf(index_name_), members_.header);
}

absl::StatusOr<ScanResult> ShardRepair::Scan(
    const std::vector<RowGroup>& groups, OldIndex& index,
    absl::FunctionRef<absl::Status(const IntactRow&)> visit) const {
  if (!had_data_) return ScanResult();
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path()));
  return ScanShard(file, NewHeader(groups), index, visit);
}

absl::Status ShardRepair::Stage() const {
  if (!is_needed()) return absl::OkStatus();
  const Header header = NewHeader(groups_);
  SLUICE_ASSIGN_OR_RETURN(OldIndex index, OpenIndex());
  if (rewrites()) return StageRows(header, index);
  SLUICE_RETURN_IF_ERROR(StageIndex(header, index));
  if (!renames()) return absl::OkStatus();
  const HeaderFormat format(header, members_.extras.statistics);
  std::string text = format.Format(shard_id_, groups_, members_.extras.compression_size);
  if (std::ssize(text) > header.header_size) {
    return absl::OutOfRangeError(path() + ": the header has no room for names of this length");
  }
  return StageHeader(transaction_, name(), std::move(text));
}

absl::Status ShardRepair::StageIndex(const Header& header, OldIndex& index) const {
  SLUICE_ASSIGN_OR_RETURN(const auto writer, IndexWriter::Create(transaction_, name(), header));
  GroupChecksums raws(header.schema, RecordKind::kRaw, 0);
  GroupChecksums blobs(header.schema, RecordKind::kBlob, 0);
  const auto add = [&](const IntactRow& row) {
    raws.Add(row.raw);
    blobs.Add(row.blob);
    if (row.number + 1 == row.group.rows.end) {
      for (GroupChecksums* checksums : {&raws, &blobs}) {
        SLUICE_RETURN_IF_ERROR(writer->AddChecksums(*checksums));
        *checksums = GroupChecksums(header.schema, checksums->kind(), row.group.rows.end);
      }
    }
    return writer->AddRow(row.number, row.group, row.entry.raw, row.entry.blob, row.entry.values);
  };
  SLUICE_RETURN_IF_ERROR(ScanAgain(index, add));
  return writer->Finish();
}

absl::Status ShardRepair::StageRows(const Header& header, OldIndex& index) const {
  const HeaderFormat format(header, members_.extras.statistics);
  SLUICE_ASSIGN_OR_RETURN(const auto writer, ShardWriter::Create(transaction_, format, header));
  RecordBatch batch(header.schema);
  int64_t bytes = 0;
  const auto flush = [&]() -> absl::Status {
    if (std::exchange(bytes, 0) == 0) return absl::OkStatus();
    SLUICE_ASSIGN_OR_RETURN(const auto placement,
                            writer->Place(batch, {0, std::ssize(batch.sizes)}));
    SLUICE_RETURN_IF_ERROR(writer->Write(batch, placement));
    batch.Clear();
    return absl::OkStatus();
  };
  const auto add = [&](const IntactRow& row) {
    batch.sizes.push_back({AddRecord(row.raw, batch.raw), AddRecord(row.blob, batch.blob)});
    batch.blob_checksums.Add(row.blob);
    std::ranges::copy(row.entry.values, std::back_inserter(batch.index_values));
    bytes += batch.sizes.back().raw + batch.sizes.back().blob;
    return bytes < kBatchBytes ? absl::OkStatus() : flush();
  };
  SLUICE_RETURN_IF_ERROR(ScanAgain(index, add));
  SLUICE_RETURN_IF_ERROR(flush());
  return writer->Finish(members_.extras.compression_size);
}

absl::Status ShardRepair::ScanAgain(OldIndex& index,
                                    absl::FunctionRef<absl::Status(const IntactRow&)> visit) const {
  SLUICE_ASSIGN_OR_RETURN(const ScanResult scan, Scan(groups_, index, visit));
  if (scan.intact == scan_.intact && scan.mended == scan_.mended) return absl::OkStatus();
  return DataLoss(path(), ": it read differently the second time, so nothing was changed");
}

void ShardRepair::Report(RepairReport& report) const {
  const auto say = [&](const auto&... words) {
    report.actions.push_back(absl::StrCat(path(), words...));
  };
  if (name() != old_name()) {
    say(": adopted under this name; it was written as ", Printable(old_name()));
  } else if (renames()) {
    say(": now lists the other shards' new names");
  }
  if (!had_data_) {
    say(": made anew without rows, as it was missing");
  } else if (rewrites()) {
    say(": rewritten with the ", scan_.intact, " intact of its ",
        groups_.empty() ? 0 : groups_.back().rows.end, " rows",
        header_problem_.empty() ? "" : ", as ", header_problem_, "; the old file is ",
        entry_.keep_as);
  }
  if (scan_.mended > 0)
    say(": ", scan_.mended, " of those rows were restored with the help of the index");
  if (is_needed()) {
    say(".db: rebuilt", index_problem_.empty() ? "" : ", as ", index_problem_,
        had_index_ && !entry_.keep_as.empty() ? "; the old one is " + entry_.keep_as + ".db" : "");
    if (scan_.unchecked > 0) {
      say(".db: ", scan_.unchecked,
          " rows had no checksums; their new ones cannot show earlier damage");
    }
  }
  report.lost.insert(report.lost.end(), scan_.lost.begin(), scan_.lost.end());
  report.shards.push_back(path());
  report.num_rows += scan_.intact;
}

}  // namespace sluice::mindrecord
