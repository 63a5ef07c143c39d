// Dense, row-major tensors.
#ifndef SLUICE_RUNTIME_TENSOR_TENSOR_H_
#define SLUICE_RUNTIME_TENSOR_TENSOR_H_

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "runtime/tensor/dtype.h"
#include "runtime/tensor/narrow.h"

namespace sluice {

// Up to this rank, working with shapes allocates nothing.
inline constexpr size_t kInlineRank = 8;
using Shape = absl::InlinedVector<int64_t, kInlineRank>;

// For dimensions that ByteSize has accepted.
inline int64_t NumElements(std::span<const int64_t> dims) {
  int64_t count = 1;
  for (int64_t dim : dims) count *= dim;
  return count;
}

// Fails if a dimension is negative or the size overflows.
absl::StatusOr<int64_t> ByteSize(DType dtype, std::span<const int64_t> dims);

// "[1,3,224,224]"
std::string ShapeToString(std::span<const int64_t> dims);

// A handle to typed, shaped memory. Copies share the elements; Clone copies them. As with a span,
// a const Tensor cannot be pointed elsewhere, but its elements can be written.
class Tensor {
 public:
  // No tensor at all, such as an optional input that was left out.
  Tensor() = default;

  // `owner`, if given, keeps `data` alive; otherwise the caller does.
  Tensor(DType dtype, Shape shape, void* data, std::shared_ptr<const void> owner = nullptr)
      : shape_(std::move(shape)), data_(data), owner_(std::move(owner)), dtype_(dtype) {}

  // The elements are uninitialised, but for strings, which are empty.
  static absl::StatusOr<Tensor> Allocate(DType dtype, Shape shape);

  // A copy of `values`, for shapes that the program itself chose: a wrong count is a bug.
  template <typename Values, typename T = typename Values::value_type>
  static Tensor From(Shape shape, const Values& values) {
    Tensor tensor = AllocateOrDie(DTypeOf<T>(), std::move(shape), std::size(values));
    std::copy(values.begin(), values.end(), tensor.data<T>());
    return tensor;
  }
  template <typename T>
  static Tensor From(Shape shape, std::initializer_list<T> values) {
    return From<std::initializer_list<T>, T>(std::move(shape), values);
  }

  // A tensor of strings that owns `texts`. Fails unless their number suits `shape`.
  static absl::StatusOr<Tensor> FromStrings(Shape shape, std::vector<std::string> texts);
  // A sequence, an optional or a map that shares `items`. Fails unless they suit `dtype`.
  static absl::StatusOr<Tensor> FromItems(DType dtype, std::vector<Tensor> items);

  // Shares nothing with this tensor, and owns all that its elements point at.
  absl::StatusOr<Tensor> Clone() const;
  // The same, except that the items of a container are shared where they own their memory.
  absl::StatusOr<Tensor> CloneSharingItems() const;

  // The same memory, or the start of it, under another shape.
  Tensor Reshaped(Shape shape) const { return {dtype_, std::move(shape), data_, owner_}; }

  bool has_data() const { return data_ != nullptr; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int64_t rank() const { return std::ssize(shape_); }
  // A negative axis counts from the end.
  int64_t dim(int64_t axis) const { return shape_[axis < 0 ? axis + rank() : axis]; }
  int64_t size() const { return NumElements(shape_); }
  int64_t byte_size() const { return size() * SizeOf(dtype_); }

  std::byte* bytes() const { return static_cast<std::byte*>(data_); }
  void set_data(void* data) { data_ = data; }

  // T is the type's own, or for any type another of its size.
  template <typename T>
  T* data() const {
    assert(data_ == nullptr || sizeof(T) == SizeOf(dtype_));
    return static_cast<T*>(data_);
  }
  template <typename T>
  std::span<T> values() const {
    return {data<T>(), static_cast<size_t>(size())};
  }

  // The elements of a container.
  std::span<const Tensor*> items() const {
    return {static_cast<const Tensor**>(data_), static_cast<size_t>(size())};
  }

  // Element `index` of a plain or narrow type, converted.
  // For single values; loops should use VisitDType.
  template <typename T>
  T At(int64_t index) const {
    if (IsNarrow(dtype_)) return static_cast<T>(LoadNarrow(dtype_, data_, index));
    return VisitDType(dtype_, [&]<typename U>() { return static_cast<T>(data<U>()[index]); });
  }

  // "float32[1,3,224,224]"
  std::string TypeString() const;

 private:
  static Tensor AllocateOrDie(DType dtype, Shape shape, size_t count);
  absl::StatusOr<Tensor> Copy(bool share_items) const;

  Shape shape_;
  void* data_ = nullptr;
  std::shared_ptr<const void> owner_;
  DType dtype_ = DType::kFloat32;
};

// Whether the element types and the shapes are the same.
inline bool SameType(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape();
}

// Whether the types, the shapes and all bits, strings and items are the same.
bool Identical(const Tensor& a, const Tensor& b);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_TENSOR_TENSOR_H_
