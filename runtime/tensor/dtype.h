// Element types.
#ifndef SLUICE_RUNTIME_TENSOR_DTYPE_H_
#define SLUICE_RUNTIME_TENSOR_DTYPE_H_

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace sluice {

class Tensor;

enum class DType : uint16_t {
  // The plain types, which C++ computes with.
  kFloat32,
  kFloat64,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kBool,  // One byte, 0 or 1.

  // The narrow types, which are converted before any arithmetic. A float is held as its bits, in a
  // uint16_t or else a uint8_t, and an integer as its value, in an int8_t or a uint8_t.
  kFloat16,
  kBFloat16,
  kFloat8E4M3Fn,
  kFloat8E4M3Fnuz,
  kFloat8E5M2,
  kFloat8E5M2Fnuz,
  kFloat8E8M0,
  kFloat4E2M1,
  kInt4,
  kUint4,
  kInt2,
  kUint2,

  kString,  // A std::string_view.

  // The functions below make container types of these.
};

// The C++ type of each plain DType, in the same order.
using PlainTypes = std::tuple<float, double, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
                              uint32_t, uint64_t, bool>;
inline constexpr size_t kPlainTypeCount = std::tuple_size_v<PlainTypes>;

constexpr bool IsPlain(DType dtype) { return dtype <= DType::kBool; }
constexpr bool IsNarrow(DType dtype) { return dtype > DType::kBool && dtype < DType::kString; }
constexpr bool IsHalf(DType dtype) { return dtype == DType::kFloat16 || dtype == DType::kBFloat16; }
// Of any width.
constexpr bool IsFloat(DType dtype) {
  return dtype <= DType::kFloat64 || (dtype >= DType::kFloat16 && dtype <= DType::kFloat4E2M1);
}

// A container is a one-dimensional tensor whose elements are `const Tensor*`. Containers nest only
// in this order, outermost first.
enum class Container : uint16_t {
  kNone = 0,
  kOptional = 1 << 11,  // No element, or one.
  kSequence = 1 << 10,  // Any number of elements, of one type and any shapes.
  kIntMap = 1 << 9,     // Two lists of one length: int64 keys, and their values.
  kStringMap = 1 << 8,  // The same with string keys.
};

// Whether `container` can hold items of this type.
constexpr bool CanHold(Container container, DType item) {
  const Container limit = container == Container::kIntMap ? Container::kStringMap : container;
  return static_cast<uint16_t>(item) < static_cast<uint16_t>(limit);
}
// Requires CanHold.
constexpr DType ContainerOf(Container container, DType item) {
  return static_cast<DType>(static_cast<uint16_t>(container) | static_cast<uint16_t>(item));
}
constexpr Container OuterContainer(DType dtype) {
  for (const Container container :
       {Container::kOptional, Container::kSequence, Container::kIntMap, Container::kStringMap}) {
    if (static_cast<uint16_t>(dtype) & static_cast<uint16_t>(container)) return container;
  }
  return Container::kNone;
}
// The type without its outer container: that of a sequence's tensors, or of a map's values.
constexpr DType ItemType(DType dtype) {
  return static_cast<DType>(static_cast<uint16_t>(dtype) ^
                            static_cast<uint16_t>(OuterContainer(dtype)));
}
constexpr bool IsContainer(DType dtype) { return dtype > DType::kString; }
// Whether the elements point at other memory, as strings and containers do.
constexpr bool IsIndirect(DType dtype) { return dtype >= DType::kString; }

constexpr int64_t SizeOf(DType dtype) {
  constexpr int8_t kSizes[] = {4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 1, 2, 2};
  if (dtype <= DType::kBFloat16) return kSizes[static_cast<size_t>(dtype)];
  if (IsNarrow(dtype)) return 1;
  return dtype == DType::kString ? sizeof(std::string_view) : sizeof(const Tensor*);
}

template <typename T, size_t kIndex = 0>
consteval DType DTypeOf() {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return DType::kString;
  } else if constexpr (std::is_same_v<T, std::tuple_element_t<kIndex, PlainTypes>>) {
    return static_cast<DType>(kIndex);
  } else {
    return DTypeOf<T, kIndex + 1>();
  }
}

// Calls `visitor.operator()<T>()` with the C++ type of `dtype`, which must be plain:
//   VisitDType(tensor.dtype(), [&]<typename T>() { Print(tensor.values<T>()); });
template <size_t kIndex = 0, typename Visitor>
decltype(auto) VisitDType(DType dtype, Visitor&& visitor) {
  if (dtype != static_cast<DType>(kIndex)) {
    if constexpr (kIndex + 1 < kPlainTypeCount) return VisitDType<kIndex + 1>(dtype, visitor);
    std::abort();
  }
  return visitor.template operator()<std::tuple_element_t<kIndex, PlainTypes>>();
}

// An element of any type, for code that only moves it. All zeros is 0, false or "".
template <size_t kSize>
struct Opaque {
  std::byte bytes[kSize];
};

// The same for any type, with T an Opaque of its size.
template <typename Visitor>
decltype(auto) VisitOpaque(DType dtype, Visitor&& visitor) {
  switch (SizeOf(dtype)) {
    case 1:
      return visitor.template operator()<Opaque<1>>();
    case 2:
      return visitor.template operator()<Opaque<2>>();
    case 4:
      return visitor.template operator()<Opaque<4>>();
    case 8:
      return visitor.template operator()<Opaque<8>>();
    default:
      return visitor.template operator()<Opaque<sizeof(std::string_view)>>();
  }
}

// The names of NumPy and ml_dtypes: "float32", "bool", "bfloat16", "float8_e4m3fn". The others are
// "string", "sequence<float32>", "optional<int64>" and "map<string,float32>".
std::string DTypeName(DType dtype);
std::optional<DType> DTypeFromName(std::string_view name);

template <typename Sink>
void AbslStringify(Sink& sink, DType dtype) {
  sink.Append(DTypeName(dtype));
}

}  // namespace sluice

#endif  // SLUICE_RUNTIME_TENSOR_DTYPE_H_
