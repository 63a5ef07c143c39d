// Convolutions that feed one another, run a strip of lines at a time, so that what passes between
// them stays in the second-level cache. In MobileNetV2's second block that is 6 MB an image, which
// would otherwise be written out and read back. Each result has the bits that it would have alone.
#ifndef SLUICE_RUNTIME_KERNELS_CONV_CHAIN_H_
#define SLUICE_RUNTIME_KERNELS_CONV_CHAIN_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "runtime/kernels/conv.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::kernels {

inline constexpr size_t kMaxChainLength = 3;

// Its method is the direct one. Only the last may have a residual.
struct ChainLink {
  Convolution convolution;
  ImageWindow window;
  const float* packed = nullptr;
  Epilogue epilogue;
};

absl::StatusOr<int64_t> ChainScratchBytes(std::span<const ChainLink> chain, int threads);
void RunChain(std::span<const ChainLink> chain, const float* in, float* out, float* scratch,
              ThreadPool& pool);

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_CONV_CHAIN_H_
