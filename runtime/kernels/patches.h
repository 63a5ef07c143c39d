// Walking the windows over one plane of any rank. Positions, taps and sources are each numbered in
// row-major order, and taps that fall outside the plane are passed over.
#ifndef SLUICE_RUNTIME_KERNELS_PATCHES_H_
#define SLUICE_RUNTIME_KERNELS_PATCHES_H_

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "runtime/kernels/window.h"

namespace sluice::kernels {

// The product over the axes of one field: Volume(axes, &WindowAxis::taps).
int64_t Volume(std::span<const WindowAxis> axes, int64_t WindowAxis::* field);

// The taps of the window at one position, in order. With no axes there is one tap.
void ForEachWindowTap(std::span<const WindowAxis> axes, int64_t position,
                      absl::FunctionRef<void(int64_t tap, int64_t source)> visit);

// One tap of `count` windows that follow one another along the last axis.
struct PatchRun {
  int64_t tap;
  int64_t position;  // Of the first window, counted from the start of the range.
  int64_t source;    // Where its tap falls.
  int64_t step;      // From one source to the next.
  int64_t count;
};

// Covers the taps of the windows at `positions`. Those of each window come in order.
void ForEachPatchRun(std::span<const WindowAxis> axes, Range positions,
                     absl::FunctionRef<void(PatchRun)> visit);

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_PATCHES_H_
