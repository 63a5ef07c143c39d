// Owned, uninitialised memory.
#ifndef SLUICE_RUNTIME_TENSOR_BUFFER_H_
#define SLUICE_RUNTIME_TENSOR_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace sluice {

// A cache line, and the widest vector.
inline constexpr int64_t kAlignment = 64;

// Large buffers come straight from the operating system, on huge pages where it has them, and go
// back to it when freed. So pages never touched cost nothing, and the heap does not fragment.
class Buffer {
 public:
  // Fails if `size` is more than the machine has.
  static absl::StatusOr<Buffer> Allocate(int64_t size);

  // Makes the buffer hold at least `size` bytes. If it has to grow, its contents are lost.
  absl::Status Reserve(int64_t size);

  std::byte* data() const { return data_.get(); }
  int64_t size() const { return data_ ? data_.get_deleter().size : 0; }

 private:
  struct Free {
    int64_t size;
    void operator()(std::byte* data) const;
  };

  std::unique_ptr<std::byte, Free> data_;
};

// While one exists, the pages of the large buffers that its thread freed serve that thread's next
// ones, which never raises the peak of memory. Packing a weight into the pages of those before it
// saves a fault for each page.
class ScopedBufferReuse {
 public:
  ScopedBufferReuse();
  ScopedBufferReuse(const ScopedBufferReuse&) = delete;
  ScopedBufferReuse& operator=(const ScopedBufferReuse&) = delete;
  ~ScopedBufferReuse();
};

}  // namespace sluice

#endif  // SLUICE_RUNTIME_TENSOR_BUFFER_H_
