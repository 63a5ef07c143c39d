#include "mindrecord/writer/repair.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "mindrecord/shard_file.h"
#include "mindrecord/writer/checks.h"
#include "mindrecord/writer/members.h"
#include "mindrecord/writer/shard_repair.h"
#include "mindrecord/writer/transaction.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::mindrecord {
namespace {

// The shard that `path` means: itself, or the first of those that a writer makes from it.
std::string ShardMeant(const std::string& path) {
  for (const char* number : {"", "0", "00", "000"}) {
    const std::string shard = path + number;
    if (Exists(shard) || Exists(shard + ".db") || Exists(shard + kLockFile) ||
        Exists(PendingMarkerPath(shard)) || Exists(CommitMarkerPath(shard))) {
      return shard;
    }
  }
  return path;
}

absl::Status CheckMembers(const Transaction& transaction, const Members& members) {
  const Header& header = members.header;
  SLUICE_RETURN_IF_ERROR(Annotate(CheckIndexFields(header.schema, header.index_fields),
                                  transaction.PathOf(members.names[header.shard_id]), ": header"));
  for (size_t id = 0; id < members.names.size(); ++id) {
    const std::string& name = members.names[id];
    if (name == header.shard_names[id]) continue;
    SLUICE_RETURN_IF_ERROR(Annotate(CheckShardName(name), Printable(transaction.PathOf(name))));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RepairReport> Repair(const std::string& path, FileSystem* file_system) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    return InvalidArgument(path, ": expected a shard, found a folder");
  }
  const std::filesystem::path shard = ShardMeant(path);
  const std::filesystem::path folder = shard.parent_path();
  const std::string name = shard.filename();
  const bool had_writer = Exists(shard.string() + kLockFile);

  Transaction transaction(file_system != nullptr ? *file_system : PosixFileSystem(), folder);
  SLUICE_RETURN_IF_ERROR(transaction.Claim({name}));
  absl::StatusOr<Members> members = FindMembers(folder, name);
  if (absl::IsNotFound(members.status()) && !Exists(shard)) {
    if (!transaction.recovered().empty()) return RepairReport{transaction.recovered()};
    if (had_writer) return RepairReport{{shard.string() + ": removed a dead writer's lock"}};
  }
  // Only what is found while all of the locks are held can be relied on.
  for (std::vector<std::string> claimed; members.ok() && members->names != claimed;) {
    claimed = members->names;
    SLUICE_RETURN_IF_ERROR(transaction.Claim(claimed));
    members = FindMembers(folder, name);
  }
  if (!members.ok()) return members.status();
  SLUICE_RETURN_IF_ERROR(CheckMembers(transaction, *members));

  RepairReport report{transaction.recovered()};
  std::vector<ShardRepair> repairs;
  Journal journal;
  for (int64_t id = 0; id < std::ssize(members->names); ++id) {
    SLUICE_ASSIGN_OR_RETURN(ShardRepair repair, ShardRepair::Diagnose(transaction, *members, id));
    repair.Report(report);
    journal.push_back(repair.journal_entry());
    repairs.push_back(std::move(repair));
  }
  if (std::ranges::none_of(repairs, &ShardRepair::is_needed)) return report;

  SLUICE_RETURN_IF_ERROR(transaction.Begin(std::move(journal)));
  for (const ShardRepair& repair : repairs) SLUICE_RETURN_IF_ERROR(repair.Stage());
  SLUICE_RETURN_IF_ERROR(transaction.Commit());
  return report;
}

}  // namespace sluice::mindrecord
