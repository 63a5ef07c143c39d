// How Resize makes each element along one axis from those of its input.
#ifndef SLUICE_GRAPH_ENGINE_OPS_VISION_RESAMPLING_H_
#define SLUICE_GRAPH_ENGINE_OPS_VISION_RESAMPLING_H_

#include <cstdint>

#include "graph_engine/ops/attribute_reader.h"
#include "runtime/base/arithmetic.h"

namespace sluice {

struct ResizeAxis {
  int64_t input = 1;
  int64_t output = 1;
  double scale = 1;
  double start = 0;  // Of the region, as a part of the input.
  double end = 1;

  bool is_identity() const { return input == output && scale == 1 && start == 0 && end == 1; }
};

class Resampling {
 public:
  // Reads mode, coordinate_transformation_mode, nearest_mode, round_by_scale, cubic_coeff_a,
  // antialias and exclude_outside.
  explicit Resampling(AttributeReader& attributes);

  bool is_nearest() const { return mode_ == Mode::kNearest; }
  // The inputs that an output is made of along one axis, without antialiasing.
  int64_t taps() const { return mode_ == Mode::kCubic ? 4 : mode_ == Mode::kLinear ? 2 : 1; }
  // Whether the region counts.
  bool crops() const { return transformation_ == Transformation::kCropAndResize; }

  bool aligns_corners() const { return transformation_ == Transformation::kAlignCorners; }

  // Whether element `index` of the output is cropped from beyond the input.
  bool IsOutside(const ResizeAxis& axis, int64_t index) const;

  int64_t Nearest(const ResizeAxis& axis, int64_t index) const;

  // The most inputs that one output is made of.
  int64_t MaxTaps(const ResizeAxis& axis) const;
  // The inputs that element `index` is made of, at least one, with a weight for each.
  Range Taps(const ResizeAxis& axis, int64_t index, double* weights) const;

 private:
  enum class Mode : uint8_t { kNearest, kLinear, kCubic };
  enum class Transformation : uint8_t {
    kHalfPixel,
    kHalfPixelSymmetric,
    kPytorchHalfPixel,
    kAlignCorners,
    kAsymmetric,
    kCropAndResize,
    kHalfPixelForNearest,  // Only in operator sets 11 and 12.
  };
  enum class Rounding : uint8_t { kHalfDown, kHalfUp, kDown, kUp };

  // Where an element of the output lies in the input.
  template <typename T>
  T Locate(const ResizeAxis& axis, int64_t index) const;
  // What distances are multiplied by, and the distance at which weights then become zero.
  double Squeeze(const ResizeAxis& axis) const;
  double Radius(const ResizeAxis& axis) const;

  Mode mode_;
  Transformation transformation_;
  Rounding rounding_;
  bool rounds_by_scale_;  // Before operator set 11: up along an axis that shrinks, or else down.
  double cubic_slope_;
  bool antialias_;
  bool exclude_outside_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_VISION_RESAMPLING_H_
