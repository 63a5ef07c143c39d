// Reading a .npy file a part at a time, for arrays that may not fit in memory.
#ifndef SLUICE_RUNTIME_TENSOR_NPY_ROWS_H_
#define SLUICE_RUNTIME_TENSOR_NPY_ROWS_H_

#include "absl/status/statusor.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/file.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

absl::StatusOr<Shape> ReadNpyShape(const InputFile& file);

// That part of the first axis of what ReadNpy gives.
absl::StatusOr<Tensor> ReadNpyRows(const InputFile& file, Range rows);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_TENSOR_NPY_ROWS_H_
