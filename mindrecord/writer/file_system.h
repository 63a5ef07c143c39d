// Every change that writing and repair make to files goes through this interface, so that a test
// can fail any step or cut the power. Reading goes straight to the files.
#ifndef SLUICE_MINDRECORD_WRITER_FILE_SYSTEM_H_
#define SLUICE_MINDRECORD_WRITER_FILE_SYSTEM_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/base/arithmetic.h"

namespace sluice::mindrecord {

// Held until it is destroyed or its process ends.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

// A power cut may lose any change to a file's contents since Sync, and any change to a folder's
// names since Sync of the folder, each regardless of the others. Only a rename is all or nothing.
//
// Files are named, not held open: a thousand shards with their indexes would need more descriptors
// than a process usually has. Every error names the file.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // An empty file, which must be new. It gets the permissions of the file `like`, if there is one.
  virtual absl::Status Create(const std::string& path, const std::string& like) = 0;
  // Writes the pieces back to back. A failure may leave some of them written.
  virtual absl::Status Write(const std::string& path, int64_t offset,
                             absl::Span<const std::string_view> pieces) = 0;
  // Makes part of a file read as zeros, and frees its space where that is possible.
  virtual absl::Status Zero(const std::string& path, Range bytes) = 0;
  virtual absl::Status Truncate(const std::string& path, int64_t size) = 0;

  // A hint to begin, without waiting, the work that Sync will wait for.
  virtual void StartSync(const std::string& path) = 0;
  // Of a file or a folder.
  virtual absl::Status Sync(const std::string& path) = 0;

  // Replaces `to`, if it exists.
  virtual absl::Status Rename(const std::string& from, const std::string& to) = 0;
  virtual absl::Status Remove(const std::string& path) = 0;

  // Null if another thread or process holds the lock. Releasing it removes the file.
  virtual absl::StatusOr<std::unique_ptr<FileLock>> TryLock(const std::string& path) = 0;
};

// Thread-safe.
FileSystem& PosixFileSystem();

// Whether anything has this name, be it a link to nothing.
bool Exists(const std::filesystem::path& path);

// The names in a folder, sorted.
absl::StatusOr<std::vector<std::string>> ListFolder(const std::filesystem::path& folder);

// The folder as system calls take it: "." if it is empty.
std::string FolderName(const std::filesystem::path& folder);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_FILE_SYSTEM_H_
