#include "mindrecord/writer/transaction.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "mindrecord/shard_file.h"
#include "mindrecord/writer/header_text.h"
#include "runtime/base/crc32c.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

// Zero for a file that is missing or does not begin with a header.
absl::StatusOr<uint32_t> HeaderChecksum(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadHeaderText(path);
  if (text.ok()) return Crc32c(*text);
  if (absl::IsNotFound(text.status()) || absl::IsDataLoss(text.status())) return 0;
  return text.status();
}

}  // namespace

Transaction::Transaction(FileSystem& file_system, std::filesystem::path folder)
    : file_system_(file_system), folder_(std::move(folder)), process_(getpid()) {}

Transaction::~Transaction() {
  // If this fails the journal stays, and the next transaction tries again.
  if (!pending_.empty() && in_own_process()) Undo(pending_).IgnoreError();
}

bool Transaction::in_own_process() const { return getpid() == process_; }

absl::Status Transaction::Claim(absl::Span<const std::string> names) {
  if (std::ranges::all_of(names, [&](const std::string& name) { return locks_.contains(name); })) {
    return absl::OkStatus();
  }
  if (!Exists(FolderName(folder_))) return ListFolder(folder_).status();
  for (const std::string& name : names) SLUICE_RETURN_IF_ERROR(Lock(name));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> files, ListFolder(folder_));
  for (const std::string& file : files) {
    if (file.ends_with(PendingMarkerPath("")) || file.ends_with(CommitMarkerPath(""))) {
      SLUICE_RETURN_IF_ERROR(Recover(file));
    }
  }
  return absl::OkStatus();
}

absl::Status Transaction::Lock(const std::string& name) {
  if (locks_.contains(name)) return absl::OkStatus();
  SLUICE_ASSIGN_OR_RETURN(std::unique_ptr<FileLock> lock,
                          file_system_.TryLock(PathOf(name + kLockFile)));
  if (lock == nullptr) {
    return absl::FailedPreconditionError(
        absl::StrCat(PathOf(name), ": another writer has it open; wait until that one is done"));
  }
  locks_[name] = std::move(lock);
  return absl::OkStatus();
}

// A live transaction holds the locks of all its shards, so a journal that names one of ours is that
// of a dead one.
absl::Status Transaction::Recover(const std::string& journal_name) {
  const std::string path = PathOf(journal_name);
  const std::string first = journal_name.substr(0, journal_name.rfind('.'));
  const bool committed = journal_name == CommitMarkerPath(first);
  const absl::StatusOr<std::string> text = ReadFile(path);
  const absl::StatusOr<Journal> journal = text.ok() ? DecodeJournal(*text) : text.status();
  if (!journal.ok()) {
    if (!locks_.contains(first)) return absl::OkStatus();
    if (!text.ok()) return text.status();
    if (committed || !absl::IsDataLoss(journal.status())) return Annotate(journal.status(), path);
    // Nothing is staged before the journal is whole.
    recovered_.push_back(PathOf(first) + ": undid a write that had only begun");
    return file_system_.Remove(path);
  }

  const auto is_ours = [&](const JournalEntry& entry) { return locks_.contains(entry.name); };
  if (journal->front().name != first || std::ranges::none_of(*journal, is_ours)) {
    return absl::OkStatus();
  }
  for (const JournalEntry& entry : *journal) SLUICE_RETURN_IF_ERROR(Lock(entry.name));
  recovered_.push_back(PathOf(first) + (committed ? ": finished an interrupted commit"
                                                  : ": undid a write that was never committed"));
  return committed ? Finish(*journal) : Undo(*journal);
}

absl::Status Transaction::Begin(Journal journal) {
  for (JournalEntry& entry : journal) {
    SLUICE_ASSIGN_OR_RETURN(entry.old_header, HeaderChecksum(PathOf(entry.name)));
  }
  // These are left if someone deleted a journal.
  SLUICE_RETURN_IF_ERROR(RemoveStaged(journal));
  pending_ = std::move(journal);
  const std::string path = PathOf(PendingMarkerPath(pending_.front().name));
  SLUICE_RETURN_IF_ERROR(file_system_.Create(path, ""));
  SLUICE_RETURN_IF_ERROR(file_system_.Write(path, 0, {EncodeJournal(pending_)}));
  SLUICE_RETURN_IF_ERROR(file_system_.Sync(path));
  return SyncFolder();
}

absl::Status Transaction::Commit() {
  const std::string first = PathOf(pending_.front().name);
  SLUICE_RETURN_IF_ERROR(SyncFolder());
  const absl::Status renamed =
      file_system_.Rename(PendingMarkerPath(first), CommitMarkerPath(first));
  // Over a network, a rename can take place and yet report failure.
  if (!renamed.ok() && !Exists(CommitMarkerPath(first))) return renamed;
  const absl::Status status = Finish(std::exchange(pending_, {}));
  if (status.ok()) return status;
  return {status.code(),
          absl::StrCat(status.message(), "; the rows are written, and `sluice record ", "repair ",
                       first, "` will finish the commit")};
}

