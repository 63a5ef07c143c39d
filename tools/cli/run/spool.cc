#include "tools/cli/run/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/base/system_error.h"
#include "runtime/base/write_all.h"
#include "tools/cli/output.h"

namespace sluice::cli {

Spool::Spool(std::string name, std::string path, int descriptor)
    : name_(std::move(name)), path_(std::move(path)), descriptor_(descriptor) {}

Spool::Spool(Spool&& other) noexcept
    : name_(std::move(other.name_)),
      path_(std::move(other.path_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      size_(other.size_),
      is_kept_(other.is_kept_) {}

Spool::~Spool() {
  if (descriptor_ < 0) return;
  if (!is_kept_) unlink(path_.c_str());
  close(descriptor_);
}

absl::StatusOr<Spool> Spool::Create(const std::string& path) {
  RemovePartialFileOnSignal(path);
  std::string partial = AtomicFile::PartialPath(path);
  const int descriptor = open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) return SystemError(path, "create");
  return Spool(path, std::move(partial), descriptor);
}

absl::StatusOr<Spool> Spool::Reopen(const std::string& path, int64_t size) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor < 0) return SystemError(path, "open");
  Spool spool(path, path, descriptor);
  spool.is_kept_ = true;
  spool.size_ = size;
  if (const int64_t found = lseek(descriptor, 0, SEEK_END); found < size)
    return DataLoss(path, ": expected at least ", size, " bytes, found ", found);
  if (ftruncate(descriptor, size) != 0) return SystemError(path, "write");
  return spool;
}

absl::Status Spool::Append(std::string_view bytes) {
  SLUICE_RETURN_IF_ERROR(WriteAll(descriptor_, bytes, name_));
  size_ += std::ssize(bytes);
  return absl::OkStatus();
}

absl::Status Spool::Keep(const std::string& path) {
  if (fsync(descriptor_) != 0 || rename(path_.c_str(), path.c_str()) != 0)
    return SystemError(name_, "write");
  path_ = path;
  is_kept_ = true;
  return absl::OkStatus();
}

}  // namespace sluice::cli
