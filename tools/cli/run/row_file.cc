#include "tools/cli/run/row_file.h"

#include <filesystem>
#include <functional>
#include <utility>

#include "runtime/base/status.h"
#include "tools/cli/output.h"
#include "tools/cli/run/spooled_rows.h"

namespace sluice::cli {
namespace {

namespace fs = std::filesystem;

// A save waits for the disk twice.
constexpr double kSecondsBetweenSaves = 3;

// A job that is killed again and again would leave a table each time.
void RemovePartialFilesOf(const fs::path& path) {
  const std::string start = path.filename().string() + ".partial-";
  for (const std::string& name :
       mindrecord::ListFolder(path.parent_path()).value_or(std::vector<std::string>())) {
    std::error_code ignored;
    if (name.starts_with(start) && name.find_first_not_of("0123456789", start.size()) == name.npos)
      fs::remove(path.parent_path() / name, ignored);
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<RowFile>> RowFile::Open(std::string path,
                                                       mindrecord::TableFormat format, Job job,
                                                       bool resumes) {
  std::error_code missing;
  if (fs::exists(path, missing) && !fs::is_regular_file(path, missing))
    return InvalidArgument(path, ": cannot write: it exists and is not a regular file");
  std::unique_ptr<RowFile> file(new RowFile(std::move(path), format, std::move(job)));
  file->was_asked_to_resume_ = resumes;
  SLUICE_RETURN_IF_ERROR(file->Lock());
  const std::string kept = file->progress_path();
  RemovePartialFileOnSignal(kept);
  RemovePartialFileOnSignal(file->path_);
  // Without its rows, it is what a job left that was killed as it finished.
  const bool has_progress = fs::exists(kept, missing) && fs::exists(file->rows_path(), missing);
  if (has_progress && resumes) {
    SLUICE_ASSIGN_OR_RETURN(Progress progress, Progress::Read(kept, file->job_));
    SLUICE_RETURN_IF_ERROR(file->Resume(std::move(progress)));
    return file;
  }
  if (has_progress) PrintNote(kept + ": starting afresh; --resume would go on from this progress");
  if (resumes) PrintNote(kept + ": there is no progress, so the job starts at its first row");
  SLUICE_ASSIGN_OR_RETURN(Spool spool,
                          Spool::Create(file->is_table() ? file->rows_path() : file->path_));
  file->spool_.emplace(std::move(spool));
  return file;
}

absl::Status RowFile::Lock() {
  const std::string name = path_ + ".progress-lock";
  absl::StatusOr<std::unique_ptr<mindrecord::FileLock>> lock =
      mindrecord::PosixFileSystem().TryLock(name);
  // Some cluster file systems have no locks. Any other cause comes up again as the rows are
  // written.
  if (!lock.ok()) return absl::OkStatus();
  if (*lock == nullptr)
    return absl::FailedPreconditionError(path_ + ": a job that is still running writes to it");
  lock_ = *std::move(lock);
  RemoveFileOnSignal(name);
  return absl::OkStatus();
}

absl::Status RowFile::Resume(Progress progress) {
  SLUICE_ASSIGN_OR_RETURN(Spool spool, Spool::Reopen(rows_path(), progress.spooled_bytes));
  spool_.emplace(std::move(spool));
  progress_ = std::move(progress);
  is_saved_ = true;
  RemovePartialFilesOf(path_);
  PrintNote(absl::StrCat("going on after ", done().rows(), " rows"));
  if (!is_table()) return absl::OkStatus();
  return DecodeRows(rows_path(), progress_.fields, [&](std::span<const mindrecord::Row> rows) {
    return WriteTable(progress_.fields, rows);
  });
}

void RowFile::Attach(ScoringListener& listener) {
  listener.settled = [this](const ScoringSummary& summary) {
    progress_.summary = summary;
    progress_.spooled_bytes = spool_->size();
    return since_saved_.seconds() < kSecondsBetweenSaves ? absl::OkStatus() : Save();
  };
  if (!is_table()) {
    listener.write = std::bind_front(&Spool::Append, &*spool_);
    return;
  }
  listener.write_table = [this](const std::vector<mindrecord::Field>& fields,
                                std::span<const mindrecord::Row> rows) -> absl::Status {
    SLUICE_RETURN_IF_ERROR(WriteTable(fields, rows));
    return spool_->Append(EncodeRows(rows));
  };
}

// The columns are not known until the first row is scored.
absl::Status RowFile::WriteTable(const std::vector<mindrecord::Field>& fields,
                                 std::span<const mindrecord::Row> rows) {
  if (table_ == nullptr) {
    if (format_ == mindrecord::TableFormat::kMindRecord)
      signals_ = std::make_unique<DeferredSignals>();
    SLUICE_ASSIGN_OR_RETURN(table_, mindrecord::CreateTable(path_, format_, fields));
    progress_.fields = fields;
  }
  if (fields != progress_.fields)
    return InvalidArgument(path_, ": the rows now have other columns than those that were kept");
  if (signals_ != nullptr) SLUICE_RETURN_IF_ERROR(signals_->Check());
  return table_->Write(rows);
}

absl::Status RowFile::Save() {
  // Another job's progress must never be found beside these rows.
  if (std::error_code missing; !is_saved_) fs::remove(progress_path(), missing);
  SLUICE_RETURN_IF_ERROR(spool_->Keep(rows_path()));
  SLUICE_RETURN_IF_ERROR(progress_.Write(progress_path(), job_));
  is_saved_ = true;
  since_saved_ = {};
  return absl::OkStatus();
}

absl::Status RowFile::Commit() {
  if (!is_table()) SLUICE_RETURN_IF_ERROR(spool_->Keep(path_));
  if (table_ != nullptr) SLUICE_RETURN_IF_ERROR(table_->Commit());
  std::error_code missing;
  fs::remove(progress_path(), missing);
  fs::remove(rows_path(), missing);
  return absl::OkStatus();
}

void RowFile::Abandon() {
  // If it fails, as on a full disk, the save before it still holds.
  if ((is_saved_ || was_asked_to_resume_) && done().rows() > 0) Save().IgnoreError();
  if (is_saved_) PrintNote(progress_path() + ": the progress is kept, for --resume");
}

}  // namespace sluice::cli
