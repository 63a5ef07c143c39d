// Walking several strided arrays of one shape together.
#ifndef SLUICE_RUNTIME_KERNELS_LOOP_NEST_H_
#define SLUICE_RUNTIME_KERNELS_LOOP_NEST_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/tensor/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::kernels {

// The strides, in elements, of a dense row-major array.
inline Shape DenseStrides(std::span<const int64_t> dims) {
  Shape strides(dims.size());
  int64_t stride = 1;
  for (size_t axis = dims.size(); axis-- > 0; stride *= dims[axis]) strides[axis] = stride;
  return strides;
}

// The strides that read a dense array as if it were broadcast to `rank` dimensions.
inline Shape BroadcastStrides(std::span<const int64_t> dims, size_t rank) {
  Shape strides = DenseStrides(dims);
  for (size_t axis = 0; axis < dims.size(); ++axis) strides[axis] *= dims[axis] != 1;
  strides.insert(strides.begin(), rank - dims.size(), 0);
  return strides;
}

// Moves `index` to the next position in row-major order. After the last, returns false at zero.
inline bool NextIndex(std::span<int64_t> index, std::span<const int64_t> dims) {
  for (size_t axis = index.size(); axis-- > 0; index[axis] = 0) {
    if (++index[axis] < dims[axis]) return true;
  }
  return false;
}

// Axes of size one are dropped, and neighbours that are contiguous in every array are merged, so
// that the innermost loop is as long as it can be. There is always at least one axis.
template <size_t kArrays>
class LoopNest {
 public:
  using Offsets = std::array<int64_t, kArrays>;

  LoopNest(std::span<const int64_t> dims, const std::array<Shape, kArrays>& strides) {
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis] == 1) continue;
      Offsets steps;
      bool contiguous = !dims_.empty();
      for (size_t a = 0; a < kArrays; ++a) {
        steps[a] = strides[a][axis];
        contiguous = contiguous && steps_.back()[a] == steps[a] * dims[axis];
      }
      if (contiguous) {
        dims_.back() *= dims[axis];
        steps_.back() = steps;
      } else {
        dims_.push_back(dims[axis]);
        steps_.push_back(steps);
      }
    }
    if (dims_.empty()) {
      dims_ = {1};
      steps_.emplace_back();
    }
  }

  const Shape& dims() const { return dims_; }
  const Offsets& steps(size_t axis) const { return steps_[axis]; }
  const Offsets& inner_steps() const { return steps_.back(); }

  // Where element number `position`, in row-major order, lies in each array.
  Offsets Locate(int64_t position) const {
    Offsets offsets = {};
    for (size_t axis = dims_.size(); position > 0; position /= dims_[axis]) {
      --axis;
      for (size_t a = 0; a < kArrays; ++a) offsets[a] += position % dims_[axis] * steps_[axis][a];
    }
    return offsets;
  }

  // Calls `run(offsets, count)` for stretches of the innermost axis that cover every element once.
  template <typename Run>
  void ForEachRun(ThreadPool& pool, const Run& run) const {
    const int64_t inner = dims_.back();
    pool.ForRanges(NumElements(dims_), 1, [&](Range range, int /*thread*/) {
      // Dividing costs more than a short run, so that is done once for each sheet of runs.
      const size_t outer = std::max<size_t>(dims_.size(), 2) - 2;
      const int64_t sheet = dims_.size() > 1 ? dims_[outer] * inner : inner;
      for (int64_t position = range.begin; position < range.end;) {
        const int64_t within = position % inner;
        const int64_t end =
            std::min(within > 0 ? position - within + inner : position - position % sheet + sheet,
                     range.end);
        Offsets offsets = Locate(position);
        for (; position < end; position += inner) {
          run(offsets, std::min(inner, end - position));
          for (size_t a = 0; a < kArrays; ++a) offsets[a] += steps_[outer][a];
        }
        position = end;
      }
    });
  }

 private:
  Shape dims_;
  absl::InlinedVector<Offsets, kInlineRank> steps_;
};

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_LOOP_NEST_H_