absl::Status Transaction::Undo(const Journal& journal) {
  SLUICE_RETURN_IF_ERROR(RemoveStaged(journal));
  for (const JournalEntry& entry : journal) {
    if (entry.old_size == 0) continue;
    const std::string path = PathOf(entry.name);
    // If another program has written the file since, the unused parts may be in use.
    SLUICE_ASSIGN_OR_RETURN(const uint32_t header, HeaderChecksum(path));
    if (header != entry.old_header) continue;
    SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
    if (file.size() > entry.old_size) {
      SLUICE_RETURN_IF_ERROR(file_system_.Truncate(path, entry.old_size));
    }
    for (const Range& range : entry.unused) SLUICE_RETURN_IF_ERROR(file_system_.Zero(path, range));
    SLUICE_RETURN_IF_ERROR(file_system_.Sync(path));
  }
  SLUICE_RETURN_IF_ERROR(SyncFolder());
  return RemoveIfPresent(PathOf(PendingMarkerPath(journal.front().name)));
}

absl::Status Transaction::Finish(const Journal& journal) {
  const std::string journal_path = PathOf(CommitMarkerPath(journal.front().name));
  // A data file changes only after its index has gone. One that has an index and another header
  // was written by a program that knows no journal.
  for (const JournalEntry& entry : journal) {
    const std::string path = PathOf(entry.name);
    if (!(entry.remove || Exists(path + kStagedIndex)) || !Exists(path + ".db")) continue;
    SLUICE_ASSIGN_OR_RETURN(const uint32_t header, HeaderChecksum(path));
    if (header != entry.old_header && Exists(path)) {
      return absl::FailedPreconditionError(
          absl::StrCat(path, ": changed since a commit to it was interrupted; to keep it as it ",
                       "is and give up that commit, delete ", journal_path));
    }
  }

  SLUICE_RETURN_IF_ERROR(SyncFolder());
  for (const JournalEntry& entry : journal) SLUICE_RETURN_IF_ERROR(ClearWay(entry));
  SLUICE_RETURN_IF_ERROR(SyncFolder());
  for (const JournalEntry& entry : journal) SLUICE_RETURN_IF_ERROR(InstallData(PathOf(entry.name)));
  SLUICE_RETURN_IF_ERROR(SyncFolder());
  for (const JournalEntry& entry : journal) {
    const std::string path = PathOf(entry.name);
    if (!Exists(path + kStagedIndex)) continue;
    SLUICE_RETURN_IF_ERROR(file_system_.Rename(path + kStagedIndex, path + ".db"));
  }
  SLUICE_RETURN_IF_ERROR(SyncFolder());
  SLUICE_RETURN_IF_ERROR(file_system_.Remove(journal_path));
  return SyncFolder();
}

absl::Status Transaction::ClearWay(const JournalEntry& entry) {
  const std::string path = PathOf(entry.name);
  if (!entry.remove && !Exists(path + kStagedIndex)) return absl::OkStatus();
  const auto clear = [&](const char* suffix) {
    if (!Exists(path + suffix)) return absl::OkStatus();
    return entry.keep_as.empty()
               ? file_system_.Remove(path + suffix)
               : file_system_.Rename(path + suffix, PathOf(entry.keep_as + suffix));
  };
  // SQLite would apply the old index's own journals to the new one.
  for (const char* suffix : {".db", ".db-journal", ".db-wal"})
    SLUICE_RETURN_IF_ERROR(clear(suffix));
  const bool keeps_data = !entry.keep_as.empty() && Exists(path + kStagedData);
  return entry.remove || keeps_data ? clear("") : absl::OkStatus();
}

absl::Status Transaction::InstallData(const std::string& path) {
  if (Exists(path + kStagedData)) return file_system_.Rename(path + kStagedData, path);
  if (!Exists(path + kStagedHeader)) return absl::OkStatus();
  SLUICE_ASSIGN_OR_RETURN(const std::string header, ReadFile(path + kStagedHeader));
  SLUICE_RETURN_IF_ERROR(file_system_.Write(path, 0, {header}));
  SLUICE_RETURN_IF_ERROR(file_system_.Sync(path));
  return file_system_.Remove(path + kStagedHeader);
}

absl::Status Transaction::RemoveStaged(const Journal& journal) {
  for (const JournalEntry& entry : journal) {
    for (const char* suffix : {kStagedData, kStagedHeader, kStagedIndex}) {
      SLUICE_RETURN_IF_ERROR(RemoveIfPresent(PathOf(entry.name + suffix)));
    }
  }
  return absl::OkStatus();
}

absl::Status Transaction::RemoveIfPresent(const std::string& path) {
  return Exists(path) ? file_system_.Remove(path) : absl::OkStatus();
}

absl::Status CheckNotLinked(const std::string& path) {
  std::error_code error;
  if (std::filesystem::is_symlink(path, error)) {
    return InvalidArgument(path, ": expected a file to change, found a symbolic link; name the ",
                           "file that it leads to");
  }
  const uintmax_t names = std::filesystem::hard_link_count(path, error);
  if (error || names == 1) return absl::OkStatus();
  return InvalidArgument(path, ": expected a file to change, found one with ", names,
                         " hard links, whose other indexes would be left wrong; copy it first");
}

}  // namespace sluice::mindrecord
