// Finding what is wrong with one shard, and staging the files that put it right.
#ifndef SLUICE_MINDRECORD_WRITER_SHARD_REPAIR_H_
#define SLUICE_MINDRECORD_WRITER_SHARD_REPAIR_H_

#include <cstdint>
#include <string>
#include <vector>

#include "mindrecord/writer/members.h"
#include "mindrecord/writer/repair.h"
#include "mindrecord/writer/shard_scan.h"
#include "mindrecord/writer/transaction.h"

namespace sluice::mindrecord {

class ShardRepair {
 public:
  // Reads all of the shard and changes nothing. Both arguments must outlive the result.
  static absl::StatusOr<ShardRepair> Diagnose(const Transaction& transaction,
                                              const Members& members, int64_t shard_id);

  bool is_needed() const { return renames() || rewrites() || !index_problem_.empty(); }
  const JournalEntry& journal_entry() const { return entry_; }

  // The transaction must have begun with journal_entry().
  absl::Status Stage() const;
  // Adds what Stage does, what is lost and what is left.
  void Report(RepairReport& report) const;

 private:
  ShardRepair(const Transaction& transaction, const Members& members, int64_t shard_id);

  const std::string& name() const { return members_.names[shard_id_]; }
  const std::string& old_name() const { return members_.header.shard_names[shard_id_]; }
  std::string path() const { return transaction_.PathOf(name()); }
  // Any shard's new name changes every shard's header.
  bool renames() const { return members_.names != members_.header.shard_names; }
  bool rewrites() const {
    return !header_problem_.empty() || !scan_.lost.empty() || scan_.mended > 0;
  }

  absl::Status Inspect();
  absl::Status PlanJournalEntry();
  // The header as it should be, with `groups`.
  Header NewHeader(std::vector<RowGroup> groups) const;
  absl::StatusOr<OldIndex> OpenIndex() const;
  absl::StatusOr<ScanResult> Scan(const std::vector<RowGroup>& groups, OldIndex& index,
                                  absl::FunctionRef<absl::Status(const IntactRow&)> visit) const;
  // Fails unless it finds what Inspect found.
  absl::Status ScanAgain(OldIndex& index,
                         absl::FunctionRef<absl::Status(const IntactRow&)> visit) const;
  absl::Status StageIndex(const Header& header, OldIndex& index) const;
  absl::Status StageRows(const Header& header, OldIndex& index) const;

  const Transaction& transaction_;
  const Members& members_;
  const int64_t shard_id_;

  std::string index_name_;  // Of the shard whose index is consulted. Empty if none is.
  std::vector<RowGroup> groups_;
  ScanResult scan_;
  std::string header_problem_;
  std::string index_problem_;
  bool had_data_ = false;
  bool had_index_ = false;
  JournalEntry entry_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_SHARD_REPAIR_H_
