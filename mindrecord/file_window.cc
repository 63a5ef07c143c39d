#include "mindrecord/file_window.h"

#include <algorithm>
#include <span>

#include "absl/strings/strip.h"

namespace sluice::mindrecord {

absl::Status FileWindow::Fill(int64_t offset, int64_t size) {
  const int64_t limit = std::min(source_.limit, static_cast<int64_t>(source_.file->size()));
  int64_t count = std::max(size, std::min(source_.ahead, limit - offset));
  bytes_ = {};
  if (count > capacity_) {
    capacity_ = std::max(count, 2 * capacity_);
    buffer_ = std::make_unique_for_overwrite<char[]>(capacity_);
  }
  // A failure further on is no concern of this read.
  if (count == size || !Fetch(offset, count, buffer_.get()).ok()) {
    count = size;
    SLUICE_RETURN_IF_ERROR(Fetch(offset, count, buffer_.get()));
  }
  begin_ = offset;
  bytes_ = {buffer_.get(), static_cast<size_t>(count)};
  return absl::OkStatus();
}

absl::Status FileWindow::Fetch(int64_t offset, int64_t size, char* out) const {
  if (source_.mapping != nullptr && source_.mapping->Copy(offset, size, out)) {
    return absl::OkStatus();
  }
  const absl::Status status =
      source_.file->ReadAt(offset, std::as_writable_bytes(std::span(out, size)));
  if (status.ok()) return status;
  // Callers name the file, along with the row.
  return {status.code(), absl::StripPrefix(status.message(), source_.file->path() + ": ")};
}

absl::Status Truncated(int64_t needed, int64_t found) {
  return DataLoss("truncated: expected a file of at least ", needed, " bytes, found ", found);
}

}  // namespace sluice::mindrecord
