// Copying small pieces of a file without a system call for each.
//
// Touching a mapped page that the file no longer has, or that the disk cannot give, raises SIGBUS.
// A handler turns that into a failed copy, and passes any other SIGBUS to the handler before it.
#ifndef SLUICE_MINDRECORD_FILE_MAPPING_H_
#define SLUICE_MINDRECORD_FILE_MAPPING_H_

#include <atomic>
#include <cstdint>

#include "runtime/base/file.h"

namespace sluice::mindrecord {

// Thread-safe.
class FileMapping {
 public:
  // Installs the handler unless it is in place. Call it before each series of copies, since others
  // replace it: PyTorch does in each of its workers.
  static void CatchFaults();

  // Maps nothing yet. `file` must stay where it is.
  explicit FileMapping(const InputFile& file) : file_(file) {}
  FileMapping(const FileMapping&) = delete;
  FileMapping& operator=(const FileMapping&) = delete;
  ~FileMapping();

  // Maps the file if that has not been tried. The result is only for prefetching, and may be null.
  const char* Map() const {
    if (!tried_.load(std::memory_order_relaxed)) TryToMap();
    return data_.load(std::memory_order_acquire);
  }

  // False if the bytes cannot be had this way. Reading the file then gives them, or the reason.
  bool Copy(int64_t offset, int64_t size, char* out) const;

 private:
  void TryToMap() const;

  const InputFile& file_;
  mutable std::atomic<bool> tried_ = false;
  mutable std::atomic<char*> data_ = nullptr;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_FILE_MAPPING_H_
