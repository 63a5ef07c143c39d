#include "runtime/kernels/channelwise.h"

#include <algorithm>
#include <limits>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/channelwise.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "runtime/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

// What each channel takes from a pixel: itself.
struct OwnChannel {
  HWY_INLINE static int64_t terms() { return 1; }
  HWY_INLINE static auto Picker(int64_t /*term*/) {
    return [](Vector x) HWY_ATTR { return x; };
  }
};

// A reduction says how one vector of channels starts, takes in a tap, and ends.
struct Convolving : OwnChannel {
  const float* weights;
  const float* bias;
  const float* residual;
  Vector low, high;

  template <typename Access>
  HWY_INLINE Vector Start(int64_t channel, Access access) const {
    return bias ? access.Load(bias + channel) : Splat(0);
  }
  template <typename Access>
  HWY_INLINE Vector Weight(int64_t offset, Access access) const {
    return access.Load(weights + offset);
  }
  HWY_INLINE Vector Add(Vector sum, Vector x, Vector weight) const {
    return hn::MulAdd(x, weight, sum);
  }
  template <typename Access>
  HWY_INLINE Vector End(Vector sum, int64_t offset, int64_t /*count*/, Access access) const {
    return Clamp(residual ? hn::Add(sum, access.Load(residual + offset)) : sum, low, high);
  }
};

// Each channel takes every one of its group in turn.
struct GroupConvolving : Convolving {
  int32_t group_size;

  HWY_INLINE int64_t terms() const { return group_size; }
  HWY_INLINE auto Picker(int64_t term) const {
    const hn::ScalableTag<int32_t> lanes;
    const auto firsts = hn::And(hn::Iota(lanes, 0), hn::Set(lanes, -group_size));
    const auto picks = hn::IndicesFromVec(kFloats, hn::Add(firsts, hn::Set(lanes, term)));
    return [picks](Vector x) HWY_ATTR { return hn::TableLookupLanes(x, picks); };
  }
};

template <bool kMax>
struct Pooler : OwnChannel {
  template <typename Access>
  HWY_INLINE Vector Start(int64_t /*channel*/, Access /*access*/) const {
    return Splat(kMax ? -std::numeric_limits<float>::infinity() : 0);
  }
  template <typename Access>
  HWY_INLINE Vector Weight(int64_t /*offset*/, Access /*access*/) const {
    return Splat(1);
  }
  HWY_INLINE Vector Add(Vector sum, Vector x, Vector /*weight*/) const {
    return kMax ? hn::IfThenElse(hn::Or(hn::Gt(x, sum), hn::IsNaN(x)), x, sum) : hn::Add(sum, x);
  }
  template <typename Access>
  HWY_INLINE Vector End(Vector sum, int64_t /*offset*/, int64_t count, Access /*access*/) const {
    return kMax ? sum : hn::Div(sum, Splat(count));
  }
};

// Neighbouring pixels of one output line, whose windows all have the same taps inside the image.
struct Stretch {
  const float* in;  // The first of those taps, for the first pixel.
  float* out;       // The whole output.
  int64_t out_offset;
  int64_t weight_offset;
  int64_t lines, columns;  // Of taps.
  int64_t count;           // What an average divides by.
};

template <int kPixels, int kVectors, typename Reduction, typename Access>
HWY_INLINE void ReduceTile(const ImageWindow& window, const Reduction& reduction,
                           const Stretch& stretch, int64_t channel, Access access) {
  const int64_t channels = window.channels;
  const int64_t pixel_step = window.x.stride * channels;
  const int64_t column_step = window.x.dilation * channels;
  const int64_t line_step = window.y.dilation * window.x.input * channels;
  Vector sums[kVectors][kPixels];
  for (int v = 0; v < kVectors; ++v) {
    const Vector start = reduction.Start(channel + v * kLanes, access);
    for (int p = 0; p < kPixels; ++p) sums[v][p] = start;
  }
  for (int64_t term = 0; term < reduction.terms(); ++term) {
    const auto pick = reduction.Picker(term);
    for (int64_t line = 0; line < stretch.lines; ++line) {
      const float* in = stretch.in + line * line_step + channel;
      int64_t weight_offset = stretch.weight_offset +
                              (term * window.y.taps + line) * window.x.taps * channels + channel;
      HWY_UNROLL(1)
      for (int64_t column = 0; column < stretch.columns; ++column) {
        HWY_UNROLL(kVectors)
        for (int v = 0; v < kVectors; ++v) {
          const Vector weight = reduction.Weight(weight_offset + v * kLanes, access);
          HWY_UNROLL(kPixels)
          for (int p = 0; p < kPixels; ++p) {
            sums[v][p] = reduction.Add(sums[v][p],
                                       pick(access.Load(in + p * pixel_step + v * kLanes)), weight);
          }
        }
        in += column_step;
        weight_offset += channels;
      }
    }
  }
  HWY_UNROLL(kPixels)
  for (int p = 0; p < kPixels; ++p) {
    HWY_UNROLL(kVectors)
    for (int v = 0; v < kVectors; ++v) {
      const int64_t offset = stretch.out_offset + p * channels + channel + v * kLanes;
      access.Store(reduction.End(sums[v][p], offset, stretch.count, access), stretch.out + offset);
    }
  }
}

