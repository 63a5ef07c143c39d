#include "runtime/kernels/conv.h"

#include <algorithm>

#include "runtime/base/status.h"
#include "runtime/kernels/channelwise.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/short_gemm.h"

namespace sluice::kernels {
namespace {

// The same windows, over an input that includes its padding.
WindowAxis WithPadding(WindowAxis axis) {
  axis.input += axis.pad_before + axis.pad_after;
  axis.pad_before = axis.pad_after = 0;
  return axis;
}

bool IsPadded(const ImageWindow& window) {
  return WithPadding(window.y).input > window.y.input ||
         WithPadding(window.x).input > window.x.input;
}

void PadImages(const ImageWindow& window, const float* in, float* out, ThreadPool& pool) {
  const int64_t height = WithPadding(window.y).input;
  const int64_t line_size = window.x.input * window.channels;
  const int64_t padded_size = WithPadding(window.x).input * window.channels;
  pool.ForRanges(window.batch * height, padded_size, [&](Range lines, int /*thread*/) {
    for (int64_t line = lines.begin; line < lines.end; ++line) {
      float* to = out + line * padded_size;
      float* const end = to + padded_size;
      if (const int64_t y = line % height - window.y.pad_before; y >= 0 && y < window.y.input) {
        to = std::fill_n(to, window.x.pad_before * window.channels, 0.F);
        to = std::copy_n(in + (line / height * window.y.input + y) * line_size, line_size, to);
      }
      std::fill(to, end, 0.F);
    }
  });
}

// Each window of an unpadded image, as a row of `channels` channels for every tap.
RowSource Patches(const ImageWindow& window, const float* in, int64_t channels) {
  const WindowAxis& y = window.y;
  const WindowAxis& x = window.x;
  const int64_t line = x.input * window.channels;
  const bool taps_adjoin = x.dilation == 1 && channels == window.channels;
  return {
      .data = in,
      .images = {window.batch, y.input * line},
      .lines = {y.output, y.stride * line},
      .pixels = {x.output, x.stride * window.channels},
      .outer_runs = {y.taps, y.dilation * line},
      .inner_runs = {taps_adjoin ? 1 : x.taps, x.dilation * window.channels},
      .run_length = taps_adjoin ? x.taps * channels : channels,
  };
}

}  // namespace

bool Convolution::is_depthwise() const {
  return inputs_ == outputs_ && (inputs_ == 1 || (groups_ > 1 && FitsDepthwise(inputs_)));
}

std::optional<WinogradConvolution> Convolution::winograd() const {
  if (method_ == Method::kDirect || method_ == Method::kShorts) return std::nullopt;
  return WinogradConvolution{method_ == Method::kWinograd2 ? 2 : 4, outputs_, inputs_,
                             method_ == Method::kCompactWinograd4};
}

std::string_view Convolution::KernelName() const {
  constexpr std::string_view kNames[] = {"conv_gemm", "winograd2", "winograd4", "winograd4_compact",
                                         "int16_gemm"};
  return is_depthwise() ? "depthwise_conv" : kNames[static_cast<size_t>(method_)];
}

int64_t Convolution::Products(const ImageWindow& window) const {
  if (const auto fast = winograd()) return fast->points() * fast->Tiles(window);
  return taps_ * window.batch * window.y.output * window.x.output;
}

absl::StatusOr<Tensor> Convolution::Pack(const float* weights) const {
  if (const auto fast = winograd()) return fast->Pack(weights);
  if (method_ == Method::kShorts) return PackShorts({weights, inputs_, outputs_, 1, inputs_});
  const int64_t group_size = is_depthwise() ? outputs_ * depth() : PackedSize(depth(), outputs_);
  SLUICE_ASSIGN_OR_RETURN(Tensor packed, Tensor::Allocate(DType::kFloat32, {groups_, group_size}));
  if (is_depthwise()) {
    Transpose(weights, depth(), packed.data<float>(), output_channels(), output_channels(),
              depth());
    return packed;
  }
  // Filters of one tap are in order already.
  SLUICE_ASSIGN_OR_RETURN(const Tensor reordered,
                          Tensor::Allocate(DType::kFloat32, {taps_ > 1 ? outputs_ : 0, depth()}));
  for (int64_t group = 0; group < groups_; ++group) {
    const float* filters = weights + group * outputs_ * depth();
    for (int64_t i = 0; i < reordered.dim(0); ++i) {
      Transpose(filters + i * depth(), taps_, reordered.data<float>() + i * depth(), inputs_,
                inputs_, taps_);
    }
    PackMatrix({taps_ > 1 ? reordered.data<float>() : filters, depth(), outputs_, 1, depth()},
               packed.data<float>() + group * group_size);
  }
  return packed;
}

absl::StatusOr<int64_t> Convolution::ScratchBytes(const ImageWindow& window, int threads) const {
  if (const auto fast = winograd()) return fast->ScratchBytes(window, threads);
  const int64_t rows = window.batch * window.y.output * window.x.output;
  const int64_t own =
      method_ == Method::kShorts ? ShortGemmScratchBytes(rows, inputs_, threads) : 0;
  if (is_depthwise() || !IsPadded(window)) return own;
  SLUICE_ASSIGN_OR_RETURN(
      const int64_t padded,
      ByteSize(DType::kFloat32, Shape{window.batch, WithPadding(window.y).input,
                                      WithPadding(window.x).input, window.channels}));
  return padded + own;
}

void Convolution::Run(const ImageWindow& window, const float* in, const float* packed,
                      const Epilogue& epilogue, float* out, float* scratch,
                      ThreadPool& pool) const {
  if (is_depthwise()) return DepthwiseConv(window, inputs_, in, packed, epilogue, out, pool);
  if (const auto fast = winograd()) {
    return fast->Run(window, in, packed, epilogue, out, scratch, pool);
  }
  const ImageWindow padded = {window.batch, window.channels, WithPadding(window.y),
                              WithPadding(window.x)};
  if (IsPadded(window)) {
    PadImages(window, in, scratch, pool);
    in = scratch;
    scratch += padded.batch * padded.y.input * padded.x.input * padded.channels;
  }
  if (method_ == Method::kShorts) {
    return ShortGemm(
        {Patches(padded, in, inputs_), {packed, inputs_, outputs_}, out, outputs_, epilogue},
        scratch, pool);
  }
  for (int64_t group = 0; group < groups_; ++group) {
    const int64_t column = group * outputs_;
    Gemm({.a = Patches(padded, in + group * inputs_, inputs_),
          .b = {packed + group * PackedSize(depth(), outputs_), depth(), outputs_},
          .out = out + column,
          .out_stride = groups_ * outputs_,
          .epilogue = {epilogue.bias ? epilogue.bias + column : nullptr,
                       epilogue.residual ? epilogue.residual + column : nullptr,
                       epilogue.activation}},
         pool);
  }
}

}  // namespace sluice::kernels
