#include "mindrecord/writer/fault_file_system.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/str_join.h"
#include "glog/logging.h"
#include "mindrecord/writer/transaction.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/testing/random.h"

namespace sluice::mindrecord {
namespace {

constexpr size_t kSectorBytes = 512;

void Check(const absl::Status& status) { CHECK(status.ok()) << status; }

void Overwrite(std::string& contents, size_t offset, std::string_view bytes) {
  contents.resize(std::max(contents.size(), offset + bytes.size()));
  contents.replace(offset, bytes.size(), bytes);
}

}  // namespace

Files ReadFolder(const std::string& folder) {
  Files files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == kLockFile) continue;
    files[entry.path().filename()] = ReadFile(entry.path()).value();
  }
  return files;
}

void WriteFolder(const std::string& folder, const Files& files) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::filesystem::remove(entry.path());
  }
  for (const auto& [name, contents] : files) {
    const std::string path = absl::StrCat(folder, "/", name);
    Check(PosixFileSystem().Create(path, ""));
    Check(PosixFileSystem().Write(path, 0, {contents}));
  }
}

struct FaultFileSystem::File {
  // A change without bytes sets the size.
  struct Change {
    size_t offset;
    std::string bytes;
  };

  // With those of the unsynced sectors and sizes that `keep` chooses.
  std::string Contents(const std::function<bool()>& keep) const {
    std::string contents = synced;
    for (const auto& [offset, bytes] : unsynced) {
      if (bytes.empty() && keep()) contents.resize(offset);
      for (size_t done = 0; done < bytes.size();) {
        const size_t size = kSectorBytes - (offset + done) % kSectorBytes;
        if (keep()) Overwrite(contents, offset + done, std::string_view(bytes).substr(done, size));
        done += size;
      }
    }
    return contents;
  }

  std::string synced;
  std::vector<Change> unsynced;
};

class FaultFileSystem::Lock final : public FileLock {
 public:
  Lock(const FaultFileSystem& owner, std::string path, std::unique_ptr<FileLock> real)
      : owner_(owner), path_(std::move(path)), real_(std::move(real)) {}

  ~Lock() override {
    real_.reset();
    if (owner_.has_failed_ && owner_.fault_ == Fault::kKill) {
      Check(PosixFileSystem().Create(path_, ""));
    }
  }

 private:
  const FaultFileSystem& owner_;
  std::string path_;
  std::unique_ptr<FileLock> real_;
};

FaultFileSystem::FaultFileSystem(std::string folder) : folder_(std::move(folder)) {
  for (auto& [name, contents] : ReadFolder(folder_)) {
    names_[name] = std::make_shared<File>(std::move(contents));
  }
  synced_names_ = names_;
}

void FaultFileSystem::FailAt(int64_t step, Fault fault) {
  steps_left_ = step;
  fault_ = fault;
  has_failed_ = false;
}

absl::Status FaultFileSystem::Step(const std::string& path, bool needs_space) {
  if (hook_) hook_();
  const bool is_due = steps_left_-- == 0;
  has_failed_ |= is_due;
  if (fault_ == Fault::kDiskFull) {
    if (!has_failed_ || !needs_space) return absl::OkStatus();
    return absl::ResourceExhaustedError(path + ": injected: No space left on device");
  }
  const bool fails = fault_ == Fault::kKill ? has_failed_ : is_due;
  return fails ? absl::UnavailableError(path + ": injected: Input/output error") : absl::OkStatus();
}

std::string FaultFileSystem::NameOf(const std::string& path) const {
  CHECK_EQ(std::filesystem::path(path).parent_path(), folder_);
  return std::filesystem::path(path).filename();
}

void FaultFileSystem::Apply(const Move& move, Names& names) {
  if (const auto old = names.find(move.from); old != names.end() && old->second == move.file) {
    names.erase(old);
  }
  if (!move.to.empty()) names[move.to] = move.file;
}