// Eight sums or so are enough to hide the latency of an add.
template <int kPixels, typename Reduction>
HWY_NOINLINE void ReduceStretch(ImageWindow window, Reduction reduction, Stretch stretch) {
  constexpr int kVectors = kPixels == 1 ? 6 : 2;
  int64_t channel = 0;
  for (; channel + kVectors * kLanes <= window.channels; channel += kVectors * kLanes) {
    ReduceTile<kPixels, kVectors>(window, reduction, stretch, channel, Whole());
  }
  ForEachVector(window.channels - channel, [&](int64_t i, auto access) {
    ReduceTile<kPixels, 1>(window, reduction, stretch, channel + i, access);
  });
}

// For a line of the output: the lines of its window that are inside the image, and the line of the
// input under the first of them. Both count their lines through the whole batch.
std::pair<Range, int64_t> LinesOfTaps(const ImageWindow& window, int64_t line) {
  const int64_t y = line % window.y.output;
  const Range taps = window.y.Taps(y);
  if (taps.size() == 0) return {};
  return {taps, line / window.y.output * window.y.input + window.y.Source(y, taps.begin)};
}

template <typename Reduction>
void ReduceLine(const ImageWindow& window, const Reduction& reduction, bool count_padding,
                const float* in, float* out, int64_t line) {
  constexpr int kPixels = 4;
  const WindowAxis& x = window.x;
  const int64_t y = line % window.y.output;
  const auto [lines, first_line] = LinesOfTaps(window, line);
  const auto stretch_at = [&](int64_t pixel) {
    const Range columns = x.Taps(pixel);
    const int64_t inside = lines.size() * columns.size();
    const int64_t first = inside > 0 ? first_line * x.input + x.Source(pixel, columns.begin) : 0;
    return Stretch{
        .in = in + first * window.channels,
        .out = out,
        .out_offset = (line * x.output + pixel) * window.channels,
        .weight_offset = (lines.begin * x.taps + columns.begin) * window.channels,
        .lines = lines.size(),
        .columns = columns.size(),
        .count =
            count_padding ? window.y.PaddedTaps(y).size() * x.PaddedTaps(pixel).size() : inside,
    };
  };
  for (int64_t pixel = 0; pixel < x.output;) {
    if (pixel + kPixels <= x.output && x.Source(pixel, 0) >= 0 &&
        x.Source(pixel + kPixels - 1, x.taps - 1) < x.input) {
      ReduceStretch<kPixels>(window, reduction, stretch_at(pixel));
      pixel += kPixels;
    } else {
      ReduceStretch<1>(window, reduction, stretch_at(pixel++));
    }
  }
}

// A window three taps wide is the common one. Seven pixels of it share their loads: 12 for each
// line of taps at stride 1, where the general loop makes 23. Seven divides the usual image sizes.
constexpr int kNarrowPixels = 7;

bool IsNarrow(const WindowAxis& x) {
  return x.taps == 3 && x.dilation == 1 && x.stride <= 2 && x.pad_before <= 1 &&
         x.output >= kNarrowPixels && x.Source(x.output - 1, 2) <= x.input;
}

// Here `stretch.in` is the middle tap, since those at the two ends may be padding.
template <int kStride>
HWY_NOINLINE void ConvolveNarrowStretch(ImageWindow window, Convolving reduction, Stretch stretch,
                                        bool pad_left, bool pad_right) {
  constexpr int kColumns = (kNarrowPixels - 1) * kStride + 3;
  const int64_t channels = window.channels;
  const int64_t line_step = window.y.dilation * window.x.input * channels;
  ForEachVector(channels, [&](int64_t channel, auto access) {
    Vector sums[kNarrowPixels];
    for (Vector& sum : sums) sum = reduction.Start(channel, access);
    HWY_UNROLL(1)
    for (int64_t line = 0; line < stretch.lines; ++line) {
      const float* in = stretch.in + line * line_step + channel;
      const int64_t first = stretch.weight_offset + line * 3 * channels + channel;
      Vector weights[3];
      for (int tap = 0; tap < 3; ++tap)
        weights[tap] = reduction.Weight(first + tap * channels, access);
      HWY_UNROLL(2 * kNarrowPixels + 1)
      for (int column = 0; column < kColumns; ++column) {
        if ((column == 0 && pad_left) || (column == kColumns - 1 && pad_right)) continue;
        const Vector x = access.Load(in + (column - 1) * channels);
        HWY_UNROLL(kNarrowPixels)
        for (int p = 0; p < kNarrowPixels; ++p) {
          const int tap = column - p * kStride;
          if (tap >= 0 && tap < 3) sums[p] = reduction.Add(sums[p], x, weights[tap]);
        }
      }
    }
    HWY_UNROLL(kNarrowPixels)
    for (int p = 0; p < kNarrowPixels; ++p) {
      const int64_t offset = stretch.out_offset + p * channels + channel;
      access.Store(reduction.End(sums[p], offset, 0, access), stretch.out + offset);
    }
  });
}

