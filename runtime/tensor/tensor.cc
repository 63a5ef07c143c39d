#include "runtime/tensor/tensor.h"

#include "absl/strings/str_join.h"
#include "glog/logging.h"
#include "runtime/base/status.h"
#include "runtime/tensor/buffer.h"

namespace sluice {
namespace {

// The objects that a tensor's elements point at, and those elements.
template <typename Object, typename Element>
struct Pointees {
  explicit Pointees(std::vector<Object> given) : objects(std::move(given)) {
    elements.reserve(objects.size() + 1);  // A tensor with no elements still has data.
  }

  std::vector<Object> objects;
  std::vector<Element> elements;
};

absl::Status CheckItems(DType dtype, const std::vector<Tensor>& items) {
  const Container container = OuterContainer(dtype);
  if (container == Container::kNone) return InvalidArgument(dtype, " is no container");
  const bool is_map = container == Container::kIntMap || container == Container::kStringMap;
  if (is_map &&
      (items.size() != 2 || items[0].rank() != 1 || items[0].shape() != items[1].shape())) {
    return InvalidArgument(dtype, ": expected a list of keys and as long a list of values");
  }
  if (container == Container::kOptional && items.size() > 1) {
    return InvalidArgument(dtype, ": expected at most one item, found ", items.size());
  }
  const DType key = container == Container::kIntMap ? DType::kInt64 : DType::kString;
  for (size_t i = 0; i < items.size(); ++i) {
    const DType expected = is_map && i == 0 ? key : ItemType(dtype);
    if (items[i].dtype() != expected) {
      return InvalidArgument("item ", i, ": expected ", expected, ", found ", items[i].dtype());
    }
    if (!items[i].has_data() && items[i].size() > 0) {
      return InvalidArgument("item ", i, " has no data");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<int64_t> ByteSize(DType dtype, std::span<const int64_t> dims) {
  // Far above any machine, and low enough that sums of sizes and strides cannot overflow. Zeros are
  // left out of the product, so that any subset of the dimensions is safe to multiply.
  constexpr int64_t kLimit = int64_t{1} << 48;
  int64_t bytes = SizeOf(dtype);
  bool empty = false;
  for (int64_t dim : dims) {
    if (dim < 0) return InvalidArgument("shape ", ShapeToString(dims), " has a negative dimension");
    empty |= dim == 0;
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(dim, 1), &bytes) || bytes > kLimit) {
      return InvalidArgument("shape ", ShapeToString(dims), " is too large");
    }
  }
  return empty ? 0 : bytes;
}

std::string ShapeToString(std::span<const int64_t> dims) {
  return absl::StrCat("[", absl::StrJoin(dims, ","), "]");
}

absl::StatusOr<Tensor> Tensor::Allocate(DType dtype, Shape shape) {
  SLUICE_ASSIGN_OR_RETURN(const int64_t bytes, ByteSize(dtype, shape));
  SLUICE_ASSIGN_OR_RETURN(Buffer buffer, Buffer::Allocate(bytes));
  void* data = buffer.data();
  if (IsIndirect(dtype)) std::fill_n(buffer.data(), bytes, std::byte{0});
  return Tensor(dtype, std::move(shape), data, std::make_shared<Buffer>(std::move(buffer)));
}

Tensor Tensor::AllocateOrDie(DType dtype, Shape shape, size_t count) {
  CHECK_EQ(NumElements(shape), count) << ShapeToString(shape);
  absl::StatusOr<Tensor> tensor = Allocate(dtype, std::move(shape));
  CHECK(tensor.ok()) << tensor.status();
  return *std::move(tensor);
}

absl::StatusOr<Tensor> Tensor::FromStrings(Shape shape, std::vector<std::string> texts) {
  SLUICE_RETURN_IF_ERROR(ByteSize(DType::kString, shape).status());
  if (NumElements(shape) != std::ssize(texts)) {
    return InvalidArgument("expected ", NumElements(shape), " strings for shape ",
                           ShapeToString(shape), ", found ", texts.size());
  }
  auto owner = std::make_shared<Pointees<std::string, std::string_view>>(std::move(texts));
  for (const std::string& text : owner->objects) owner->elements.emplace_back(text);
  return Tensor(DType::kString, std::move(shape), owner->elements.data(), owner);
}

absl::StatusOr<Tensor> Tensor::FromItems(DType dtype, std::vector<Tensor> items) {
  SLUICE_RETURN_IF_ERROR(CheckItems(dtype, items));
  auto owner = std::make_shared<Pointees<Tensor, const Tensor*>>(std::move(items));
  for (const Tensor& item : owner->objects) owner->elements.push_back(&item);
  return Tensor(dtype, {std::ssize(owner->objects)}, static_cast<void*>(owner->elements.data()),
                owner);
}

absl::StatusOr<Tensor> Tensor::Clone() const { return Copy(/*share_items=*/false); }
absl::StatusOr<Tensor> Tensor::CloneSharingItems() const { return Copy(/*share_items=*/true); }

absl::StatusOr<Tensor> Tensor::Copy(bool share_items) const {
  if (dtype_ == DType::kString) {
    const std::span<std::string_view> texts = values<std::string_view>();
    return FromStrings(shape_, std::vector<std::string>(texts.begin(), texts.end()));
  }
  if (IsContainer(dtype_)) {
    std::vector<Tensor> copies;
    copies.reserve(size());
    for (const Tensor* item : items()) {
      const bool shared = share_items && item->owner_ && !IsContainer(item->dtype_);
      SLUICE_ASSIGN_OR_RETURN(copies.emplace_back(), shared ? *item : item->Copy(share_items));
    }
    return FromItems(dtype_, std::move(copies));
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor copy, Allocate(dtype_, shape_));
  std::copy_n(bytes(), byte_size(), copy.bytes());
  return copy;
}

std::string Tensor::TypeString() const { return absl::StrCat(dtype_, ShapeToString(shape_)); }

bool Identical(const Tensor& a, const Tensor& b) {
  if (!SameType(a, b)) return false;
  if (a.dtype() == DType::kString) {
    return std::ranges::equal(a.values<std::string_view>(), b.values<std::string_view>());
  }
  if (IsContainer(a.dtype())) {
    return std::ranges::equal(a.items(), b.items(),
                              [](const Tensor* x, const Tensor* y) { return Identical(*x, *y); });
  }
  return std::equal(a.bytes(), a.bytes() + a.byte_size(), b.bytes());
}

}  // namespace sluice