void FaultFileSystem::Record(Move move) {
  Apply(move, names_);
  unsynced_moves_.push_back(std::move(move));
}

Files FaultFileSystem::AfterPowerCut(uint32_t seed) const {
  Random random(seed);
  const auto by_chance = [&] { return seed > 1 && random.Integer(0, 1) == 1; };
  Names names = synced_names_;
  for (const Move& move : unsynced_moves_) {
    if (seed == 1 || by_chance()) Apply(move, names);
  }
  Files files;
  for (const auto& [name, file] : names) files[name] = file->Contents(by_chance);
  return files;
}

absl::Status FaultFileSystem::Create(const std::string& path, const std::string& like) {
  SLUICE_RETURN_IF_ERROR(Step(path, /*needs_space=*/true));
  SLUICE_RETURN_IF_ERROR(PosixFileSystem().Create(path, like));
  Record({"", NameOf(path), std::make_shared<File>()});
  return absl::OkStatus();
}

absl::Status FaultFileSystem::Write(const std::string& path, int64_t offset,
                                    absl::Span<const std::string_view> pieces) {
  const bool had_failed = has_failed_;
  const absl::Status status = Step(path, /*needs_space=*/true);
  std::string bytes = absl::StrJoin(pieces, "");
  if (!status.ok()) bytes.resize(had_failed ? 0 : bytes.size() / 2);
  if (bytes.empty()) return status;
  SLUICE_RETURN_IF_ERROR(PosixFileSystem().Write(path, offset, {bytes}));
  names_.at(NameOf(path))->unsynced.emplace_back(offset, std::move(bytes));
  return status;
}

absl::Status FaultFileSystem::Zero(const std::string& path, Range bytes) {
  SLUICE_RETURN_IF_ERROR(Step(path));
  SLUICE_RETURN_IF_ERROR(PosixFileSystem().Zero(path, bytes));
  names_.at(NameOf(path))->unsynced.emplace_back(bytes.begin, std::string(bytes.size(), '\0'));
  return absl::OkStatus();
}

absl::Status FaultFileSystem::Truncate(const std::string& path, int64_t size) {
  SLUICE_RETURN_IF_ERROR(Step(path));
  SLUICE_RETURN_IF_ERROR(PosixFileSystem().Truncate(path, size));
  names_.at(NameOf(path))->unsynced.emplace_back(size, "");
  return absl::OkStatus();
}

absl::Status FaultFileSystem::Sync(const std::string& path) {
  const absl::Status status = Step(path);
  if (path == folder_) {
    if (!status.ok()) return status;
    synced_names_ = names_;
    unsynced_moves_.clear();
    return status;
  }
  if (!status.ok() && fault_ == Fault::kKill) return status;
  File& file = *names_.at(NameOf(path));
  if (status.ok()) file.synced = file.Contents([] { return true; });
  file.unsynced.clear();
  return status;
}

absl::Status FaultFileSystem::Rename(const std::string& from, const std::string& to) {
  SLUICE_RETURN_IF_ERROR(Step(from));
  SLUICE_RETURN_IF_ERROR(PosixFileSystem().Rename(from, to));
  Record({NameOf(from), NameOf(to), names_.at(NameOf(from))});
  return absl::OkStatus();
}

absl::Status FaultFileSystem::Remove(const std::string& path) {
  SLUICE_RETURN_IF_ERROR(Step(path));
  SLUICE_RETURN_IF_ERROR(PosixFileSystem().Remove(path));
  Record({NameOf(path), "", names_.at(NameOf(path))});
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<FileLock>> FaultFileSystem::TryLock(const std::string& path) {
  SLUICE_RETURN_IF_ERROR(Step(path, /*needs_space=*/true));
  SLUICE_ASSIGN_OR_RETURN(std::unique_ptr<FileLock> real, PosixFileSystem().TryLock(path));
  if (real == nullptr) return nullptr;
  return std::make_unique<Lock>(*this, path, std::move(real));
}

}  // namespace sluice::mindrecord
