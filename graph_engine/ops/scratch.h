// Dividing an operator's scratch memory into arrays.
#ifndef SLUICE_GRAPH_ENGINE_OPS_SCRATCH_H_
#define SLUICE_GRAPH_ENGINE_OPS_SCRATCH_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "runtime/base/arithmetic.h"
#include "runtime/tensor/buffer.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

// Run and ScratchBytes take the same arrays from one of these. With no memory, it only counts.
class Scratch {
 public:
  explicit Scratch(std::byte* memory = nullptr) : memory_(memory) {}

  template <typename T>
  T* Take(Shape shape) {
    shape.push_back(sizeof(T));
    const absl::StatusOr<int64_t> size = ByteSize(DType::kUint8, shape);
    status_.Update(size.status());
    std::byte* array = memory_ ? memory_ + bytes_ : nullptr;
    bytes_ += RoundUp(size.value_or(0), kAlignment);
    return reinterpret_cast<T*>(array);
  }

  // Fails if an array is absurdly large.
  absl::StatusOr<int64_t> bytes() const {
    if (!status_.ok()) return status_;
    return bytes_;
  }

 private:
  std::byte* memory_;
  int64_t bytes_ = 0;
  absl::Status status_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_SCRATCH_H_
