#include "graph_engine/scoring/cast.h"

#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

template <typename To>
bool HoldsExactly(int64_t value) {
  if constexpr (std::is_floating_point_v<To>) {
    const auto rounded = static_cast<To>(value);
    return rounded < 0x1p63 && static_cast<int64_t>(rounded) == value;
  } else if constexpr (std::is_same_v<To, bool>) {
    return value == 0 || value == 1;
  } else {
    return std::in_range<To>(value);
  }
}

template <typename From, typename To>
absl::Status CastElements(std::span<const From> from, To* to) {
  for (const From value : from) {
    bool fits = false;
    if constexpr (std::is_integral_v<From>) {
      fits = HoldsExactly<To>(value);
    } else if constexpr (std::is_floating_point_v<To>) {
      fits = !std::isfinite(value) || std::abs(value) <= std::numeric_limits<To>::max();
    }
    if (!fits) {
      return InvalidArgument("expected values that ", DTypeOf<To>(), " can hold, found ", value);
    }
    *to++ = static_cast<To>(value);
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> CastToNarrow(const Tensor& tensor, DType dtype) {
  SLUICE_ASSIGN_OR_RETURN(Tensor result, ConvertTensor(tensor, dtype));
  const bool rounds = IsFloat(tensor.dtype()) && IsHalf(dtype);
  for (int64_t i = 0, count = tensor.size(); i < count; ++i) {
    const auto value = tensor.At<double>(i);
    const auto held = result.At<double>(i);
    if (held != value && !(rounds && std::isfinite(held)) &&
        !(std::isnan(held) && std::isnan(value))) {
      return InvalidArgument("expected values that ", dtype, " can hold, found ", value);
    }
  }
  return result;
}

}  // namespace

absl::StatusOr<Tensor> CastWithoutLoss(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  if (IsIndirect(dtype) || IsIndirect(tensor.dtype())) {
    return InvalidArgument("expected ", dtype, ", found ", tensor.dtype());
  }
  if (IsNarrow(dtype)) return CastToNarrow(tensor, dtype);
  SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(dtype, tensor.shape()));
  SLUICE_RETURN_IF_ERROR(VisitDType(dtype, [&]<typename To>() {
    switch (tensor.dtype()) {
      case DType::kInt32:
        return CastElements<int32_t>(tensor.values<int32_t>(), result.data<To>());
      case DType::kInt64:
        return CastElements<int64_t>(tensor.values<int64_t>(), result.data<To>());
      case DType::kFloat32:
        return CastElements<float>(tensor.values<float>(), result.data<To>());
      case DType::kFloat64:
        return CastElements<double>(tensor.values<double>(), result.data<To>());
      default:
        return InvalidArgument("expected ", dtype, ", found ", tensor.dtype());
    }
  }));
  return result;
}

}  // namespace sluice
