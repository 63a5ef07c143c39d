// Pooling regions of interest, each into a grid of bins.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/real.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

absl::Status CheckImage(double index, const Tensor& x) {
  if (index >= 0 && index < x.dim(0)) return absl::OkStatus();
  return InvalidArgument("expected the index of one of ", x.dim(0), " images, found ", index);
}

// Corners are far beyond any image before their differences could overflow.
template <typename T>
absl::Status CheckCorners(const T* corners, float scale) {
  for (const T corner : std::span(corners, 4)) {
    if (std::abs(corner * scale) <= (1 << 30)) continue;
    return InvalidArgument("rois: expected coordinates within 2^30, found ", corner * scale);
  }
  return absl::OkStatus();
}

// The samples of a region along one axis.
template <typename T>
struct SampleAxis {
  struct Sample {
    int64_t low, high;
    T fraction;  // The weight of `high`.
  };

  T start;
  T bin_size;
  int64_t samples;  // In each bin.
  int64_t size;     // Of the image.

  // Calls `visit` for those samples of a bin that lie within one element of the image.
  template <typename Visit>
  void ForEach(int64_t bin, const Visit& visit) const {
    const T origin = start + bin * bin_size;
    Range range = {0, size > 0 ? samples : 0};
    if (bin_size > size + 2) {
      // Most are outside, and there may be very many.
      const auto index = [&](double x) {
        return std::clamp<double>((x - origin) * samples / bin_size, 0, range.end);
      };
      range = {static_cast<int64_t>(index(-2)), static_cast<int64_t>(std::ceil(index(size + 1)))};
    }
    for (int64_t i = range.begin; i < range.end; ++i) {
      const T x = origin + (i + T{0.5}) * bin_size / samples;
      if (x < -1 || x > size) continue;
      const int64_t low = std::clamp<int64_t>(static_cast<int64_t>(x), 0, size - 1);
      const int64_t high = std::min(low + 1, size - 1);
      visit(Sample{low, high, high > low ? std::max<T>(x - low, 0) : 0});
    }
  }
};

class RoiAlign : public Operator {
 public:
  explicit RoiAlign(AttributeReader& attributes)
      : maximum_(attributes.Choice<bool>("mode", {"avg", "max"})),
        half_pixel_(!attributes.Choice<bool>("coordinate_transformation_mode",
                                             {"half_pixel", "output_half_pixel"})),
        height_(ReadSize(attributes, "output_height", 1)),
        width_(ReadSize(attributes, "output_width", 1)),
        samples_(attributes.Int("sampling_ratio", 0)),
        scale_(attributes.Float("spatial_scale", 1)) {
    if (samples_ < 0 || samples_ > kMaxSamples) {
      attributes.Fail(
          InvalidArgument("sampling_ratio: expected 0 to ", kMaxSamples, ", found ", samples_));
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("X", in[0], 4, 4));
    SLUICE_RETURN_IF_ERROR(CheckDims("rois", in[1], {Dim::Unknown(), 4}));
    out[0].dims = {in[1].dim(0), in[0].dim(1), height_, width_};
    return CheckDims("batch_indices", in[2], {in[1].dim(0)});
  }

