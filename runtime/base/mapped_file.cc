#include "runtime/base/mapped_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "runtime/base/status.h"

namespace sluice {

absl::StatusOr<SharedBytes> MapFile(const InputFile& file, uint64_t offset, uint64_t size) {
  if (offset > file.size() || size > file.size() - offset) {
    return DataLoss("expected ", size, " bytes at offset ", offset, ", found a file of ",
                    file.size());
  }
  if (size == 0) return SharedBytes();
  const uint64_t head = offset % getpagesize();
  const uint64_t length = head + size;
  void* pages = mmap(nullptr, length, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file.descriptor(),
                     static_cast<off_t>(offset - head));
  if (pages == MAP_FAILED) return absl::ErrnoToStatus(errno, "cannot map the file");
  return SharedBytes{{static_cast<const char*>(pages) + head, size},
                     {pages, [length](void* start) { munmap(start, length); }}};
}

}  // namespace sluice
