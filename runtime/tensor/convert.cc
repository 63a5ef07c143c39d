#include "runtime/tensor/convert.h"

#include "runtime/base/status.h"

namespace sluice {

void ConvertElements(const Tensor& from, const Tensor& to, Range range, Narrowing narrowing) {
  if (IsNarrow(to.dtype())) {
    for (int64_t i = range.begin; i < range.end; ++i) {
      StoreNarrow(to.dtype(), to.bytes(), i, from.At<double>(i), narrowing);
    }
    return;
  }
  VisitDType(to.dtype(), [&]<typename To>() {
    To* out = to.data<To>();
    if (IsNarrow(from.dtype())) {
      for (int64_t i = range.begin; i < range.end; ++i) {
        const float value = LoadNarrow(from.dtype(), from.bytes(), i);
        out[i] = IsFloat(from.dtype()) ? Convert<To>(value) : Convert<To>(Convert<int>(value));
      }
      return;
    }
    VisitDType(from.dtype(), [&]<typename From>() {
      const From* in = from.data<From>();
      for (int64_t i = range.begin; i < range.end; ++i) out[i] = Convert<To>(in[i]);
    });
  });
}

absl::StatusOr<Tensor> ConvertTensor(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  if (IsIndirect(tensor.dtype()) || IsIndirect(dtype)) {
    return InvalidArgument("cannot convert ", tensor.dtype(), " to ", dtype);
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(dtype, tensor.shape()));
  ConvertElements(tensor, result, {0, tensor.size()});
  return result;
}

}  // namespace sluice