  // Four multiply-adds a sample. Where the regions choose their number, a bin counts for one.
  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    const int64_t samples = std::max<int64_t>(samples_, 1);
    return Computing("plain", in[0].dtype(), {8, samples, samples, out[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    return VisitReal(c.in[0].dtype(), [&]<typename T>() { return Compute<T>(c); });
  }

 private:
  static constexpr int64_t kMaxSamples = 256;
  static constexpr int64_t kChannels = 32;  // These share the work of placing each sample.

  template <typename T>
  SampleAxis<T> Place(T from, T to, int64_t bins, int64_t size) const {
    const T shift = half_pixel_ ? 0.5 : 0;
    const T start = from * scale_ - shift;
    const T length = to * scale_ - shift - start;
    const T bin_size = (half_pixel_ ? length : std::max<T>(length, 1)) / bins;
    const auto adaptive = static_cast<int64_t>(std::ceil(std::max<T>(bin_size, 0)));
    return {start, bin_size, samples_ > 0 ? samples_ : adaptive, size};
  }

  template <typename T>
  absl::Status Compute(const RunContext& c) const {
    const Tensor& x = c.in[0];
    const int64_t* images = c.in[2].data<int64_t>();
    for (int64_t roi = 0; roi < c.in[1].dim(0); ++roi) {
      SLUICE_RETURN_IF_ERROR(Annotate(CheckImage(images[roi], x), "batch_indices"));
      SLUICE_RETURN_IF_ERROR(CheckCorners(c.in[1].data<T>() + 4 * roi, scale_));
    }
    const int64_t blocks = CeilDiv(x.dim(1), kChannels);
    c.pool.ForEach(c.in[1].dim(0) * blocks, [&](int64_t task, int /*thread*/) {
      const int64_t roi = task / blocks;
      const Range channels = EvenPart(x.dim(1), blocks, task % blocks);
      const T* corners = c.in[1].data<T>() + 4 * roi;
      Pool(Place(corners[1], corners[3], height_, x.dim(2)),
           Place(corners[0], corners[2], width_, x.dim(3)),
           x.data<T>() + (images[roi] * x.dim(1) + channels.begin) * x.dim(2) * x.dim(3),
           channels.size(),
           c.out[0].data<T>() + (roi * x.dim(1) + channels.begin) * height_ * width_);
    });
    return absl::OkStatus();
  }

  // A sample outside the image is zero. ONNX's maximum is of the four terms of each, not their sum.
  template <typename T>
  void Pool(const SampleAxis<T>& ys, const SampleAxis<T>& xs, const T* in, int64_t channels,
            T* out) const {
    const int64_t count = std::max<int64_t>(ys.samples * xs.samples, 1);
    for (int64_t bin = 0; bin < height_ * width_; ++bin) {
      std::array<T, kChannels> results;
      results.fill(maximum_ ? -std::numeric_limits<T>::infinity() : 0);
      int64_t inside = 0;
      ys.ForEach(bin / width_, [&](auto y) {
        xs.ForEach(bin % width_, [&](auto x) {
          ++inside;
          for (int64_t k = 0; k < channels; ++k) {
            const T* top = in + (k * ys.size + y.low) * xs.size;
            const T* bottom = in + (k * ys.size + y.high) * xs.size;
            const T a = (1 - y.fraction) * (1 - x.fraction) * top[x.low];
            const T b = (1 - y.fraction) * x.fraction * top[x.high];
            const T c = y.fraction * (1 - x.fraction) * bottom[x.low];
            const T d = y.fraction * x.fraction * bottom[x.high];
            results[k] = maximum_ ? kMax(results[k], kMax(kMax(a, b), kMax(c, d)))
                                  : results[k] + (a + b + c + d);
          }
        });
      });
      for (int64_t k = 0; k < channels; ++k) {
        out[k * height_ * width_ + bin] = !maximum_         ? results[k] / count
                                          : inside == count ? results[k]
                                                            : kMax(results[k], T{0});
      }
    }
  }

  bool maximum_;
  bool half_pixel_;
  int64_t height_;
  int64_t width_;
  int64_t samples_;
  float scale_;
};

class MaxRoiPool : public Operator {
 public:
  explicit MaxRoiPool(AttributeReader& attributes)
      : bins_(attributes.Require<Shape>("pooled_shape")),
        scale_(attributes.Float("spatial_scale", 1)) {
    if (bins_.size() != 2 || bins_[0] < 1 || bins_[1] < 1) {
      attributes.Fail(InvalidArgument("pooled_shape: expected 2 positive numbers, found ",
                                      ShapeToString(bins_)));
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("X", in[0], 4, 4));
    SLUICE_RETURN_IF_ERROR(CheckDims("rois", in[1], {Dim::Unknown(), 5}));
    out[0].dims = {in[1].dim(0), in[0].dim(1), bins_[0], bins_[1]};
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    return VisitReal(c.in[0].dtype(), [&]<typename T>() { return Compute<T>(c); });
  }

 private:
  // The elements of one of `bins` bins between two corners, both of which are included.
  template <typename T>
  Range Bin(T from, T to, int64_t bins, int64_t bin, int64_t size) const {
    const int64_t start = std::llround(from * scale_);
    const T bin_size = std::max<T>(std::llround(to * scale_) - start + 1, 1) / bins;
    const auto inside = [&](T offset) {
      return std::clamp<int64_t>(start + static_cast<int64_t>(offset), 0, size);
    };
    return {inside(std::floor(bin * bin_size)), inside(std::ceil((bin + 1) * bin_size))};
  }

  template <typename T>
  absl::Status Compute(const RunContext& c) const {
    const Tensor& x = c.in[0];
    for (int64_t i = 0; i < c.in[1].size(); i += 5) {
      SLUICE_RETURN_IF_ERROR(Annotate(CheckImage(c.in[1].data<T>()[i], x), "rois"));
      SLUICE_RETURN_IF_ERROR(CheckCorners(c.in[1].data<T>() + i + 1, scale_));
    }
    const int64_t bins = NumElements(bins_);
    c.pool.ForEach(c.in[1].dim(0), [&](int64_t index, int /*thread*/) {
      const T* roi = c.in[1].data<T>() + 5 * index;
      for (int64_t bin = 0; bin < bins; ++bin) {
        const Range rows = Bin(roi[2], roi[4], bins_[0], bin / bins_[1], x.dim(2));
        const Range columns = Bin(roi[1], roi[3], bins_[1], bin % bins_[1], x.dim(3));
        for (int64_t k = 0; k < x.dim(1); ++k) {
          const T* plane =
              x.data<T>() + (static_cast<int64_t>(roi[0]) * x.dim(1) + k) * x.dim(2) * x.dim(3);
          T maximum = rows.size() * columns.size() > 0 ? -std::numeric_limits<T>::infinity() : 0;
          for (int64_t row = rows.begin; row < rows.end; ++row) {
            for (int64_t i = columns.begin; i < columns.end; ++i) {
              maximum = kMax(maximum, plane[row * x.dim(3) + i]);
            }
          }
          c.out[0].data<T>()[(index * x.dim(1) + k) * bins + bin] = maximum;
        }
      }
    });
    return absl::OkStatus();
  }

  Shape bins_;
  float scale_;
};

const Registration kOperators[] = {
    Register<RoiAlign>("RoiAlign", "real, real, int64 -> real"),
    Register<MaxRoiPool>("MaxRoiPool", "real, real -> real"),
};

}  // namespace
}  // namespace sluice
