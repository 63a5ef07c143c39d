#include "graph_engine/scoring/feed.h"

#include <algorithm>
#include <type_traits>
#include <variant>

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

// The values at `places`, which are numbers.
template <typename T>
absl::StatusOr<Tensor> Gather(const mindrecord::Row& row, std::span<const size_t> places) {
  SLUICE_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(DTypeOf<T>(), {std::ssize(places)}));
  T* next = tensor.data<T>();
  const auto append = [&]<typename Value>(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value>) *next++ = static_cast<T>(value);
  };
  for (const size_t place : places) std::visit(append, row[place]);
  return tensor;
}

}  // namespace

std::optional<Feed> Feed::Between(const Field& field, const Port& input,
                                  const std::optional<Preprocessing>& preprocessing) {
  const std::optional<Source> source = SourceOf(field, input.type, preprocessing);
  if (!source || !CanBecome(source->dtype, input.type.dtype)) return std::nullopt;
  Feed feed({field}, input);
  feed.preprocessing_ = preprocessing.value_or(Preprocessing());
  if (!feed.Accept(source->shape)) return std::nullopt;
  return feed;
}

bool Feed::CanStack(const Field& field, const Port& input) {
  return !field.is_blob() && CanBecome(field.dtype().value_or(DType::kString), input.type.dtype);
}

std::optional<Feed> Feed::Stacking(std::vector<Field> fields, const Port& input) {
  Feed feed(std::move(fields), input);
  if (!feed.Accept({std::ssize(feed.fields_)})) return std::nullopt;
  return feed;
}

bool Feed::Accept(const Shape& shape) {
  for (const bool has_batch_axis : {true, false}) {
    has_batch_axis_ = has_batch_axis;
    if (const std::optional<Shape> fitted = FitShape(shape)) {
      row_shape_ = *fitted;
      return true;
    }
  }
  return false;
}

std::string Feed::DescribeColumn(const Field& field, const Port& input,
                                 const std::optional<Preprocessing>& preprocessing) {
  if (field.type != FieldType::kBytes) return field.TypeString();
  const std::optional<Source> source = SourceOf(field, input.type, preprocessing);
  if (!source) return "bytes, which need --preprocess to be read as images";
  return absl::StrCat("bytes, which are ", source->dtype, ShapeToString(source->shape),
                      " after preprocessing");
}

absl::StatusOr<Tensor> Feed::Convert(const mindrecord::Row& row,
                                     std::span<const size_t> places) const {
  if (places.size() == 1) {
    absl::StatusOr<Tensor> tensor = Decode(row[places.front()]);
    if (tensor.ok()) tensor = Fit(*tensor);
    return Annotate(std::move(tensor), "column \"", fields_.front().name, "\"");
  }
  absl::StatusOr<Tensor> tensor = Stack(row, places);
  if (tensor.ok()) return tensor->Reshaped(row_shape_);
  for (size_t i = 0; i < places.size(); ++i) {
    SLUICE_RETURN_IF_ERROR(
        Annotate(Stack(row, places.subspan(i, 1)).status(), "column \"", fields_[i].name, "\""));
  }
  return tensor;
}

absl::StatusOr<Tensor> Feed::Stack(const mindrecord::Row& row,
                                   std::span<const size_t> places) const {
  const DType dtype = input_.type.dtype;
  if (dtype == DType::kString) {
    std::vector<std::string> texts;
    for (const size_t place : places) texts.push_back(std::get<std::string>(row[place]));
    return Tensor::FromStrings({std::ssize(places)}, std::move(texts));
  }
  SLUICE_ASSIGN_OR_RETURN(const Tensor wide, IsFloat(dtype) ? Gather<double>(row, places)
                                                            : Gather<int64_t>(row, places));
  return CastWithoutLoss(wide, dtype);
}

absl::StatusOr<Tensor> Feed::Decode(const mindrecord::Value& value) const {
  const FieldType type = fields_.front().type;
  if (type == FieldType::kString) return Tensor::FromStrings({}, {std::get<std::string>(value)});
  if (type != FieldType::kBytes) return *mindrecord::ToTensor(value);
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
