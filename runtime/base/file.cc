#include "runtime/base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/base/system_error.h"
#include "runtime/base/write_all.h"

namespace sluice {

InputFile::InputFile(std::string path, int descriptor)
    : path_(std::move(path)), descriptor_(descriptor) {}

InputFile::InputFile(InputFile&& other) noexcept
    : path_(std::move(other.path_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      size_(other.size_) {}

InputFile& InputFile::operator=(InputFile&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(descriptor_, other.descriptor_);
  std::swap(size_, other.size_);
  return *this;
}

InputFile::~InputFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::StatusOr<InputFile> InputFile::Open(std::string path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return SystemError(path, "open");
  InputFile file(std::move(path), descriptor);
  struct stat info{};
  if (fstat(descriptor, &info) != 0) return SystemError(file.path_, "read");
  if (!S_ISREG(info.st_mode)) {
    return InvalidArgument(file.path_, ": expected a file, found ",
                           S_ISDIR(info.st_mode) ? "a folder" : "a pipe or device");
  }
  file.size_ = info.st_size;
  return file;
}

absl::Status InputFile::ReadAt(uint64_t offset, std::span<std::byte> out) const {
  for (size_t done = 0; done < out.size();) {
    const ssize_t count = TEMP_FAILURE_RETRY(pread(
        descriptor_, out.data() + done, out.size() - done, static_cast<off_t>(offset + done)));
    if (count < 0) return SystemError(path_, "read");
    if (count == 0) {
      return DataLoss(path_, ": truncated: expected ", out.size(), " bytes at offset ", offset,
                      ", found ", done);
    }
    done += count;
  }
  return absl::OkStatus();
}

AtomicFile::AtomicFile(std::string path, std::string partial_path, int descriptor)
    : path_(std::move(path)), partial_path_(std::move(partial_path)), descriptor_(descriptor) {}

AtomicFile::AtomicFile(AtomicFile&& other) noexcept
    : path_(std::move(other.path_)),
      partial_path_(std::move(other.partial_path_)),
      descriptor_(std::exchange(other.descriptor_, -1)) {}

AtomicFile::~AtomicFile() {
  if (descriptor_ < 0) return;
  close(descriptor_);
  unlink(partial_path_.c_str());
}

std::string AtomicFile::PartialPath(std::string_view path) {
  return absl::StrCat(path, ".partial-", getpid());
}

absl::StatusOr<AtomicFile> AtomicFile::Create(std::string path) {
  // Renaming would replace a device such as /dev/null, and fail on a folder only after all the
  // work.
  if (struct stat info{}; stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    return InvalidArgument(path, ": cannot write: it exists and is not a regular file");
  }
  std::string partial_path = PartialPath(path);
  const int descriptor = open(partial_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) return SystemError(path, "create");
  return AtomicFile(std::move(path), std::move(partial_path), descriptor);
}

absl::Status AtomicFile::Append(std::string_view bytes) {
  return WriteAll(descriptor_, bytes, path_);
}

absl::Status AtomicFile::Commit() {
  if (fsync(descriptor_) != 0 || rename(partial_path_.c_str(), path_.c_str()) != 0) {
    return SystemError(path_, "write");
  }
  close(std::exchange(descriptor_, -1));
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  std::string bytes(file.size(), '\0');
  SLUICE_RETURN_IF_ERROR(file.ReadAt(0, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

absl::Status WriteFileAtomically(const std::string& path, std::string_view bytes) {
  SLUICE_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path));
  SLUICE_RETURN_IF_ERROR(file.Append(bytes));
  return file.Commit();
}

}  // namespace sluice
