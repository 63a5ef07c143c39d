// What convolutions and pools share: the attributes that place a window, and a plain walk over it.
#ifndef SLUICE_GRAPH_ENGINE_OPS_NN_WINDOW_H_
#define SLUICE_GRAPH_ENGINE_OPS_NN_WINDOW_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "graph_engine/ir/tensor_type.h"
#include "graph_engine/ops/attribute_reader.h"
#include "runtime/kernels/loop_nest.h"
#include "runtime/kernels/window.h"

namespace sluice {

// Where the channels of an image are: [batch, channels, ...] as in ONNX, or [batch, ..., channels].
enum class Layout : uint8_t { kChannelsFirst, kChannelsLast };

template <typename T>
std::span<const T> SpatialPart(std::span<const T> dims, Layout layout) {
  return dims.subspan(layout == Layout::kChannelsFirst ? 2 : 1, dims.size() - 2);
}

// The axis of the channels.
inline int64_t ChannelAxis(Layout layout) { return layout == Layout::kChannelsFirst ? 1 : -1; }

// An attribute from 1 to 2^20. With no fallback, it is required.
int64_t ReadSize(AttributeReader& attributes, std::string_view name,
                 std::optional<int64_t> fallback = std::nullopt);

// Channels-last operators have one or two spatial axes. Others take up to 32 dimensions in all.
absl::Status CheckImageRank(const TensorType& image, Layout layout);

using WindowAxes = absl::InlinedVector<kernels::WindowAxis, 3>;

class Window {
 public:
  // Reads auto_pad, pads, strides, dilations and ceil_mode.
  explicit Window(AttributeReader& attributes);

  // The dimensions of the result, which has `channels`. `taps` is the window's shape.
  absl::StatusOr<Dims> OutputDims(const Dims& image, Layout layout, std::span<const Dim> taps,
                                  const Dim& channels) const;

  // For sizes that OutputDims has accepted.
  WindowAxes Place(const Tensor& image, Layout layout, std::span<const int64_t> taps) const;
  kernels::ImageWindow PlaceChannelsLast(const Tensor& image, std::span<const int64_t> taps) const;

 private:
  friend class TransposedWindow;

  enum class Padding : uint8_t { kExplicit, kSameUpper, kSameLower };

  absl::Status CheckLengths(size_t rank) const;
  // Leaves the input, output and taps unset.
  kernels::WindowAxis Settings(size_t axis, size_t rank) const;
  Dim OutputSize(const kernels::WindowAxis& axis, const Dim& input, const Dim& taps) const;

  Padding padding_ = Padding::kExplicit;
  Shape pads_, strides_, dilations_;
  bool round_up_;
};

// A window whose positions are given, and whose image is the result. Channels come first.
class TransposedWindow {
 public:
  // Reads output_padding and output_shape too.
  explicit TransposedWindow(AttributeReader& attributes);

  // The dimensions of the result, which has `channels`. `x` has an element for each position.
  absl::StatusOr<Dims> OutputDims(const Dims& x, std::span<const Dim> taps,
                                  const Dim& channels) const;

  // For sizes that OutputDims has accepted. The `input` of each axis is the result's size.
  WindowAxes Place(std::span<const int64_t> x, std::span<const int64_t> taps) const;

 private:
  // The size of the result along an axis, before and after its padding is cut off.
  Dim PaddedSize(size_t axis, size_t rank, const Dim& positions, const Dim& taps) const;
  Dim Size(size_t axis, size_t rank, const Dim& positions, const Dim& taps) const;

  Window window_;
  Shape output_padding_, output_shape_;
};

// The positions of a window over one channel of one image.
inline Shape OutputShape(const WindowAxes& axes) {
  Shape shape;
  for (const kernels::WindowAxis& axis : axes) shape.push_back(axis.output);
  return shape;
}

// Calls `visit(source, tap)` for each tap at `position` that falls inside the image, with its
// offset in one channel of the image and in the window.
template <typename Visit>
void ForEachTap(const WindowAxes& axes, const Shape& position, Visit visit) {
  Shape first, counts;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Range taps = axes[i].Taps(position[i]);
    if (taps.size() == 0) return;
    first.push_back(taps.begin);
    counts.push_back(taps.size());
  }
  Shape index(axes.size(), 0);
  do {
    int64_t source = 0;
    int64_t tap = 0;
    for (size_t i = 0; i < axes.size(); ++i) {
      source = source * axes[i].input + axes[i].Source(position[i], first[i] + index[i]);
      tap = tap * axes[i].taps + first[i] + index[i];
    }
    visit(source, tap);
  } while (kernels::NextIndex(index, counts));
}

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_NN_WINDOW_H_
