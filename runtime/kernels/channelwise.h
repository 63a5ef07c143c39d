// Windows that treat each channel, or each small group, by itself: depthwise convolution and
// pooling. Images are laid out as [batch, height, width, channels].
#ifndef SLUICE_RUNTIME_KERNELS_CHANNELWISE_H_
#define SLUICE_RUNTIME_KERNELS_CHANNELWISE_H_

#include <cstdint>

#include "runtime/kernels/gemm.h"
#include "runtime/kernels/window.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::kernels {

// Whether groups of this many channels, in and out, lie within vectors.
bool FitsDepthwise(int64_t group_size);

// `weights` is [channels of a group, window height, window width, channels].
void DepthwiseConv(const ImageWindow& window, int64_t group_size, const float* in,
                   const float* weights, const Epilogue& epilogue, float* out, ThreadPool& pool);

enum class Pooling : uint8_t {
  kMax,            // NaN if any element is.
  kAverage,        // Of the elements inside the image.
  kPaddedAverage,  // Padding counts as zeros.
};

void Pool(Pooling pooling, const ImageWindow& window, const float* in, float* out,
          ThreadPool& pool);

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_CHANNELWISE_H_
