// Resizing a tensor an axis at a time.
#ifndef SLUICE_GRAPH_ENGINE_OPS_VISION_RESIZE_PASSES_H_
#define SLUICE_GRAPH_ENGINE_OPS_VISION_RESIZE_PASSES_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "graph_engine/ops/scratch.h"
#include "graph_engine/ops/vision/resampling.h"
#include "runtime/tensor/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

using ResizeAxes = absl::InlinedVector<ResizeAxis, kInlineRank>;

class ResizePasses {
 public:
  // For an output that is not empty. `resampling` and `axes` must outlast this.
  ResizePasses(Scratch& scratch, const Resampling& resampling, const ResizeAxes& axes, DType dtype);

  // Integers are interpolated as float64, and rounded. `outside` is for what a crop takes from
  // beyond the input.
  void Run(const Tensor& in, const Tensor& out, float outside, ThreadPool& pool) const;

 private:
  void Pick(const Tensor& in, size_t axis, const Tensor& out, ThreadPool& pool) const;
  template <typename T>
  void Blend(const Tensor& in, size_t axis, const Tensor& out, ThreadPool& pool) const;
  void FillOutside(const Tensor& out, float value) const;

  const Resampling& resampling_;
  const ResizeAxes& axes_;
  Shape order_;  // The axes that change.
  DType working_type_;
  std::byte* stages_[2];
  Range* taps_;
  double* exact_weights_;  // Of one output.
  double* weights_;        // Of all, in the working type.
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_VISION_RESIZE_PASSES_H_
