#include "graph_engine/ops/nn/window.h"

#include <algorithm>
#include <string>

#include "graph_engine/ops/shapes.h"

namespace sluice {
namespace {

// Keeps the products of a window's numbers far from overflow.
constexpr int64_t kLargestSetting = 1 << 20;

Shape ReadSetting(AttributeReader& attributes, std::string_view name, int64_t least) {
  Shape values = attributes.Find<Shape>(name).value_or(Shape());
  if (std::ranges::any_of(values, [=](int64_t v) { return v < least || v > kLargestSetting; })) {
    attributes.Fail(InvalidArgument(name, ": expected numbers from ", least, " to ",
                                    kLargestSetting, ", found ", ShapeToString(values)));
  }
  return values;
}

absl::Status CheckLength(std::string_view name, const Shape& values, size_t expected) {
  if (values.empty() || values.size() == expected) return absl::OkStatus();
  return InvalidArgument(name, ": expected ", expected, " numbers, found ", ShapeToString(values));
}

bool IsWindowSize(const Dim& taps) {
  return !taps.is_constant() || (taps.value() >= 1 && taps.value() <= INT32_MAX);
}

}  // namespace

int64_t ReadSize(AttributeReader& attributes, std::string_view name,
                 std::optional<int64_t> fallback) {
  const int64_t size =
      fallback ? attributes.Int(name, *fallback) : attributes.Require<int64_t>(name);
  if (size < 1 || size > kLargestSetting) {
    attributes.Fail(
        InvalidArgument(name, ": expected a number from 1 to ", kLargestSetting, ", found ", size));
  }
  return size;
}

absl::Status CheckImageRank(const TensorType& image, Layout layout) {
  return layout == Layout::kChannelsLast ? CheckRank("X", image, 3, 4)
                                         : CheckRank("X", image, 3, 32);
}

Window::Window(AttributeReader& attributes)
    : pads_(ReadSetting(attributes, "pads", 0)),
      strides_(ReadSetting(attributes, "strides", 1)),
      dilations_(ReadSetting(attributes, "dilations", 1)),
      round_up_(attributes.Flag("ceil_mode")) {
  const std::string mode = attributes.String("auto_pad", "NOTSET");
  if (mode == "SAME_UPPER") {
    padding_ = Padding::kSameUpper;
  } else if (mode == "SAME_LOWER") {
    padding_ = Padding::kSameLower;
  } else if (mode == "VALID") {
    pads_.clear();
  } else if (mode != "NOTSET" && !mode.empty()) {
    attributes.Fail(InvalidArgument(
        "auto_pad: expected NOTSET, SAME_UPPER, SAME_LOWER or VALID, found '", mode, "'"));
  }
}

absl::Status Window::CheckLengths(size_t rank) const {
  SLUICE_RETURN_IF_ERROR(CheckLength("pads", pads_, 2 * rank));
  SLUICE_RETURN_IF_ERROR(CheckLength("strides", strides_, rank));
  return CheckLength("dilations", dilations_, rank);
}

kernels::WindowAxis Window::Settings(size_t axis, size_t rank) const {
  return {.stride = strides_.empty() ? 1 : strides_[axis],
          .dilation = dilations_.empty() ? 1 : dilations_[axis],
          .pad_before = pads_.empty() ? 0 : pads_[axis],
          .pad_after = pads_.empty() ? 0 : pads_[rank + axis]};
}

Dim Window::OutputSize(const kernels::WindowAxis& axis, const Dim& input, const Dim& taps) const {
  if (padding_ != Padding::kExplicit) return FloorDiv(input - 1, axis.stride) + 1;
  const Dim room = input + (axis.pad_before + axis.pad_after - 1) - (taps - 1) * axis.dilation;
  if (!round_up_) return FloorDiv(room, axis.stride) + 1;
  // A last window that would start in the padding is left out.
  return Min(FloorDiv(room + (axis.stride - 1), axis.stride),
             FloorDiv(input + (axis.pad_before - 1), axis.stride)) +
         1;
}

absl::StatusOr<Dims> Window::OutputDims(const Dims& image, Layout layout, std::span<const Dim> taps,
                                        const Dim& channels) const {
  const std::span<const Dim> input = SpatialPart<Dim>(image, layout);
  const auto misfit = [&] {
    return InvalidArgument("a window of ", DimsToString(taps), " does not fit an image of ",
                           DimsToString(input));
  };
  if (taps.size() != input.size()) return misfit();
  SLUICE_RETURN_IF_ERROR(CheckLengths(input.size()));
  Dims dims = {image[0]};
  for (size_t i = 0; i < input.size(); ++i) {
    dims.push_back(OutputSize(Settings(i, input.size()), input[i], taps[i]));
    if (dims.back().is_constant() && dims.back().value() < 1) return misfit();
    if (!IsWindowSize(taps[i])) return misfit();
  }
  dims.insert(layout == Layout::kChannelsFirst ? dims.begin() + 1 : dims.end(), channels);
  return dims;
}

WindowAxes Window::Place(const Tensor& image, Layout layout, std::span<const int64_t> taps) const {
  const std::span<const int64_t> input = SpatialPart<int64_t>(image.shape(), layout);
  WindowAxes axes;
  for (size_t i = 0; i < input.size(); ++i) {
    kernels::WindowAxis& axis = axes.emplace_back(Settings(i, input.size()));
    axis.input = input[i];
    axis.taps = taps[i];
    axis.output = OutputSize(axis, axis.input, axis.taps).value();
    if (padding_ == Padding::kExplicit) continue;
    axis.pad_before = 0;
    const int64_t total =
        std::max<int64_t>(axis.Source(axis.output - 1, axis.taps - 1) + 1 - axis.input, 0);
    axis.pad_before = padding_ == Padding::kSameUpper ? total / 2 : total - total / 2;
    axis.pad_after = total - axis.pad_before;
  }
  return axes;
}

kernels::ImageWindow Window::PlaceChannelsLast(const Tensor& image,
                                               std::span<const int64_t> taps) const {
  const WindowAxes axes = Place(image, Layout::kChannelsLast, taps);
  return {image.dim(0), image.dim(-1), axes.size() > 1 ? axes[0] : kernels::WindowAxis(),
          axes.back()};
}

TransposedWindow::TransposedWindow(AttributeReader& attributes)
    : window_(attributes),
      output_padding_(ReadSetting(attributes, "output_padding", 0)),
      output_shape_(attributes.Find<Shape>("output_shape").value_or(Shape())) {}

Dim TransposedWindow::PaddedSize(size_t axis, size_t rank, const Dim& positions,
                                 const Dim& taps) const {
  const kernels::WindowAxis settings = window_.Settings(axis, rank);
  return (positions - 1) * settings.stride + (taps - 1) * settings.dilation +
         (output_padding_.empty() ? 1 : output_padding_[axis] + 1);
}

Dim TransposedWindow::Size(size_t axis, size_t rank, const Dim& positions, const Dim& taps) const {
  // Some exporters write the batch and the channels there too.
  if (!output_shape_.empty()) return output_shape_[output_shape_.size() - rank + axis];
  const kernels::WindowAxis settings = window_.Settings(axis, rank);
  if (window_.padding_ != Window::Padding::kExplicit) return positions * settings.stride;
  return PaddedSize(axis, rank, positions, taps) - (settings.pad_before + settings.pad_after);
}

absl::StatusOr<Dims> TransposedWindow::OutputDims(const Dims& x, std::span<const Dim> taps,
                                                  const Dim& channels) const {
  const std::span<const Dim> positions = SpatialPart<Dim>(x, Layout::kChannelsFirst);
  const size_t rank = positions.size();
  const auto misfit = [&] {
    return InvalidArgument("a window of ", DimsToString(taps), " at ", DimsToString(positions),
                           " positions makes no image");
  };
  if (taps.size() != rank) return misfit();
  SLUICE_RETURN_IF_ERROR(window_.CheckLengths(rank));
  SLUICE_RETURN_IF_ERROR(CheckLength("output_padding", output_padding_, rank));
  if (output_shape_.size() != rank + 2) {
    SLUICE_RETURN_IF_ERROR(CheckLength("output_shape", output_shape_, rank));
  }
  Dims dims = {x[0], channels};
  for (size_t i = 0; i < rank; ++i) {
    dims.push_back(Size(i, rank, positions[i], taps[i]));
    if (dims.back().is_constant() && dims.back().value() < 1) return misfit();
    if (!IsWindowSize(taps[i])) return misfit();
    // With the limits on the settings, this keeps the padded size from overflow.
    if (positions[i].is_constant() && positions[i].value() > INT32_MAX) return misfit();
  }
  return dims;
}

WindowAxes TransposedWindow::Place(std::span<const int64_t> x,
                                   std::span<const int64_t> taps) const {
  const size_t rank = taps.size();
  WindowAxes axes;
  for (size_t i = 0; i < rank; ++i) {
    kernels::WindowAxis& axis = axes.emplace_back(window_.Settings(i, rank));
    axis.output = x[i + 2];
    axis.taps = taps[i];
    axis.input = Size(i, rank, axis.output, axis.taps).value();
    if (output_shape_.empty() && window_.padding_ == Window::Padding::kExplicit) continue;
    // A result that is larger than the windows reach gets the rest at its end.
    const int64_t total =
        std::max<int64_t>(PaddedSize(i, rank, axis.output, axis.taps).value() - axis.input, 0);
    axis.pad_after =
        window_.padding_ == Window::Padding::kSameUpper ? total - total / 2 : total / 2;
    axis.pad_before = total - axis.pad_after;
  }
  return axes;
}

}  // namespace sluice
