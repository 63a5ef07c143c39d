#include "graph_engine/ops/vision/resampling.h"

#include <algorithm>
#include <cmath>

#include "graph_engine/ops/nn/stencil.h"

namespace sluice {

Resampling::Resampling(AttributeReader& attributes)
    : mode_(attributes.Choice<Mode>("mode", {"nearest", "linear", "cubic"})),
      transformation_(attributes.Choice<Transformation>(
          "coordinate_transformation_mode",
          {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
           "asymmetric", "tf_crop_and_resize", "tf_half_pixel_for_nn"})),
      rounding_(attributes.Choice<Rounding>(
          "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
      rounds_by_scale_(attributes.Flag("round_by_scale")),
      cubic_slope_(attributes.Float("cubic_coeff_a", -0.75F)),
      antialias_(attributes.Flag("antialias")),
      exclude_outside_(attributes.Flag("exclude_outside")) {}

template <typename T>
T Resampling::Locate(const ResizeAxis& axis, int64_t index) const {
  constexpr T kHalf = 0.5;
  const T x = index;
  const T scale = axis.scale;
  const T last = axis.input - 1;
  // The output's length before it is rounded.
  const T length = axis.scale * axis.input;
  switch (transformation_) {
    case Transformation::kHalfPixel:
      return (x + kHalf) / scale - kHalf;
    case Transformation::kHalfPixelSymmetric:
      return axis.input * kHalf * (1 - axis.output / length) + (x + kHalf) / scale - kHalf;
    case Transformation::kPytorchHalfPixel:
      return axis.output > 1 ? (x + kHalf) / scale - kHalf : 0;
    case Transformation::kAlignCorners:
      return axis.output > 1 ? x * last / (axis.output - 1) : 0;
    case Transformation::kAsymmetric:
      return x / scale;
    case Transformation::kHalfPixelForNearest:
      return (x + kHalf) / scale;
    case Transformation::kCropAndResize:
      break;
  }
  const T start = axis.start;
  const T end = axis.end;
  if (axis.output == 1) return kHalf * (start + end) * last;
  return start * last + x * (end - start) * last / (axis.output - 1);
}

bool Resampling::IsOutside(const ResizeAxis& axis, int64_t index) const {
  if (!crops()) return false;
  // The ends are found exactly, so that rounding cannot push a region's edge off the input.
  const double part = axis.output == 1 ? 0.5 : static_cast<double>(index) / (axis.output - 1);
  const double x = std::lerp(axis.start, axis.end, part) * (axis.input - 1);
  return !(x >= 0 && x <= axis.input - 1);
}

int64_t Resampling::Nearest(const ResizeAxis& axis, int64_t index) const {
  // Ties are common, and float32 decides them as ONNX Runtime does. It holds quarters below 2^22.
  const double x =
      Bounded(std::max(axis.input, axis.output) < (1 << 22) ? Locate<float>(axis, index)
                                                            : Locate<double>(axis, index));
  const Rounding by_scale = axis.scale < 1 ? Rounding::kUp : Rounding::kDown;
  const Rounding rounding = rounds_by_scale_ ? by_scale : rounding_;
  const double rounded = rounding == Rounding::kHalfDown ? std::ceil(x - 0.5)
                         : rounding == Rounding::kHalfUp ? std::floor(x + 0.5)
                         : rounding == Rounding::kDown   ? std::floor(x)
                                                         : std::ceil(x);
  return std::clamp<int64_t>(static_cast<int64_t>(rounded), 0, axis.input - 1);
}

double Resampling::Squeeze(const ResizeAxis& axis) const {
  return antialias_ ? std::min(axis.scale, 1.0) : 1;
}

double Resampling::Radius(const ResizeAxis& axis) const {
  return (mode_ == Mode::kCubic ? 2 : 1) / Squeeze(axis);
}

int64_t Resampling::MaxTaps(const ResizeAxis& axis) const {
  return std::min<double>(2 * std::ceil(Radius(axis)) + 1, axis.input);
}

Range Resampling::Taps(const ResizeAxis& axis, int64_t index, double* weights) const {
  const double x = Bounded(Locate<double>(axis, index));
  const Range reached = {static_cast<int64_t>(std::floor(x - Radius(axis))) + 1,
                         static_cast<int64_t>(std::ceil(x + Radius(axis)))};
  // The edge stands for all that is beyond it.
  const auto inside = [&](int64_t i) { return std::clamp<int64_t>(i, 0, axis.input - 1); };
  const Range taps = {inside(reached.begin), inside(reached.end - 1) + 1};
  std::fill_n(weights, taps.size(), 0);
  double sum = 0;
  for (int64_t i = reached.begin; i < reached.end; ++i) {
    if (exclude_outside_ && inside(i) != i) continue;
    const double distance = (i - x) * Squeeze(axis);
    const double weight =
        mode_ == Mode::kCubic ? CubicWeight(distance, cubic_slope_) : LinearWeight(distance);
    weights[inside(i) - taps.begin] += weight;
    sum += weight;
  }
  for (int64_t i = 0; sum != 0 && i < taps.size(); ++i) weights[i] /= sum;
  return taps;
}

}  // namespace sluice
