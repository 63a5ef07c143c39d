// Memory for one output's results, which the caller may keep for as long as it likes.
#ifndef SLUICE_GRAPH_ENGINE_EXECUTOR_RESULT_MEMORY_H_
#define SLUICE_GRAPH_ENGINE_EXECUTOR_RESULT_MEMORY_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "runtime/base/status.h"
#include "runtime/tensor/buffer.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

// It remembers the last two buffers that it gave out, and gives one out again once nobody else
// holds it. So a caller that replaces each result by the next causes no allocation.
class ResultMemory {
 public:
  absl::StatusOr<std::shared_ptr<Buffer>> Take(int64_t size) {
    grown_ = {};
    for (const std::shared_ptr<Buffer>& recent : recent_) {
      // A small result that the caller keeps must not hold on to a large one's memory.
      if (recent.use_count() != 1 || recent->size() > std::max(4 * size, kSmall)) continue;
      // Unlike reading the count, raising it orders this thread after the buffer's last user.
      std::shared_ptr<Buffer> buffer = recent;
      // A result that grows, as a cache of keys does, would otherwise get new pages on every run.
      const int64_t roomy = buffer->size() + buffer->size() / 2;
      SLUICE_RETURN_IF_ERROR(buffer->Reserve(size > buffer->size() ? std::max(size, roomy) : size));
      return buffer;
    }
    SLUICE_ASSIGN_OR_RETURN(Buffer fresh, Buffer::Allocate(size));
    recent_[1] = std::move(recent_[0]);
    return recent_[0] = std::make_shared<Buffer>(std::move(fresh));
  }

  // For a result that begins with `start`. If that is the last result, nothing lies after it, so it
  // can stay where it is.
  absl::StatusOr<std::shared_ptr<Buffer>> Grow(const Tensor& start, int64_t size) {
    std::shared_ptr<Buffer> buffer = grown_.lock();
    if (!buffer || buffer->data() != start.bytes() || used_ != start.byte_size() ||
        buffer->size() < size) {
      SLUICE_ASSIGN_OR_RETURN(buffer, Take(2 * size));
    }
    grown_ = buffer;
    used_ = size;
    return buffer;
  }

 private:
  static constexpr int64_t kSmall = 64 << 10;

  std::array<std::shared_ptr<Buffer>, 2> recent_;
  std::weak_ptr<Buffer> grown_;
  int64_t used_ = 0;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_EXECUTOR_RESULT_MEMORY_H_
