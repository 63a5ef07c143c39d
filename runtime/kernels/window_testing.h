// Random windows, and a plain walk over them.
#ifndef SLUICE_RUNTIME_KERNELS_WINDOW_TESTING_H_
#define SLUICE_RUNTIME_KERNELS_WINDOW_TESTING_H_

#include <algorithm>
#include <cstdint>

#include "runtime/kernels/testing.h"
#include "runtime/kernels/window.h"

namespace sluice::kernels {

// Half are three taps wide, since those have a kernel of their own.
inline WindowAxis RandomAxis(Random& random, int64_t longest) {
  const bool common = random.Integer(0, 1);
  WindowAxis axis = {.taps = common ? 3 : random.Integer(1, 5),
                     .stride = random.Integer(1, common ? 2 : 3),
                     .dilation = common ? 1 : random.Integer(1, 2),
                     .pad_before = random.Integer(0, common ? 1 : 3),
                     .pad_after = random.Integer(0, common ? 1 : 3)};
  const int64_t span = (axis.taps - 1) * axis.dilation + 1;
  const int64_t padding = axis.pad_before + axis.pad_after;
  axis.input = random.Integer(std::max<int64_t>(span - padding, 1), longest);
  axis.output = (axis.input + padding - span) / axis.stride + 1;
  return axis;
}

inline ImageWindow RandomWindow(Random& random, int64_t channels) {
  return {random.Integer(1, 2), channels, RandomAxis(random, 9), RandomAxis(random, 33)};
}

inline int64_t InputSize(const ImageWindow& w) {
  return w.batch * w.y.input * w.x.input * w.channels;
}
inline int64_t Pixels(const ImageWindow& w) { return w.batch * w.y.output * w.x.output; }

// Calls `visit(input pixel, tap)` for the taps of an output pixel that are inside the image.
template <typename Visit>
void ForEachTap(const ImageWindow& w, int64_t pixel, Visit visit) {
  const int64_t line = pixel / w.x.output;
  for (int64_t tap = 0; tap < w.y.taps * w.x.taps; ++tap) {
    const int64_t y =
        line % w.y.output * w.y.stride + tap / w.x.taps * w.y.dilation - w.y.pad_before;
    const int64_t x =
        pixel % w.x.output * w.x.stride + tap % w.x.taps * w.x.dilation - w.x.pad_before;
    if (y >= 0 && y < w.y.input && x >= 0 && x < w.x.input) {
      visit((line / w.y.output * w.y.input + y) * w.x.input + x, tap);
    }
  }
}

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_WINDOW_TESTING_H_
