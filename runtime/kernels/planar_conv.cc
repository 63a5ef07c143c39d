#include "runtime/kernels/planar_conv.h"

#include <algorithm>

#include "runtime/base/status.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/patches.h"

namespace sluice::kernels {
namespace {

// Each tile reads all of the weights. With 32 of Gemm's tiles of 6 rows that costs little, and 512
// channels of input still take under half of a second-level cache.
constexpr int64_t kTilePositions = 192;

Convolution TwoDimensional(std::span<const int64_t> weights, int64_t groups) {
  const int64_t outer_taps = NumElements(weights.subspan(2, weights.size() - 3));
  return {Shape{weights[0], weights[1], outer_taps, weights.back()}, groups};
}

}  // namespace

absl::StatusOr<Tensor> PlanarConvolution::Pack(const Tensor& weights, int64_t groups) {
  return TwoDimensional(weights.shape(), groups).Pack(weights.data<float>());
}

PlanarConvolution::PlanarConvolution(int64_t batch, std::span<const WindowAxis> axes,
                                     std::span<const int64_t> weights, int64_t groups)
    : convolution_(TwoDimensional(weights, groups)),
      outer_(axes.first(axes.size() - 1)),
      x_(axes.back()),
      channels_(weights[1] * groups),
      filters_(weights[0]),
      outer_taps_(Volume(outer_, &WindowAxis::taps)),
      image_lines_(Volume(outer_, &WindowAxis::output)),
      lines_(batch * image_lines_),
      line_parts_(CeilDiv(x_.output, kTilePositions)),
      tile_columns_(CeilDiv(x_.output, line_parts_)),
      tile_lines_(std::max<int64_t>(std::min(kTilePositions / tile_columns_, lines_), 1)) {}

absl::StatusOr<int64_t> PlanarConvolution::ScratchBytes(int threads) const {
  SLUICE_ASSIGN_OR_RETURN(const int64_t images,
                          ByteSize(DType::kFloat32, Shape{threads, tile_lines_, outer_taps_,
                                                          Span(tile_columns_), channels_}));
  SLUICE_ASSIGN_OR_RETURN(
      const int64_t results,
      ByteSize(DType::kFloat32, Shape{threads, tile_lines_, tile_columns_, filters_}));
  return images + results;
}

void PlanarConvolution::Gather(const float* in, int64_t line, Range columns, float* image) const {
  const int64_t plane = Volume(outer_, &WindowAxis::input) * x_.input;
  const int64_t span = Span(columns.size());
  const int64_t first = x_.Source(columns.begin, 0);
  const Range inside = {std::max<int64_t>(first, 0), std::min(first + span, x_.input)};
  float* written = image;  // All else is padding.
  if (inside.size() > 0) {
    in += line / image_lines_ * channels_ * plane + inside.begin;
    ForEachWindowTap(outer_, line % image_lines_, [&](int64_t tap, int64_t source) {
      float* to = image + (tap * span + inside.begin - first) * channels_;
      std::fill(written, to, 0.F);
      if (channels_ == 1) {
        std::copy_n(in + source * x_.input, inside.size(), to);
      } else {
        Transpose(in + source * x_.input, plane, to, channels_, channels_, inside.size());
      }
      written = to + inside.size() * channels_;
    });
  }
  std::fill(written, image + outer_taps_ * span * channels_, 0.F);
}

void PlanarConvolution::Run(const float* in, const float* packed, const float* bias, float* out,
                            float* scratch, ThreadPool& pool) const {
  const int64_t images_size = tile_lines_ * outer_taps_ * Span(tile_columns_) * channels_;
  const int64_t results_size = tile_lines_ * tile_columns_ * filters_;
  const int64_t plane = image_lines_ * x_.output;
  const int64_t stacks = CeilDiv(lines_, tile_lines_);
  const auto run_tile = [&](int64_t tile, int thread) {
    const int64_t first_line = tile / line_parts_ * tile_lines_;
    const int64_t lines = std::min(tile_lines_, lines_ - first_line);
    const Range columns = EvenPart(x_.output, line_parts_, tile % line_parts_);
    const int64_t span = Span(columns.size());
    float* images = scratch + thread * (images_size + results_size);
    float* results = images + images_size;
    for (int64_t i = 0; i < lines; ++i) {
      Gather(in, first_line + i, columns, images + i * outer_taps_ * span * channels_);
    }
    convolution_.Run({.batch = lines,
                      .channels = channels_,
                      .y = {.input = outer_taps_, .taps = outer_taps_},
                      .x = {span, columns.size(), x_.taps, x_.stride, x_.dilation}},
                     images, packed, {.bias = bias}, results, nullptr, pool);
    for (int64_t i = 0; i < lines; ++i) {
      const int64_t line = first_line + i;
      Transpose(results + i * columns.size() * filters_, filters_,
                out + line / image_lines_ * filters_ * plane + line % image_lines_ * x_.output +
                    columns.begin,
                plane, columns.size(), filters_);
    }
  };
  // With too few tiles to go round, the threads share each product instead.
  const int64_t tiles = stacks * line_parts_;
  (tiles < 2 * pool.threads() ? ThreadPool::Serial() : pool).ForEach(tiles, run_tile);
}

}  // namespace sluice::kernels
