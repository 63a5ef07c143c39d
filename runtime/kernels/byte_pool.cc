#include "runtime/kernels/byte_pool.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/byte_pool.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// With the top bit flipped, signed numbers have the order of unsigned ones.
void MaxPoolLine(ImageWindow window, uint8_t flip, const uint8_t* in, uint8_t* out, int64_t line) {
  const hn::ScalableTag<uint8_t> bytes;
  const auto flips = hn::Set(bytes, flip);
  const auto [batch, channels, y, x] = window;
  const Range lines = y.Taps(line % y.output);
  const int64_t top = line / y.output * y.input + y.Source(line % y.output, 0);
  out += line * x.output * channels;
  for (int64_t pixel = 0; pixel < x.output; ++pixel, out += channels) {
    const Range columns = x.Taps(pixel);
    for (int64_t c = 0; c < channels; c += hn::MaxLanes(bytes)) {
      const int64_t count = std::min<int64_t>(channels - c, hn::MaxLanes(bytes));
      auto maximum = hn::Zero(bytes);
      for (int64_t i = lines.begin; i < lines.end; ++i) {
        for (int64_t j = columns.begin; j < columns.end; ++j) {
          const int64_t at = ((top + i * y.dilation) * x.input + x.Source(pixel, j)) * channels + c;
          maximum = hn::Max(maximum, hn::Xor(hn::LoadN(bytes, in + at, count), flips));
        }
      }
      hn::StoreN(hn::Xor(maximum, flips), bytes, out + c, count);
    }
  }
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::kernels {

HWY_EXPORT(MaxPoolLine);

void MaxPoolBytes(const ImageWindow& window, bool is_signed, const uint8_t* in, uint8_t* out,
                  ThreadPool& pool) {
  pool.ForRanges(window.batch * window.y.output, window.x.output * window.channels,
                 [&](Range lines, int /*thread*/) {
                   for (int64_t line = lines.begin; line < lines.end; ++line) {
                     HWY_DYNAMIC_DISPATCH(MaxPoolLine)(window, is_signed ? 128 : 0, in, out, line);
                   }
                 });
}

}  // namespace sluice::kernels
#endif  // HWY_ONCE
