// Gathering small writes that follow one another in a file into few large ones.
#ifndef SLUICE_MINDRECORD_WRITER_PAGE_BUFFER_H_
#define SLUICE_MINDRECORD_WRITER_PAGE_BUFFER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mindrecord/writer/file_system.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {

class PageBuffer {
 public:
  PageBuffer(FileSystem& file_system, std::string path, int64_t capacity)
      : file_system_(file_system), path_(std::move(path)), capacity_(capacity) {}

  // Pieces that do not fit are written from where they are, without a copy.
  absl::Status Write(int64_t offset, std::vector<std::string_view> pieces) {
    if (offset != offset_ + std::ssize(bytes_)) {
      SLUICE_RETURN_IF_ERROR(Flush());
      offset_ = offset;
    }
    int64_t size = std::ssize(bytes_);
    for (const std::string_view piece : pieces) size += std::ssize(piece);
    if (size < capacity_) {
      for (const std::string_view piece : pieces) bytes_ += piece;
      return absl::OkStatus();
    }
    pieces.insert(pieces.begin(), bytes_);
    return Drain(pieces);
  }

  absl::Status Flush() { return bytes_.empty() ? absl::OkStatus() : Drain({bytes_}); }

 private:
  // The disk is set to work this often, so that little is left to wait for at the commit.
  static constexpr int64_t kWriteBackBytes = 4 << 20;

  absl::Status Drain(absl::Span<const std::string_view> pieces) {
    while (!pieces.empty()) {
      size_t count = 0;
      int64_t size = 0;
      while (count < pieces.size() && size < kWriteBackBytes) size += std::ssize(pieces[count++]);
      SLUICE_RETURN_IF_ERROR(file_system_.Write(path_, offset_, pieces.first(count)));
      pieces.remove_prefix(count);
      offset_ += size;
      unsynced_ += size;
      if (unsynced_ >= kWriteBackBytes) {
        file_system_.StartSync(path_);
        unsynced_ = 0;
      }
    }
    bytes_.clear();
    return absl::OkStatus();
  }

  FileSystem& file_system_;
  std::string path_;
  int64_t capacity_;
  int64_t offset_ = 0;  // Of bytes_, in the file.
  std::string bytes_;
  int64_t unsynced_ = 0;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_PAGE_BUFFER_H_
