// Moving the channels of a tensor between its second axis and its last.
#ifndef SLUICE_RUNTIME_BATCHING_LAYOUT_H_
#define SLUICE_RUNTIME_BATCHING_LAYOUT_H_

#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"

namespace sluice::batching {

enum class ChannelOrder {
  kFirst,  // NCHW
  kLast,   // NHWC
};

// A tensor of a rank below 3, or of anything but numbers, is returned as it is.
absl::StatusOr<Tensor> Reorder(const Tensor& tensor, ChannelOrder from, ChannelOrder to);

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_LAYOUT_H_
