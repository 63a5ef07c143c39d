// Reading nearby pieces of a file with few system calls.
#ifndef SLUICE_MINDRECORD_FILE_WINDOW_H_
#define SLUICE_MINDRECORD_FILE_WINDOW_H_

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "mindrecord/file_mapping.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {

// A small read also fetches what follows it. A large read goes straight to its destination. Not
// thread-safe.
class FileWindow {
 public:
  struct Source {
    const InputFile* file = nullptr;
    const FileMapping* mapping = nullptr;  // If set, tried first.
    int64_t ahead = 0;                     // The most that a small read fetches.
    int64_t limit = 0;                     // The offset at which fetching ahead stops.
  };

  FileWindow() = default;
  // Stands for a file that holds `bytes`, which no read may go beyond.
  explicit FileWindow(std::string_view bytes) : bytes_(bytes) {}

  // What has been fetched is kept if the file is the same.
  void SetSource(const Source& source) {
    if (source.file != source_.file) bytes_ = {};
    source_ = source;
  }

  // The view lasts until the next call.
  absl::StatusOr<std::string_view> View(int64_t offset, int64_t size) {
    if (!Holds(offset, size)) SLUICE_RETURN_IF_ERROR(Fill(offset, size));
    return std::string_view(bytes_.data() + (offset - begin_), size);
  }

  absl::Status Read(int64_t offset, int64_t size, char* out) {
    if (size == 0) return absl::OkStatus();
    if (!Holds(offset, size)) {
      if (size >= source_.ahead) return Fetch(offset, size, out);
      SLUICE_RETURN_IF_ERROR(Fill(offset, size));
    }
    std::memcpy(out, bytes_.data() + (offset - begin_), size);
    return absl::OkStatus();
  }

  absl::StatusOr<uint64_t> ReadLittleEndian64(int64_t offset) {
    uint64_t value = 0;
    SLUICE_RETURN_IF_ERROR(Read(offset, sizeof(value), reinterpret_cast<char*>(&value)));
    return value;
  }

 private:
  bool Holds(int64_t offset, int64_t size) const {
    return offset >= begin_ && offset + size <= begin_ + std::ssize(bytes_);
  }
  absl::Status Fill(int64_t offset, int64_t size);
  absl::Status Fetch(int64_t offset, int64_t size, char* out) const;

  Source source_;
  int64_t begin_ = 0;
  std::string_view bytes_;  // Those of the file from `begin_` on.
  std::unique_ptr<char[]> buffer_;
  int64_t capacity_ = 0;
};

// The error for a file that ends before `needed`.
absl::Status Truncated(int64_t needed, int64_t found);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_FILE_WINDOW_H_
