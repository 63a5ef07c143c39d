// Changing the files of many shards as one step.
//
//   Claim    locks each shard, and settles what an earlier transaction on it left unfinished.
//   Begin    writes the journal as FIRST.sluice-pending, where FIRST is the first shard.
//            The caller now stages files beside the shards, and syncs them. It may also write to
//            the unused parts of a data file. Readers still see the old data set.
//   Commit   renames the journal to FIRST.sluice-commit, which decides the outcome, and then
//              1. removes the old indexes,
//              2. puts the staged data files and headers in place,
//              3. puts the staged indexes in place,
//              4. removes the journal,
//            syncing after each. Sluice refuses to read while the journal has this name. MindSpore
//            knows no journal, but it needs every index, so it too never sees old beside new.
//
// A pending journal is undone and a committed one finished. What remains to be done shows in which
// staged files exist, so either can be interrupted and begun again.
#ifndef SLUICE_MINDRECORD_WRITER_TRANSACTION_H_
#define SLUICE_MINDRECORD_WRITER_TRANSACTION_H_

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "mindrecord/writer/file_system.h"
#include "mindrecord/writer/journal.h"

namespace sluice::mindrecord {

// What follows a data file's name in the names of its staged files. A shard that has a staged data
// file or header must have a staged index too.
inline constexpr char kStagedData[] = ".sluice-data";
inline constexpr char kStagedHeader[] = ".sluice-header";  // To be written over the file's start.
inline constexpr char kStagedIndex[] = ".sluice-index";
inline constexpr char kLockFile[] = ".sluice-lock";

class Transaction {
 public:
  Transaction(FileSystem& file_system, std::filesystem::path folder);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  // Undoes what was begun and not decided, and releases the locks.
  ~Transaction();

  FileSystem& file_system() const { return file_system_; }
  std::string PathOf(std::string_view name) const { return folder_ / name; }
  // A forked child has a copy of the transaction, which it must not use.
  bool in_own_process() const;

  // May be called again with more names. FailedPrecondition if another transaction has one.
  absl::Status Claim(absl::Span<const std::string> names);
  // What Claim settled, a line each.
  const std::vector<std::string>& recovered() const { return recovered_; }

  // All of the shards must have been claimed. Fills in each entry's `old_header`.
  absl::Status Begin(Journal journal);
  absl::Status Commit();

 private:
  absl::Status Lock(const std::string& name);
  absl::Status Recover(const std::string& journal_name);
  absl::Status Undo(const Journal& journal);
  absl::Status Finish(const Journal& journal);
  absl::Status ClearWay(const JournalEntry& entry);
  absl::Status InstallData(const std::string& path);
  absl::Status RemoveStaged(const Journal& journal);
  absl::Status RemoveIfPresent(const std::string& path);
  absl::Status SyncFolder() { return file_system_.Sync(FolderName(folder_)); }

  FileSystem& file_system_;
  const std::filesystem::path folder_;
  const pid_t process_;
  std::map<std::string, std::unique_ptr<FileLock>> locks_;
  std::vector<std::string> recovered_;
  Journal pending_;  // Empty before Begin and once the outcome is decided.
};

// Fails unless the data file has only this one name. A change in place would also reach the others,
// but neither the lock nor the new index would.
absl::Status CheckNotLinked(const std::string& path);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_TRANSACTION_H_
