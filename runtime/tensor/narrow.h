// Single numbers of the narrow types.
#ifndef SLUICE_RUNTIME_TENSOR_NARROW_H_
#define SLUICE_RUNTIME_TENSOR_NARROW_H_

#include <cstdint>

#include "runtime/tensor/dtype.h"

namespace sluice {

// How a number that a narrow float cannot hold is stored.
struct Narrowing {
  enum class Exponent : uint8_t { kUp, kDown, kNearest };

  // For 8-bit floats: a number past the range becomes the largest, and not infinity or NaN.
  bool saturate = true;
  // For float8_e8m0fnu, which holds only powers of two. All others round to nearest even.
  Exponent exponent = Exponent::kUp;
};

// Element `index` of an array of a narrow type. A float holds each such number exactly.
float LoadNarrow(DType dtype, const void* array, int64_t index);

// An integer type takes the low bits of the truncated number.
void StoreNarrow(DType dtype, void* array, int64_t index, double value, Narrowing narrowing = {});

// The bits that count: 4 for int4, 16 for float16.
int BitWidth(DType dtype);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_TENSOR_NARROW_H_
