#include "graph_engine/scoring/feed.h"

#include <algorithm>

#include "graph_engine/scoring/cast.h"
#include "runtime/base/status.h"
#include "runtime/image/decode.h"

namespace sluice {
namespace {

using mindrecord::Field;
using mindrecord::FieldType;

constexpr int64_t kFree = Field::kFreeDim;

PixelFormat PixelFormatFor(const TensorType& type, int channels) {
  return {.dtype = type.dtype == DType::kUint8 ? DType::kUint8 : DType::kFloat32,
          .channels_last = type.has_rank() && type.rank() >= 3 && type.dim(-1) == channels &&
                           type.dim(-3) != channels};
}

// The tensors that a column yields.
struct Source {
  DType dtype;
  Shape shape;
};

std::optional<Source> SourceOf(const Field& field, const TensorType& type,
                               const std::optional<Preprocessing>& preprocessing) {
  if (field.dtype()) return Source{*field.dtype(), field.shape.value_or(Shape())};
  if (field.type == FieldType::kString) return Source{DType::kString};
  if (!preprocessing) return std::nullopt;
  const int channels = preprocessing->channels;
  const auto [dtype, channels_last] = PixelFormatFor(type, channels);
  const auto [height, width] = preprocessing->FixedSize().value_or(ImageSize{kFree, kFree});
  return Source{dtype,
                channels_last ? Shape{height, width, channels} : Shape{channels, height, width}};
}

bool CanBecome(DType from, DType to) {
  if (IsIndirect(from) || IsIndirect(to)) return from == to;
  return IsFloat(to) || !IsFloat(from);
}

bool MayBeEqual(const Shape& a, const Shape& b) {
  return std::ranges::equal(
      a, b, [](int64_t x, int64_t y) { return x == y || x == kFree || y == kFree; });
}

Shape WithoutOnes(Shape shape) {
  shape.erase(std::remove(shape.begin(), shape.end(), 1), shape.end());
  return shape;
}

// The shape under which `found` is given to an input that has `wanted`.
std::optional<Shape> Reshape(Shape found, const Shape& wanted) {
  while (found.size() > wanted.size() && found.front() == 1) found.erase(found.begin());
  if (MayBeEqual(found, wanted)) {
    for (size_t axis = 0; axis < found.size(); ++axis) {
      if (found[axis] == kFree) found[axis] = wanted[axis];
    }
    return found;
  }
  // This fails on a free dimension, as well as on an absurd one.
  const absl::StatusOr<int64_t> count = ByteSize(DType::kUint8, wanted);
  if (!count.ok() || wanted.empty()) return std::nullopt;
  if (MayBeEqual(found, {*count}) || MayBeEqual(WithoutOnes(found), WithoutOnes(wanted))) {
    return wanted;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Feed> Feed::Between(const Field& field, const Port& input,
                                  const std::optional<Preprocessing>& preprocessing) {
  const std::optional<Source> source = SourceOf(field, input.type, preprocessing);
  if (!source || !CanBecome(source->dtype, input.type.dtype)) return std::nullopt;
  Feed feed(field, input);
  feed.preprocessing_ = preprocessing.value_or(Preprocessing());
  for (const bool has_batch_axis : {true, false}) {
    feed.has_batch_axis_ = has_batch_axis;
    if (const std::optional<Shape> shape = feed.FitShape(source->shape)) {
      feed.row_shape_ = *shape;
      return feed;
    }
  }
  return std::nullopt;
}

std::string Feed::DescribeColumn(const Field& field, const Port& input,
                                 const std::optional<Preprocessing>& preprocessing) {
  if (field.type != FieldType::kBytes) return field.TypeString();
  const std::optional<Source> source = SourceOf(field, input.type, preprocessing);
  if (!source) return "bytes, which need --preprocess to be read as images";
  return absl::StrCat("bytes, which are ", source->dtype, ShapeToString(source->shape),
                      " after preprocessing");
}

absl::StatusOr<Tensor> Feed::Convert(const mindrecord::Value& value) const {
  absl::StatusOr<Tensor> tensor = Decode(value);
  if (tensor.ok()) tensor = Fit(*tensor);
  return Annotate(std::move(tensor), "column \"", field_.name, "\"");
}

absl::StatusOr<Tensor> Feed::Decode(const mindrecord::Value& value) const {
  if (field_.type == FieldType::kString)
    return Tensor::FromStrings({}, {std::get<std::string>(value)});
  if (field_.type != FieldType::kBytes) return *mindrecord::ToTensor(value);
  SLUICE_ASSIGN_OR_RETURN(Image image, DecodeImage(std::get<std::string>(value)));
  return Preprocess(std::move(image), preprocessing_,
                    PixelFormatFor(input_.type, preprocessing_.channels));
}

absl::StatusOr<Tensor> Feed::Fit(const Tensor& tensor) const {
  const std::optional<Shape> shape = FitShape(tensor.shape());
  if (!shape) {
    return InvalidArgument("expected a row of input \"", input_.name, "\", which is ",
                           input_.type.ToString(), ", found ", tensor.TypeString());
  }
  return CastWithoutLoss(tensor.Reshaped(*shape), input_.type.dtype);
}

std::optional<Shape> Feed::FitShape(const Shape& found) const {
  if (!input_.type.has_rank()) return found;
  if (has_batch_axis_ && input_.type.rank() == 0) return std::nullopt;
  Shape wanted;
  for (const Dim& dim : std::span(*input_.type.dims).subspan(has_batch_axis_ ? 1 : 0)) {
    wanted.push_back(dim.is_constant() ? dim.value() : kFree);
  }
  return Reshape(found, wanted);
}

}  // namespace sluice
