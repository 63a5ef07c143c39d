// Convolution in any number of dimensions, of images laid out as [batch, channels, ...].
//
// A line is the positions along the last axis. A tile is some lines, or a part of one. What a line
// of a tile reads is copied into a small channels-last image, with a row for each tap of the other
// axes. That makes the tile a batch for Convolution, whose result is transposed into place.
#ifndef SLUICE_RUNTIME_KERNELS_PLANAR_CONV_H_
#define SLUICE_RUNTIME_KERNELS_PLANAR_CONV_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "runtime/kernels/conv.h"
#include "runtime/kernels/window.h"
#include "runtime/tensor/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::kernels {

// It holds no memory, and costs little to make.
class PlanarConvolution {
 public:
  // `weights` is [output channels, input channels / groups, ...], and not empty.
  static absl::StatusOr<Tensor> Pack(const Tensor& weights, int64_t groups);

  // `axes` must outlast this.
  PlanarConvolution(int64_t batch, std::span<const WindowAxis> axes,
                    std::span<const int64_t> weights, int64_t groups);

  // Fails if a tile would be absurdly large.
  absl::StatusOr<int64_t> ScratchBytes(int threads) const;

  // `bias` may be null.
  void Run(const float* in, const float* packed, const float* bias, float* out, float* scratch,
           ThreadPool& pool) const;

 private:
  // The inputs that `columns` neighbouring windows span.
  int64_t Span(int64_t columns) const { return (columns - 1) * x_.stride + Reach(); }
  int64_t Reach() const { return (x_.taps - 1) * x_.dilation + 1; }
  void Gather(const float* in, int64_t line, Range columns, float* image) const;

  Convolution convolution_;
  std::span<const WindowAxis> outer_;
  WindowAxis x_;
  int64_t channels_;
  int64_t filters_;
  int64_t outer_taps_;
  int64_t image_lines_;
  int64_t lines_;  // Of the whole batch.
  int64_t line_parts_;
  int64_t tile_columns_;
  int64_t tile_lines_;
};

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_PLANAR_CONV_H_
