// 3x3 convolution of stride 1 by Winograd's minimal filtering, on images laid out as [batch,
// height, width, channels].
//
// The output is cut into square tiles of side m. Each tile's patch of the input, and each filter,
// is turned into its values at (m + 2)^2 points. The sum over channels is then one matrix product
// for each point, and the tile is interpolated from the results. That takes 4 times fewer
// multiplications than the definition for m = 4, and 2.25 times for m = 2; the weights grow 4 and
// 1.8 times, unless they are compact.
//
// An image is tiled from its own corner, so its bits depend on neither the batch nor the threads.
// An infinity or a NaN in a patch can make its whole tile NaN.
#ifndef SLUICE_RUNTIME_KERNELS_WINOGRAD_H_
#define SLUICE_RUNTIME_KERNELS_WINOGRAD_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "runtime/kernels/gemm.h"
#include "runtime/kernels/window.h"
#include "runtime/tensor/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::kernels {

// It holds no memory, and costs nothing to make.
struct WinogradConvolution {
  int64_t side;  // Of a tile: 2 or 4.
  int64_t outputs;
  int64_t inputs;
  // For a side of 4: the weights keep their size, and are transformed whenever they are used.
  bool compact = false;

  int64_t points() const { return (side + 2) * (side + 2); }
  int64_t Tiles(const ImageWindow& window) const {
    return window.batch * CeilDiv(window.y.output, side) * CeilDiv(window.x.output, side);
  }

  // `weights` is [outputs, inputs, 3, 3].
  absl::StatusOr<Tensor> Pack(const float* weights) const;

  int64_t ScratchBytes(const ImageWindow& window, int threads) const;

  void Run(const ImageWindow& window, const float* in, const float* packed,
           const Epilogue& epilogue, float* out, float* scratch, ThreadPool& pool) const;
};

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_WINOGRAD_H_
