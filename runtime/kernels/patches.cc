#include "runtime/kernels/patches.h"

#include <algorithm>

namespace sluice::kernels {

int64_t Volume(std::span<const WindowAxis> axes, int64_t WindowAxis::* field) {
  int64_t volume = 1;
  for (const WindowAxis& axis : axes) volume *= axis.*field;
  return volume;
}

void ForEachWindowTap(std::span<const WindowAxis> axes, int64_t position,
                      absl::FunctionRef<void(int64_t, int64_t)> visit) {
  if (axes.empty()) return visit(0, 0);
  const WindowAxis& x = axes.back();
  const int64_t column = position % x.output;
  const Range taps = x.Taps(column);
  ForEachWindowTap(axes.first(axes.size() - 1), position / x.output,
                   [&](int64_t outer_tap, int64_t line) {
                     for (int64_t tap = taps.begin; tap < taps.end; ++tap) {
                       visit(outer_tap * x.taps + tap, line * x.input + x.Source(column, tap));
                     }
                   });
}

void ForEachPatchRun(std::span<const WindowAxis> axes, Range positions,
                     absl::FunctionRef<void(PatchRun)> visit) {
  const WindowAxis& x = axes.back();
  for (int64_t position = positions.begin; position < positions.end;) {
    const int64_t first = position % x.output;
    const Range columns = {first, std::min(x.output, first + positions.end - position)};
    const Range taps = {x.Taps(columns.end - 1).begin, x.Taps(columns.begin).end};
    // The first of those windows whose tap falls at or after `source`.
    const auto reach = [&](int64_t tap, int64_t source) {
      const int64_t distance = std::max<int64_t>(source - x.Source(0, tap), 0);
      return std::clamp(CeilDiv(distance, x.stride), columns.begin, columns.end);
    };
    ForEachWindowTap(axes.first(axes.size() - 1), position / x.output,
                     [&](int64_t outer_tap, int64_t line) {
                       for (int64_t tap = taps.begin; tap < taps.end; ++tap) {
                         const Range inside = {reach(tap, 0), reach(tap, x.input)};
                         if (inside.size() == 0) continue;
                         visit({.tap = outer_tap * x.taps + tap,
                                .position = position - positions.begin + inside.begin - first,
                                .source = line * x.input + x.Source(inside.begin, tap),
                                .step = x.stride,
                                .count = inside.size()});
                       }
                     });
    position += columns.size();
  }
}

}  // namespace sluice::kernels
