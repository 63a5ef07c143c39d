#include "mindrecord/writer/file_system.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <utility>

#include "absl/base/no_destructor.h"
#include "runtime/base/status.h"
#include "runtime/base/system_error.h"

namespace sluice::mindrecord {
namespace {

// Opens the file for the length of `work`, which returns false with errno set if it fails.
template <typename Work>
absl::Status WithFile(const std::string& path, int flags, std::string_view action, Work work) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor < 0) return SystemError(path, action);
  absl::Status status = work(descriptor) ? absl::OkStatus() : SystemError(path, action);
  // A network file system may report a failed write only now.
  if (close(descriptor) != 0) status.Update(SystemError(path, action));
  return status;
}

// Linux caches a write in blocks of memory as large as the write. Large blocks are those that a
// virtual machine hands back to its host, and touching them again costs several times the copy.
constexpr size_t kLargestWrite = 64 << 10;

bool WriteAll(int descriptor, int64_t offset, absl::Span<const std::string_view> pieces) {
  std::vector<iovec> vectors;
  size_t written = 0;  // Of the first piece.
  while (true) {
    for (; !pieces.empty() && written >= pieces.front().size(); pieces.remove_prefix(1)) {
      written -= pieces.front().size();
    }
    if (pieces.empty()) return true;
    vectors.clear();
    size_t room = kLargestWrite - offset % kLargestWrite;
    for (size_t i = 0; i < std::min<size_t>(pieces.size(), IOV_MAX) && room > 0; ++i) {
      const std::string_view part = pieces[i].substr(i == 0 ? written : 0, room);
      vectors.push_back({const_cast<char*>(part.data()), part.size()});
      room -= part.size();
    }
    const int count = static_cast<int>(vectors.size());
    const ssize_t done = TEMP_FAILURE_RETRY(pwritev(descriptor, vectors.data(), count, offset));
    if (done < 0) return false;
    offset += done;
    written += done;
  }
}

class PosixLock final : public FileLock {
 public:
  PosixLock(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  ~PosixLock() override {
    if (holder_ == getpid()) unlink(path_.c_str());  // A forked child leaves it to its parent.
    close(descriptor_);
  }

  // Unlike fcntl's locks, flock's also keep out the other threads of this process.
  bool Acquire() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0; }

  // False if the last holder removed the file after it was opened here, so that it locks nothing.
  bool Confirm() {
    struct stat ours{};
    struct stat named{};
    if (fstat(descriptor_, &ours) != 0 || stat(path_.c_str(), &named) != 0 ||
        ours.st_ino != named.st_ino) {
      return false;
    }
    holder_ = getpid();
    return true;
  }

 private:
  std::string path_;
  int descriptor_;
  pid_t holder_ = 0;
};

class Posix final : public FileSystem {
 public:
  absl::Status Create(const std::string& path, const std::string& like) override {
    return WithFile(path, O_WRONLY | O_CREAT | O_EXCL, "create", [&](int descriptor) {
      // Some file systems have no permissions to set.
      if (struct stat info{}; stat(like.c_str(), &info) == 0) {
        fchmod(descriptor, (info.st_mode & 0666) | S_IRUSR | S_IWUSR);
      }
      return true;
    });
  }

  absl::Status Write(const std::string& path, int64_t offset,
                     absl::Span<const std::string_view> pieces) override {
    return WithFile(path, O_WRONLY, "write",
                    [&](int descriptor) { return WriteAll(descriptor, offset, pieces); });
  }

  absl::Status Zero(const std::string& path, Range bytes) override {
    return WithFile(path, O_WRONLY, "write", [&](int descriptor) {
      constexpr int kPunch = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
      return fallocate(descriptor, kPunch, bytes.begin, bytes.size()) == 0 ||
             WriteAll(descriptor, bytes.begin, {std::string(bytes.size(), '\0')});
    });
  }

  absl::Status Truncate(const std::string& path, int64_t size) override {
    return truncate(path.c_str(), size) == 0 ? absl::OkStatus() : SystemError(path, "truncate");
  }

  void StartSync(const std::string& path) override {
    WithFile(path, O_RDONLY, "sync", [](int descriptor) {
      return sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE) == 0;
    }).IgnoreError();
  }

  absl::Status Sync(const std::string& path) override {
    // EINVAL comes from file systems that cannot sync a folder.
    return WithFile(path, O_RDONLY, "sync",
                    [](int descriptor) { return fsync(descriptor) == 0 || errno == EINVAL; });
  }

  absl::Status Rename(const std::string& from, const std::string& to) override {
    return rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus() : SystemError(from, "rename");
  }

  absl::Status Remove(const std::string& path) override {
    return unlink(path.c_str()) == 0 ? absl::OkStatus() : SystemError(path, "remove");
  }

  absl::StatusOr<std::unique_ptr<FileLock>> TryLock(const std::string& path) override {
    while (true) {
      const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
      if (descriptor < 0) return SystemError(path, "create");
      auto lock = std::make_unique<PosixLock>(path, descriptor);
      if (!lock->Acquire()) {
        if (errno == EWOULDBLOCK) return nullptr;
        return SystemError(path, "lock");
      }
      if (lock->Confirm()) return lock;
    }
  }
};

}  // namespace

FileSystem& PosixFileSystem() {
  static absl::NoDestructor<Posix> posix;
  return *posix;
}

bool Exists(const std::filesystem::path& path) {
  // When the answer cannot be had, the step that follows a yes will fail and say why.
  struct stat info{};
  return lstat(path.c_str(), &info) == 0 ||
         (errno != ENOENT && errno != ENOTDIR && errno != ENAMETOOLONG);
}

absl::StatusOr<std::vector<std::string>> ListFolder(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(FolderName(folder), error), end;
       !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) {
    return absl::ErrnoToStatus(error.value(), FolderName(folder) + ": cannot open the folder");
  }
  std::ranges::sort(names);
  return names;
}

std::string FolderName(const std::filesystem::path& folder) {
  return folder.empty() ? "." : folder.string();
}

}  // namespace sluice::mindrecord
