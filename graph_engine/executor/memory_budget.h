// A cap on the memory that an executor and those of its subgraphs hold together.
#ifndef SLUICE_GRAPH_ENGINE_EXECUTOR_MEMORY_BUDGET_H_
#define SLUICE_GRAPH_ENGINE_EXECUTOR_MEMORY_BUDGET_H_

#include <cstdint>
#include <optional>

#include "runtime/base/status.h"
#include "runtime/tensor/buffer.h"

namespace sluice {

class MemoryBudget {
 public:
  explicit MemoryBudget(std::optional<int64_t> limit) : limit_(limit) {}

  bool is_limited() const { return limit_.has_value(); }
  int64_t held() const { return held_; }

  // As Buffer::Reserve, for a buffer that only this budget grows and frees.
  absl::Status Reserve(Buffer& buffer, int64_t size) {
    if (buffer.data() && size <= buffer.size()) return absl::OkStatus();
    Free(buffer);
    if (limit_ && size > *limit_ - held_) {
      return absl::ResourceExhaustedError(absl::StrCat("the run needs at least ", held_ + size,
                                                       " bytes, and ge.graphMemoryMaxSize is ",
                                                       *limit_));
    }
    SLUICE_RETURN_IF_ERROR(buffer.Reserve(size));
    held_ += size;
    return absl::OkStatus();
  }

  void Free(Buffer& buffer) {
    held_ -= buffer.size();
    buffer = Buffer();
  }

 private:
  const std::optional<int64_t> limit_;
  int64_t held_ = 0;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_EXECUTOR_MEMORY_BUDGET_H_
