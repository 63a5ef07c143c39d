// NumPy's arrays of text. Each element has the same width and is padded with zeros: kind 'S' holds
// bytes, and kind 'U' holds characters of four bytes each.
#ifndef SLUICE_RUNTIME_TENSOR_NPY_TEXT_H_
#define SLUICE_RUNTIME_TENSOR_NPY_TEXT_H_

#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

// `units` is uint8 for 'S' or uint32 for 'U', with a last axis for the width, which is not 0.
// Characters become UTF-8.
absl::StatusOr<Tensor> FromPaddedText(const Tensor& units);

// The reverse: 'U' if all the strings are UTF-8, and else 'S'.
absl::StatusOr<Tensor> ToPaddedText(const Tensor& strings);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_TENSOR_NPY_TEXT_H_