void ConvolveNarrowLine(const ImageWindow& window, const Convolving& reduction, const float* in,
                        float* out, int64_t line) {
  const WindowAxis& x = window.x;
  const auto [lines, first_line] = LinesOfTaps(window, line);
  for (int64_t start = 0; start < x.output; start += kNarrowPixels) {
    // The last stretch may do some pixels again.
    const int64_t pixel = std::min(start, x.output - kNarrowPixels);
    const Stretch stretch = {
        .in = in + (first_line * x.input + x.Source(pixel, 1)) * window.channels,
        .out = out,
        .out_offset = (line * x.output + pixel) * window.channels,
        .weight_offset = lines.begin * 3 * window.channels,
        .lines = lines.size(),
    };
    const auto convolve = x.stride == 1 ? ConvolveNarrowStretch<1> : ConvolveNarrowStretch<2>;
    convolve(window, reduction, stretch, x.Source(pixel, 0) < 0,
             x.Source(pixel + kNarrowPixels - 1, 2) == x.input);
  }
}

int64_t Lanes() { return kLanes; }

void ConvolveLines(const ImageWindow& window, int32_t group_size, const float* in,
                   const float* weights, const Epilogue& epilogue, float* out, Range lines) {
  const Activation clamp = epilogue.activation.ClampPart();
  const Convolving reduction = {
      {}, weights, epilogue.bias, epilogue.residual, Splat(clamp.alpha), Splat(clamp.beta)};
  const int64_t size = window.x.output * window.channels;
  for (int64_t line = lines.begin; line < lines.end; ++line) {
    if (group_size > 1) {
      ReduceLine(window, GroupConvolving{reduction, group_size}, false, in, out, line);
    } else if (IsNarrow(window.x)) {
      ConvolveNarrowLine(window, reduction, in, out, line);
    } else {
      ReduceLine(window, reduction, false, in, out, line);
    }
    if (epilogue.activation.kind != Activation::Kind::kClamp) {
      Activate(epilogue.activation, out + line * size, out + line * size, size);
    }
  }
}

void PoolLines(Pooling pooling, const ImageWindow& window, const float* in, float* out,
               Range lines) {
  for (int64_t line = lines.begin; line < lines.end; ++line) {
    if (pooling == Pooling::kMax) {
      ReduceLine(window, Pooler<true>(), false, in, out, line);
    } else {
      ReduceLine(window, Pooler<false>(), pooling == Pooling::kPaddedAverage, in, out, line);
    }
  }
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::kernels {
namespace {

HWY_EXPORT(Lanes);
HWY_EXPORT(ConvolveLines);
HWY_EXPORT(PoolLines);

void ForLines(const ImageWindow& window, ThreadPool& pool,
              absl::FunctionRef<void(Range, int)> task) {
  const int64_t taps =
      std::min(window.y.taps, window.y.input) * std::min(window.x.taps, window.x.input);
  pool.ForRanges(window.batch * window.y.output, window.x.output * window.channels * taps / 4,
                 task);
}

}  // namespace

bool FitsDepthwise(int64_t group_size) {
  return group_size > 0 && HWY_DYNAMIC_DISPATCH(Lanes)() % group_size == 0;
}

void DepthwiseConv(const ImageWindow& window, int64_t group_size, const float* in,
                   const float* weights, const Epilogue& epilogue, float* out, ThreadPool& pool) {
  ForLines(window, pool, [&](Range lines, int /*thread*/) {
    HWY_DYNAMIC_DISPATCH(ConvolveLines)(window, group_size, in, weights, epilogue, out, lines);
  });
}

void Pool(Pooling pooling, const ImageWindow& window, const float* in, float* out,
          ThreadPool& pool) {
  ForLines(window, pool, [&](Range lines, int /*thread*/) {
    HWY_DYNAMIC_DISPATCH(PoolLines)(pooling, window, in, out, lines);
  });
}

}  // namespace sluice::kernels
#endif  // HWY_ONCE
