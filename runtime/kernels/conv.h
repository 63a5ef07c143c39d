// Two-dimensional convolution of images laid out as [batch, height, width, channels].
#ifndef SLUICE_RUNTIME_KERNELS_CONV_H_
#define SLUICE_RUNTIME_KERNELS_CONV_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/kernels/gemm.h"
#include "runtime/kernels/window.h"
#include "runtime/kernels/winograd.h"
#include "runtime/tensor/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::kernels {

// How to convolve with one shape of weights. It holds no memory, and costs nothing to make.
class Convolution {
 public:
  // All but the first need one group.
  enum class Method : uint8_t {
    kDirect,
    kWinograd2,  // These three are for 3x3 taps with no stride or dilation.
    kWinograd4,
    kCompactWinograd4,
    kShorts,  // For one tap, in mixed precision.
  };

  // `weights` is [output channels, input channels / groups, height, width], or has no height.
  Convolution(std::span<const int64_t> weights, int64_t groups, Method method = Method::kDirect)
      : method_(method),
        groups_(groups),
        outputs_(weights[0] / groups),
        inputs_(weights[1]),
        taps_(NumElements(weights.subspan(2))) {}

  int64_t output_channels() const { return groups_ * outputs_; }
  std::string_view KernelName() const;
  // The multiplications for each pair of an input and an output channel.
  int64_t Products(const ImageWindow& window) const;

  // The weights as Run takes them.
  absl::StatusOr<Tensor> Pack(const float* weights) const;

  // Fails if the padded images would be absurdly large.
  absl::StatusOr<int64_t> ScratchBytes(const ImageWindow& window, int threads) const;

  void Run(const ImageWindow& window, const float* in, const float* packed,
           const Epilogue& epilogue, float* out, float* scratch, ThreadPool& pool) const;

 private:
  // Its weights are a plain array. Any other has a packed matrix for each group.
  bool is_depthwise() const;
  int64_t depth() const { return taps_ * inputs_; }
  std::optional<WinogradConvolution> winograd() const;

  Method method_;
  int64_t groups_;
  int64_t outputs_;  // Channels, like `inputs_`, of one group.
  int64_t inputs_;
  int64_t taps_;
};

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_CONV_H_
